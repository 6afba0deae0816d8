"""The ways in beside the command line: an agent's calls over MCP, and `Studio` from Python."""

import asyncio
import shutil
import sqlite3
import statistics
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from mcp import Client, StdioServerParameters

from benchmarks.harness import Bench, Result, command
from benchmarks.harness.session import is_filled
from benchmarks.recall import QUERIES, typical_user
from tests.support.terminal import Terminal

CALLS = 15
FROM_PYTHON = (
    "import sys; from studio_tui import Agent, Studio; Studio([Agent('a', memory=sys.argv[1])]).run()"
)


def run(bench: Bench) -> Iterator[Result]:
    large = bench.store("large")
    ours, baseline = _launches_ms([sys.executable, "-c", FROM_PYTHON, str(large)], command("--db", large))
    yield Result("`Studio(...).run()`, 1M messages", ours, baseline=baseline, baseline_name="the command")
    with TemporaryDirectory(dir=bench.cache) as folder:
        for shape, name in (("small", "1,000 messages"), ("large", "1M messages")):
            copy = Path(shutil.copy(bench.store(shape), folder))
            yield from asyncio.run(_mcp(str(copy), copy.with_suffix(".index"), name, _toucher(copy)))
        index = Path(folder, "postgres.index")
        yield from asyncio.run(_mcp(bench.postgres("large"), index, "1M messages in Postgres"))


def _launches_ms(*commands: list[str]) -> list[float]:
    def once(arguments: list[str]) -> float:
        with Terminal(arguments) as terminal:
            return terminal.until_screen(is_filled)

    rounds = [[once(arguments) for arguments in commands] for _ in range(6)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


async def _mcp(target: str, index: Path, name: str, write: Callable[[], None] | None = None) -> list[Result]:
    """Through the SDK's client, on an index that is up to date."""
    place = "--db", target, "--index", index
    subprocess.run(command("recall", "index", *place), check=True, stdout=subprocess.DEVNULL)
    scope = typical_user(index)
    program, *arguments = command("mcp", *place, "--user", scope.user, "--tenant", scope.tenant or "")
    start = time.perf_counter()
    async with Client(StdioServerParameters(command=program, args=arguments)) as client:

        async def call(tool: str, **arguments: str) -> None:
            assert not (await client.call_tool(tool, arguments)).is_error

        await call("recall", query=QUERIES[0])
        results = [Result(f"MCP, {name}: start to first answer", (time.perf_counter() - start) * 1000)]
        floor = await _median_ms(lambda: client.list_tools(cache_mode="bypass"))
        times = {
            "`recall`": await _median_ms(lambda: call("recall", query=QUERIES[0])),
            "`briefing`": await _median_ms(lambda: call("briefing")),
        }
        if write:
            times["`recall` after a commit"] = await _median_ms(
                lambda: call("recall", query=QUERIES[0]), write
            )
    baseline = "listing the tools"
    return results + [
        Result(f"MCP, {name}: {job}", taken, baseline=floor, baseline_name=baseline)
        for job, taken in times.items()
    ]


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
