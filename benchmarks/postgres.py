"""Reads from Postgres with 1M messages: in process once connected, and across a slow network."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterator
from typing import Any

import asyncpg

from benchmarks.harness import Bench, Result, command, median_ms, process_ms
from stores.discovery import store_for
from stores.models.memory import Filter
from stores.reader import MemoryReader
from tests.support.proxy import delayed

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
    store, connection = store_for(url), runner.run(asyncpg.connect(url))
    reader = runner.run(store.inspect()).memories[0]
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
    yield timed("open a conversation", lambda: _open(reader, newest.ref))
    ours, baseline = process_ms(command("conversations", "--json", "--db", url), studio)
    yield Result(
        "Postgres: `conversations --json`, whole process", ours, baseline=baseline, baseline_name=BASELINE
    )
    runner.run(store.close())
    runner.run(connection.close())


def _far_away(runner: asyncio.Runner, url: str) -> Iterator[Result]:
    def timed(job: str, start: float) -> Result:
        elapsed = (time.perf_counter() - start) * 1000
        return Result(f"Postgres, far: {job}", elapsed, baseline=DELAY_MS, baseline_name="one round trip")

    with delayed(url, DELAY_MS) as proxy:
        store, start = store_for(proxy.url), time.perf_counter()
        reader = runner.run(store.inspect()).memories[0]
        first, *others = runner.run(reader.page(limit=PAGE)).items
        runner.run(_open(reader, first.ref))
        yield timed("connect, list, and open the newest conversation", start)
        runner.run(_open(reader, others[0].ref))
        runner.run(asyncio.sleep(0.5))  # a person's pause, in which the transaction ends
        start = time.perf_counter()
        runner.run(_open(reader, others[1].ref))
        yield timed("open another conversation", start)
        runner.run(store.close())


async def _open(reader: MemoryReader, ref: str) -> None:
    outline = await reader.outline(ref)
    assert outline
    last = outline.positions[-32:]
    await reader.records(ref, range(last[0], last[-1] + 1))
