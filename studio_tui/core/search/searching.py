"""Finds text in every source, newest first, with no index."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from operator import attrgetter

from stores import StoreError
from stores.models.base import Json, present
from stores.reader import MemoryReader
from stores.scans import Candidate, ConversationBatch, ScanPart, SearchHints
from stores.times import parse_time
from studio_tui.core.project.sources import Source
from studio_tui.core.running.pacing import give_way
from studio_tui.core.running.scans import Scan, overlapped, progress_after_each
from studio_tui.core.search.query import Hit, Search
from studio_tui.core.search.texts import RunawayPattern

TURN = 0.0005
"""Seconds of decoding after which the event loop gets a turn."""
FIRST_WORK = 0.015
"""Seconds of decoding in which the first hits matter more than the next key."""
OWN_WORK = 0.06
"""Seconds of decoding after which worker processes are worth starting."""


@dataclass
class Results(Scan):
    hits: list[Hit] = field(default_factory=list)
    """The newest so far, newest first."""
    has_more: bool = False
    is_cut_short: bool = False
    """A source failed after it had begun to answer."""

    def body(self) -> Json:
        return {"results": [hit.body() for hit in self.hits]} | self.closing_body()

    def closing_body(self) -> Json:
        total = None if self.has_more or self.is_cut_short else len(self.hits)
        return present(total=total, skipped=self.skipped_body())


async def search(sources: Sequence[Source], query: Search, limit: int | None) -> AsyncGenerator[Results]:
    """The same results, again and again as they grow. Without a limit, only the last are in order."""
    results, hints = Results(), query.hints()
    for number, source in enumerate(sources):
        try:
            async with aclosing(_search_source(source, SearchTask(source.ref, query, hints, limit))) as found:
                async for progress, hits in found:
                    if hits:
                        results.hits += hits
                        results.has_more |= _keep_newest(results.hits, limit, hints)
                    results.progress = (number + progress) / len(sources)
                    yield results
        except RunawayPattern:
            raise
        except StoreError as error:
            results.skipped.append((source, error))
            results.is_cut_short |= source.available
            hints = query.hints()  # Hits that never came may have moved them on.
    results.hits.sort(key=attrgetter("order"), reverse=True)
    results.progress, results.is_done = 1, True
    yield results


@dataclass
class SearchTask:
    """One search of one source. A worker gets a copy with each part, and so the latest `hints`."""

    source: str
    query: Search
    hints: SearchHints
    limit: int | None
    seconds_decoding: float = 0

    async def hits_in(self, reader: MemoryReader, part: ScanPart) -> list[Hit]:
        hits: list[Hit] = []
        began = time.thread_time()
        async for some in reader.candidates(self.hints, part):
            if isinstance(part, ConversationBatch):  # Its reader has done the decoding.
                self.seconds_decoding = max(self.seconds_decoding, time.thread_time() - began)
            candidates = iter(some)
            if self.query.regex:  # One match can take long, and releases the GIL meanwhile.
                while await asyncio.to_thread(self._judge, candidates, hits, 20 * TURN):
                    pass
            else:
                while self._judge(candidates, hits, TURN):
                    await (asyncio.sleep(0) if self.seconds_decoding < FIRST_WORK else give_way())
            # One hit over the limit shows that there are more.
            _keep_newest(hits, self.limit, self.hints, spare=1)
        return hits

    def _judge(self, candidates: Iterator[Candidate], hits: list[Hit], seconds: float) -> bool:
        """Add the candidates that are hits, for about this long. Tells whether any may be left."""
        start, has_more = time.perf_counter(), False
        for candidate in candidates:
            if hit := self.query.hit(self.source, candidate):
                hits.append(hit)
            if has_more := time.perf_counter() - start > seconds:
                break
        self.seconds_decoding += time.perf_counter() - start
        return has_more


async def _search_source(source: Source, task: SearchTask) -> AsyncGenerator[tuple[float, list[Hit]]]:
    """Search here while the database does most of the work, and in worker processes once decoding does."""
    parts = await source.reader.search_parts(task.hints)
    progress = deque(progress_after_each(parts))
    light = takewhile(lambda _: task.seconds_decoding < OWN_WORK, parts)
    async with aclosing(overlapped(partial(task.hits_in, source.reader), light)) as found:
        async for hits in found:
            yield progress.popleft(), hits
    if progress:
        from studio_tui.core.running.workers import map_reader

        left = [(task, part) for part in parts[-len(progress) :]]
        async with aclosing(map_reader(source, _hits_in, left)) as found:
            async for hits in found:
                yield progress.popleft(), hits


async def _hits_in(reader: MemoryReader, work: tuple[SearchTask, ScanPart]) -> list[Hit]:
    task, part = work
    return await task.hits_in(reader, part)


def _keep_newest(hits: list[Hit], limit: int | None, hints: SearchHints, spare: int = 0) -> bool:
    """Drop the hits past the limit, and tell readers to pass over older rows. Tells if there were any."""
    if limit is None:
        return False
    hits.sort(key=attrgetter("order"), reverse=True)
    if len(hits) <= limit:
        return False
    del hits[limit + spare :]
    if oldest := parse_time(hits[-1].time):
        hints.since, hints.has_enough = max(oldest, hints.since or oldest), True
    return True
