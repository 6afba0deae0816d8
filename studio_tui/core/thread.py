"""An open conversation of any length: only the records near the reader's eye are in memory."""

import asyncio
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from itertools import accumulate

from stores import StoreError
from stores.models.memory import Failure, Outline, Record, Stamp
from studio_tui.core.sources import Source

PAGE = 32
PAGES_KEPT = 16
SCAN = 250
"""Records in one step of a pass over the whole conversation: few enough to decode within a frame."""


class Thread:
    """Records are addressed by index, from 0, whatever their stored positions."""

    def __init__(
        self, source: Source, outline: Outline, stamps: Sequence[Stamp], cancelled: Sequence[Failure] = ()
    ) -> None:
        self.source = source
        self.conversation = outline.conversation
        self.checkpoint = outline.checkpoint
        self.failures = outline.failures
        self.positions = outline.positions
        self.failures_after = place_failures([*outline.failures, *cancelled], stamps)
        """By index, with the cancelled runs. Those under -1 came before every record."""
        self._pages: dict[int, list[Record]] = {}
        self._loading = asyncio.Lock()

    @classmethod
    async def open(cls, source: Source, ref: str) -> "Thread":
        outline = await source.reader.outline(ref)
        if outline is None:
            raise cleared(ref)
        cancelled = await source.reader.cancelled_runs(ref)
        timed = (outline.failures or cancelled) and outline.positions
        stamps = await source.reader.stamps(ref, _span(outline.positions)) if timed else []
        return cls(source, outline, stamps, cancelled)

    def __len__(self) -> int:
        return len(self.positions)

    def index_of(self, position: int) -> int:
        """The record at this position, or else the nearest."""
        return max(0, min(bisect_left(self.positions, position), len(self) - 1))

    def get(self, index: int) -> Record | None:
        """None until it is loaded."""
        page = self._pages.get(index // PAGE)
        return page[index % PAGE] if page else None

    async def load(self, first: int, last: int) -> None:
        async with self._loading:  # two who want the same page get one read
            for number in range(max(first, 0) // PAGE, min(last, len(self) - 1) // PAGE + 1):
                page = self._pages.pop(number, None) or await self.read(number * PAGE, (number + 1) * PAGE)
                self._pages[number] = page
                if len(self._pages) > PAGES_KEPT:
                    del self._pages[next(iter(self._pages))]

    async def read(self, start: int, stop: int, *, media: bool = False) -> list[Record]:
        """One record for each index, even if its row has been deleted since."""
        positions = self.positions[start:stop]
        if not positions:
            return []
        if not media and all(loaded := [self.get(index) for index in range(start, start + len(positions))]):
            return [record for record in loaded if record]
        found = await self.source.reader.records(self.conversation.ref, _span(positions), media=media)
        by_position = {record.position: record for record in found}
        return [by_position.get(position) or _deleted(position) for position in positions]

    async def scan(self, start: int = 0) -> AsyncIterator[list[Record]]:
        """Every record from `start` on, without large media."""
        for first in range(start, len(self), SCAN):
            yield await self.read(first, first + SCAN)

    async def find(self, matches: Callable[[int, Record], bool], after: int, step: int) -> int | None:
        """The next index, going by `step` (1 or -1) and around the end, whose record matches."""
        ahead, behind = range(after + 1, len(self)), range(min(after + 1, len(self)))
        legs = (ahead, behind) if step > 0 else (range(after)[::-1], range(max(after, 0), len(self))[::-1])
        for leg in legs:
            for start in range(0, len(leg), SCAN):
                indexes = leg[start : start + SCAN]
                first = min(indexes)
                records = await self.read(first, first + len(indexes))
                for index in indexes:
                    if matches(index, records[index - first]):
                        return index
        return None


def place_failures(failures: Sequence[Failure], stamps: Sequence[Stamp]) -> dict[int, list[Failure]]:
    """A failed run goes after its own last record, or else after the last that was written before it."""
    last_of_run = {stamp.run_id: index for index, stamp in enumerate(stamps) if stamp.run_id}
    # A summary is newer than the rows after it, so each row counts as no newer than any that follows.
    times = list(accumulate((stamp.created_at or "" for stamp in reversed(stamps)), min))[::-1]
    placed: dict[int, list[Failure]] = defaultdict(list)
    for failure in sorted(failures, key=lambda one: one.created_at):
        by_time = bisect_right(times, failure.created_at) - 1
        placed[last_of_run.get(failure.run_id or "", by_time)].append(failure)
    return dict(placed)


def cleared(ref: str) -> StoreError:
    return StoreError(ref, "this conversation has been cleared", "Refresh to see what is left.")


def _span(positions: Sequence[int]) -> range:
    return range(positions[0], positions[-1] + 1)


def _deleted(position: int) -> Record:
    return Record(position, "deleted", None, None, None, None, "", "deleted since it was listed; refresh")
