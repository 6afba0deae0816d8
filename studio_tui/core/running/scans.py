"""What search, usage and checks share: how a scan of every source is run, and how far it has come."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, TypeVar

from stores import StoreError
from stores.scans import ScanPart
from studio_tui.core.project.sources import Source
from studio_tui.core.running.pacing import Pace

T = TypeVar("T")
R = TypeVar("R")
S = TypeVar("S", bound="Scan")

AT_ONCE = 4
PAINT_SECONDS = 0.15


@dataclass
class Scan:
    progress: float = 0
    """From 0 to 1."""
    is_done: bool = False
    skipped: list[tuple[Source, StoreError]] = field(default_factory=list)

    def skipped_body(self) -> list[dict[str, str]]:
        return [{"source": source.ref, "reason": str(error)} for source, error in self.skipped]


def progress_after_each(parts: Sequence[ScanPart]) -> list[float]:
    whole = sum(part.size for part in parts) or 1
    return [done / whole for done in accumulate(part.size for part in parts)]


async def overlapped(job: Callable[[T], Coroutine[Any, Any, R]], items: Iterable[T]) -> AsyncGenerator[R]:
    """`await job(item)` for each item, in order, with a few under way at once."""
    running: deque[asyncio.Task[R]] = deque()
    try:
        for item in items:
            running.append(asyncio.create_task(job(item)))
            if len(running) == AT_ONCE:
                yield await running.popleft()
        while running:
            yield await running.popleft()
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)


async def finished(steps: AsyncGenerator[S], sources: Sequence[Source]) -> S:
    """The scan of these sources at its end. It raises the reason if the only one cannot be read."""
    async with aclosing(steps):
        async for scan in steps:
            if scan.is_done:
                break
    if scan.skipped and len(sources) == 1:
        raise scan.skipped[0][1]
    return scan


async def paced(
    steps: AsyncGenerator[S], is_news: Callable[[S], bool] = lambda _: False
) -> AsyncGenerator[S]:
    """No more of a scan's steps than are worth painting."""
    pace = Pace(PAINT_SECONDS)
    async with aclosing(steps):
        async for scan in steps:
            if pace.is_due(at_once=scan.is_done or is_news(scan)):
                yield scan
