"""What the benchmarks of whole-store scans share."""

import asyncio
import sys
import time
from collections.abc import Callable
from pathlib import Path

import asyncpg

from benchmarks.harness.measure import tree_mb
from tests.support.terminal import Terminal

SCAN_MB = 250
"""The most that a scan may hold on two cores, with its workers."""
_ASK = "import sqlite3, sys; sqlite3.connect(sys.argv[1], uri=True).execute(sys.argv[2]).fetchall()"


def bare_query(path: Path, sql: str) -> list[str]:
    """A process that runs one query, and nothing else."""
    return [sys.executable, "-c", _ASK, f"{path.resolve().as_uri()}?immutable=1", sql]


def server_query(url: str, sql: str, **settings: str) -> Callable[[], object]:
    """As `bare_query`, on Postgres."""

    async def ask() -> None:
        connection = await asyncpg.connect(url, server_settings=settings)
        await connection.fetch(sql)
        await connection.close()

    return lambda: asyncio.run(ask())


def keys_during(terminal: Terminal, keys: str, seconds: float) -> tuple[list[float], float]:
    """Milliseconds from each key to the next output, and the most memory, with workers."""
    assert terminal.child.pid
    times, peak, end = [], 0.0, time.monotonic() + seconds
    while time.monotonic() < end:
        for key in keys:
            terminal.burst(0.02)
            start = time.perf_counter()
            terminal.send(key)
            terminal.burst(0, patience=5)
            times.append((time.perf_counter() - start) * 1000)
        peak = max(peak, tree_mb(terminal.child.pid))
    return times, peak
