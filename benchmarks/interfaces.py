"""The ways in beside the command line: an agent's calls over MCP, and `Studio` from Python."""

import asyncio
import shutil
import sqlite3
import statistics
import sys
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from mcp import Client, StdioServerParameters

from benchmarks.harness import Bench, Result, command, process_ms
from benchmarks.harness.session import is_filled
from benchmarks.recall import QUERIES
from benchmarks.recall_server import scopes_in
from tests.support.terminal import Terminal

CALLS = 15
CALL_MS = 100
IMPORT_SDK = [sys.executable, "-c", "import mcp.server"]
FROM_PYTHON = (
    "import sys; from studio_tui import Agent, Studio; Studio([Agent('a', memory=sys.argv[1])]).run()"
)


def run(bench: Bench) -> Iterator[Result]:
    large = bench.store("large")
    ours, baseline = _launches_ms([sys.executable, "-c", FROM_PYTHON, str(large)], command("--db", large))
    job = "`Studio(...).run()`, 1M messages"
    yield Result(job, ours, baseline=baseline, baseline_name="the command", target=1.25)
    with TemporaryDirectory(dir=bench.cache) as folder:
        copy = Path(shutil.copy(large, folder))
        server = _server(str(copy), large, Path(folder, "sqlite.index"))
        yield from _mcp("MCP, 1M messages", server, _toucher(copy))
        server = _server(bench.postgres("long100k"), bench.store("long100k"), Path(folder, "postgres.index"))
        yield from _mcp("MCP, 100,000 messages in Postgres", server, None)


def _server(target: str, same_rows: Path, index: Path) -> list[str]:
    """The command that serves the user with the median number of messages."""
    messages = "SELECT count(*) FROM anvia_memory_messages WHERE memory_session_id = anvia_memory_sessions.id"
    scopes = scopes_in(same_rows, f"GROUP BY 1, 2 ORDER BY sum(({messages})), 1")
    scope = scopes[len(scopes) // 2]
    return command(
        "mcp", "--db", target, "--index", index, "--user", scope.user, "--tenant", scope.tenant or ""
    )


def _launches_ms(*commands: list[str]) -> list[float]:
    def once(arguments: list[str]) -> float:
        with Terminal(arguments) as terminal:
            return terminal.until_screen(is_filled)

    rounds = [[once(arguments) for arguments in commands] for _ in range(6)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def _mcp(name: str, server: list[str], write: Callable[[], None] | None) -> Iterator[Result]:
    """Through the SDK's client. The first start indexes the user, and is not counted."""
    start, sdk = process_ms(lambda: asyncio.run(_first_answer(server)), IMPORT_SDK, repeat=3)
    job = f"{name}: start, first answer and exit"
    yield Result(job, start, baseline=sdk, baseline_name="importing the SDK", target=2)
    for job, taken in asyncio.run(_calls_ms(server, write)).items():
        yield Result(f"{name}: {job}", taken, target=CALL_MS)


def _client(server: list[str]) -> Client:
    return Client(StdioServerParameters(command=server[0], args=server[1:]))


async def _call(client: Client, tool: str, **arguments: str) -> None:
    done = await client.call_tool(tool, arguments)
    assert not done.is_error, done.content


async def _first_answer(server: list[str]) -> None:
    async with _client(server) as client:
        await _call(client, "recall", query=QUERIES[0])


async def _calls_ms(server: list[str], write: Callable[[], None] | None) -> dict[str, float]:
    async with _client(server) as client:
        recall = partial(_call, client, "recall", query=QUERIES[0])
        times = {
            "`recall`": await _median_ms(recall),
            "`briefing`": await _median_ms(partial(_call, client, "briefing")),
        }
        if write:
            times["`recall` after a commit"] = await _median_ms(recall, write)
    return times


async def _median_ms(job: Callable[[], Awaitable[object]], before: Callable[[], None] | None = None) -> float:
    times = []
    for _ in range(CALLS):
        if before:
            before()
        start = time.perf_counter()
        await job()
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times)


def _toucher(store: Path) -> Callable[[], None]:
    """Changes a conversation's update time, as each of the agent's commits does."""

    def touch() -> None:
        with closing(sqlite3.connect(store)) as db, db:
            db.execute("""
                UPDATE anvia_memory_sessions SET updated_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now')
                WHERE rowid = 1""")

    return touch
