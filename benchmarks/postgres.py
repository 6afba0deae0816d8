"""Launch on Postgres with 1M messages, across a slow network."""

import asyncio
import time
from collections.abc import Iterator

from benchmarks.harness import Bench, Result
from studio_tui.core.conversation.thread import Thread
from studio_tui.core.project.agents import Setup
from studio_tui.core.project.sources import Source
from studio_tui.core.workspace import Workspace
from tests.support.proxy import Proxy, delayed

PAGE = 100
DELAY_MS = 50


def run(bench: Bench) -> Iterator[Result]:
    with delayed(bench.postgres("large"), DELAY_MS) as proxy:
        asyncio.run(_launch_and_open_another(proxy))  # The warm-up imports what is loaded late.
        yield from asyncio.run(_launch_and_open_another(proxy))


async def _launch_and_open_another(proxy: Proxy) -> list[Result]:
    start = time.perf_counter()
    async with Workspace(Setup(targets=[proxy.url])) as workspace:
        source = workspace.source()
        first, *others = (await source.reader.page(limit=PAGE)).items
        await _open(source, first.ref)
        launch = _since(start, "connect, list, and open the newest conversation", 10)
        await asyncio.sleep(0.5)  # a person's pause, in which the transaction ends
        start = time.perf_counter()
        await _open(source, others[1].ref)
        return [launch, _since(start, "open another conversation", 3)]


def _since(start: float, job: str, target: float) -> Result:
    name, taken = f"Postgres {DELAY_MS} ms away: {job}", (time.perf_counter() - start) * 1000
    return Result(name, taken, baseline=DELAY_MS, baseline_name="one round trip", target=target)


async def _open(source: Source, ref: str) -> None:
    thread = await Thread.open(source, ref, at_end=True)
    await thread.load(len(thread) - 32, len(thread))
