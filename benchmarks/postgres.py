"""Reads from Postgres with 1M messages: in process once connected, and across a slow network."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterator
from typing import Any

import asyncpg

from benchmarks.harness import Bench, Result, command, median_ms, process_ms
from stores.models.memory import Filter
from studio_tui.core.conversation.thread import Thread
from studio_tui.core.project.agents import Setup
from studio_tui.core.project.sources import Source
from studio_tui.core.workspace import Workspace
from tests.support.proxy import Proxy, delayed

PAGE = 100
DELAY_MS = 50
JOIN_GROUP_LIMIT = f"""
    SELECT s.id, s.session_id, s.user_id, s.metadata, s.created_at, s.updated_at, count(m.id)
    FROM anvia_memory_sessions AS s LEFT JOIN anvia_memory_messages AS m ON m.memory_session_id = s.id
    GROUP BY s.id ORDER BY s.updated_at DESC, s.id DESC LIMIT {PAGE}
"""
BASELINE = "Studio's list query"


def run(bench: Bench) -> Iterator[Result]:
    url = bench.postgres("large")
    with asyncio.Runner() as runner:
        yield from _in_process(runner, url)
        yield from _far_away(runner, url)


def _in_process(runner: asyncio.Runner, url: str) -> Iterator[Result]:
    workspace, connection = Workspace(Setup(targets=[url])), runner.run(asyncpg.connect(url))
    runner.run(workspace.refresh())
    reader = workspace.source().reader
    newest = runner.run(reader.page(limit=1)).items[0]

    def studio() -> None:
        runner.run(connection.fetch(JOIN_GROUP_LIMIT))

    def timed(
        job: str, read: Callable[[], Coroutine[Any, Any, object]], target: float | None = None
    ) -> Result:
        ours, baseline = median_ms(lambda: runner.run(read()), studio)
        return Result(f"Postgres: {job}", ours, baseline=baseline, baseline_name=BASELINE, target=target)

    yield timed("first page of conversations", lambda: reader.page(limit=PAGE), target=0.1)
    yield timed("a page in the middle", lambda: reader.page(offset=25_000, limit=PAGE))
    yield timed("one user's conversations", lambda: reader.page(Filter(user=newest.user_id), limit=PAGE))
    yield timed("first page of users", lambda: reader.users(limit=PAGE))
    yield timed("open a conversation", lambda: _open(workspace.source(), newest.ref))
    ours, baseline = process_ms(command("conversations", "--json", "--db", url), studio)
    yield Result(
        "Postgres: `conversations --json`, whole process", ours, baseline=baseline, baseline_name=BASELINE
    )
    runner.run(workspace.close())
    runner.run(connection.close())


def _far_away(runner: asyncio.Runner, url: str) -> Iterator[Result]:
    def timed(job: str, start: float, target: float) -> Result:
        taken = (time.perf_counter() - start) * 1000
        name = f"Postgres, far: {job}"
        return Result(name, taken, baseline=DELAY_MS, baseline_name="one round trip", target=target)

    async def launch_and_open_another(proxy: Proxy) -> list[Result]:
        start = time.perf_counter()
        async with Workspace(Setup(targets=[proxy.url])) as workspace:
            source = workspace.source()
            first, *others = (await source.reader.page(limit=PAGE)).items
            await _open(source, first.ref)
            launch = timed("connect, list, and open the newest conversation", start, 10)
            trips = Result("Postgres, far: round trips for that", proxy.round_trips, unit="", target=10)
            await asyncio.sleep(0.5)  # a person's pause, in which the transaction ends
            start = time.perf_counter()
            await _open(source, others[1].ref)
            return [launch, trips, timed("open another conversation", start, 3)]

    with delayed(url, DELAY_MS) as proxy:
        yield from runner.run(launch_and_open_another(proxy))


async def _open(source: Source, ref: str) -> None:
    thread = await Thread.open(source, ref, at_end=True)
    await thread.load(len(thread) - 32, len(thread))
