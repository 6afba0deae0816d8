"""What search, usage and checks share: how a scan of every source is run, and how far it has come."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterable
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any, TypeVar

from stores import StoreError
from stores.models.memory import EVERYTHING, Filter
from stores.reader import MemoryReader
from stores.sql.reader import SqlReader
from studio_tui.core.project.sources import Source
from studio_tui.core.running.pacing import Pace

T = TypeVar("T")
R = TypeVar("R")
S = TypeVar("S", bound="Scan")

AT_ONCE = 4
PAINT_SECONDS = 0.15
FEW_CONVERSATIONS = 200
FEW_MESSAGES = 3000


@dataclass
class Scan:
    progress: float = 0
    """From 0 to 1."""
    is_done: bool = False
    skipped: list[tuple[Source, StoreError]] = field(default_factory=list)

    def skipped_body(self) -> list[dict[str, str]]:
        return [{"source": source.ref, "reason": str(error)} for source, error in self.skipped]


async def refs_to_read(reader: MemoryReader, where: Filter) -> list[str] | None:
    """The conversations to load one by one, or None where scanning the tables is quicker."""
    if not isinstance(reader, SqlReader):
        return list(await reader.updates(where))
    if where == EVERYTHING:
        return None
    page = await reader.page(where, limit=FEW_CONVERSATIONS)
    is_few = page.total <= FEW_CONVERSATIONS and sum(one.message_count for one in page.items) <= FEW_MESSAGES
    return [one.ref for one in page.items] if is_few else None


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


async def paced(
    steps: AsyncGenerator[S], is_news: Callable[[S], bool] = lambda _: False
) -> AsyncGenerator[S]:
    """No more of a scan's steps than are worth painting."""
    pace = Pace(PAINT_SECONDS)
    async with aclosing(steps):
        async for scan in steps:
            if pace.is_due(at_once=scan.is_done or is_news(scan)):
                yield scan
