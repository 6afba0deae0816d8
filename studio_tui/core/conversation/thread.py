"""An open conversation of any length: only the records near the reader's eye are in memory."""

import asyncio
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Container, Iterator, Sequence
from itertools import accumulate

from stores import StoreError
from stores.errors import Remedy
from stores.models.memory import Failure, Outline, Stamp
from stores.models.record import Record
from studio_tui.core.project.sources import Source
from studio_tui.core.running.pacing import give_way

PAGE = 32
PAGES_KEPT = 16
TAIL = 16
"""How many of the last records a follower reads again, to notice that they were deleted or replaced."""
SCAN = 250
"""Records in one step of a pass over the whole conversation: few enough to decode within a frame."""
SIFTED = 16 * SCAN
STAND_BACK_SECONDS = 0.05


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
        self._ended_runs = [*outline.failures, *cancelled]
        self.failures_after = place_failures(self._ended_runs, stamps)
        """By index, with the cancelled runs. Those under -1 came before every record."""
        self._pages: dict[int, list[Record]] = {}
        self._loading = asyncio.Lock()
        self._sifts = 0
        """How many sifts are under way. Someone waits for those, so a scan stands back."""

    @classmethod
    async def open(
        cls, source: Source, ref: str, *, at_end: bool = False, earlier: "Thread | None" = None
    ) -> "Thread":
        """With `at_end`, the last records are about to be shown, and may be read in the same trip.

        If it only continues an `earlier` one, the failed runs keep their places, which spares a long read.
        """
        reader = source.reader
        outline, tail = (
            await reader.outline_and_tail(ref, 3 * PAGE) if at_end else (await reader.outline(ref), [])
        )
        if outline is None:
            raise cleared(ref)
        cancelled = await source.reader.cancelled_runs(ref)
        stamps = [Stamp(one.position, one.run_id, one.created_at) for one in tail]
        thread = cls(source, outline, stamps, cancelled)
        if thread._ended_runs and [one.position for one in tail] != list(outline.positions[: len(tail) + 1]):
            if earlier and thread.continues(earlier) and thread._ended_runs == earlier._ended_runs:
                thread.failures_after = earlier.failures_after
            else:
                thread.failures_after = place_failures(thread._ended_runs, await thread.stamps())
        thread._keep_tail(tail)
        return thread

    def __len__(self) -> int:
        return len(self.positions)

    def continues(self, earlier: "Thread") -> bool:
        """Whether it is the earlier one with nothing changed but records added at its end."""
        return self.checkpoint == earlier.checkpoint and self.positions[: len(earlier)] == earlier.positions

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

    async def outdated_positions(self) -> dict[int, bool]:
        """Those of the last and last read records that have changed, and whether the row itself has."""
        latest = next(reversed(self._pages.values()), [])
        tail = [record for index in range(len(self))[-TAIL:] if (record := self.get(index))]
        outdated = {}
        for loaded in filter(None, (latest, tail)):
            span = _span([record.position for record in loaded])
            found = await self.source.reader.records(self.conversation.ref, span, media=False)
            by_position = {record.position: record for record in found}
            for old in loaded:
                if (new := by_position.get(old.position)) is None or new.body() != old.body():
                    outdated[old.position] = new is None or new.row_body() != old.row_body()
        return outdated

    async def scan(self, start: int = 0) -> AsyncIterator[list[Record]]:
        """Every record from `start` on, without large media."""
        for first in range(start, len(self), SCAN):
            while self._sifts:
                await asyncio.sleep(STAND_BACK_SECONDS)
            yield await self.read(first, first + SCAN)

    async def sift(
        self, indexes: range, texts: list[str], also: Container[int] = ()
    ) -> AsyncGenerator[tuple[int, Record]]:
        """In the order given, the records that may hold all the texts, and those at `also`."""
        self._sifts += 1
        try:
            for wide in _parts(indexes, SIFTED):
                positions = self.positions[min(wide[0], wide[-1]) : max(wide[0], wide[-1]) + 1]
                span, likely = _span(positions), set(positions)
                for text in texts if len(self) > SCAN else ():  # a short one is mostly loaded already
                    if likely:
                        likely &= set(
                            await self.source.reader.positions_with(self.conversation.ref, span, text)
                        )
                for part in _parts(wide, SCAN):
                    if wanted := [
                        index for index in part if self.positions[index] in likely or index in also
                    ]:
                        first = min(wanted)
                        records = await self.read(first, max(wanted) + 1)
                        for index in wanted:
                            yield index, records[index - first]
                        await give_way()
        finally:
            self._sifts -= 1

    async def stamps(self) -> list[Stamp]:
        """When and in which run each record was written, which is quicker to read than the records."""
        return await self.source.reader.stamps(self.conversation.ref, _span(self.positions)) if self else []

    def around(self, after: int, step: int) -> tuple[range, range]:
        """Every index, from the one after this, going by `step` (1 or -1) and around the end."""
        if step > 0:
            return range(after + 1, len(self)), range(min(after + 1, len(self)))
        return range(min(after, len(self)))[::-1], range(max(after, 0), len(self))[::-1]

    def _keep_tail(self, tail: list[Record]) -> None:
        """Keep the pages that these records fill, unless a writer came between them and the outline."""
        first = len(self) - len(tail)
        if [record.position for record in tail] == list(self.positions[first:]):
            for start in range(first + -first % PAGE, len(self), PAGE):
                self._pages[start // PAGE] = tail[start - first :][:PAGE]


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
    return StoreError(ref, "this conversation has been cleared", Remedy.READ_AGAIN)


def _parts(indexes: range, size: int) -> Iterator[range]:
    return (indexes[start : start + size] for start in range(0, len(indexes), size))


def _span(positions: Sequence[int]) -> range:
    return range(positions[0], positions[-1] + 1)


def _deleted(position: int) -> Record:
    return Record(position, "deleted", stored_text="", error="deleted since it was listed")
