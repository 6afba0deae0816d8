"""Finds text in every source, newest first, with no index."""

import asyncio
import time
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from itertools import takewhile
from operator import attrgetter

from stores import StoreError
from stores.models.base import Json, present
from stores.models.memory import Filter
from stores.reader import MemoryReader
from stores.sql.reader import SqlReader
from stores.sql.search_scan import Candidate, Owner, Part, SearchScan, Wanted
from stores.times import parse_time
from studio_tui.core.project.sources import Source
from studio_tui.core.running.pacing import give_way
from studio_tui.core.running.scans import Scan, overlapped, refs_to_read
from studio_tui.core.search.query import Hit, RunawayPattern, Search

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
    results, wanted = Results(), _wanted(query)
    for number, source in enumerate(sources):
        try:
            async with aclosing(_scan(source, _Hunt(source.ref, query, wanted, limit))) as found:
                async for progress, hits in found:
                    if hits:
                        results.hits += hits
                        results.has_more |= _keep_newest(results.hits, limit, wanted)
                    results.progress = (number + progress) / len(sources)
                    yield results
        except RunawayPattern:
            raise
        except StoreError as error:
            results.skipped.append((source, error))
            results.is_cut_short |= source.available
            wanted = _wanted(query)  # hits that never came may have moved it on
    results.hits.sort(key=attrgetter("order"), reverse=True)
    results.progress, results.is_done = 1, True
    yield results


def _wanted(query: Search) -> Wanted:
    also = tuple(filter(None, (query.tool, query.model)))
    return Wanted(query.matcher.text, also, Filter(query.user), query.role, query.since, query.until)


def _keep_newest(hits: list[Hit], limit: int | None, wanted: Wanted, spare: int = 0) -> bool:
    """Drop what is past the limit, and tell the scan not to bother with anything older. Was there any?"""
    if limit is None:
        return False
    hits.sort(key=attrgetter("order"), reverse=True)
    if len(hits) <= limit:
        return False
    del hits[limit + spare :]
    if oldest := parse_time(hits[-1].time):
        wanted.since = max(oldest, wanted.since or oldest)
    return True


@dataclass
class _Hunt:
    """One search of one source. A worker gets a copy with each part, and so the latest `wanted`."""

    source: str
    query: Search
    wanted: Wanted
    limit: int | None
    seconds: float = 0

    async def sift(self, candidates: Iterator[Candidate]) -> list[Hit]:
        hits: list[Hit] = []
        if self.query.regex:  # one match can take long, and releases the GIL meanwhile
            while await asyncio.to_thread(self._work, candidates, hits, 20 * TURN):
                pass
        else:
            while self._work(candidates, hits, TURN):
                await (asyncio.sleep(0) if self.seconds < FIRST_WORK else give_way())
        return hits

    def _work(self, candidates: Iterator[Candidate], hits: list[Hit], seconds: float) -> bool:
        """For about this long. Tells whether there is more."""
        start, has_more = time.perf_counter(), False
        for candidate in candidates:
            if hit := self.query.hit(self.source, candidate):
                hits.append(hit)
            if has_more := time.perf_counter() - start > seconds:
                break
        self.seconds += time.perf_counter() - start
        return has_more


async def _scan(source: Source, hunt: _Hunt) -> AsyncGenerator[tuple[float, list[Hit]]]:
    reader = source.reader
    refs = await refs_to_read(reader, hunt.wanted.where)
    if refs is not None:
        seen: set[str] = set()
        async for history in reader.stream(refs, media=False):
            about = history.conversation
            updated, since = parse_time(about.updated_at), hunt.wanted.since
            if updated and since and since != hunt.query.since and updated < since:
                return  # the limit is filled with newer hits than this and all that follow can have
            owner = Owner(about.ref, about.session_id, about.user_id, about.updated_at, about.title)
            candidates: list[Candidate] = [(owner, record) for record in history.records]
            if about.ref not in seen:
                seen.add(about.ref)
                candidates += [(owner, None), *((owner, failure) for failure in history.failures)]
                candidates += [(owner, history.checkpoint)] if history.checkpoint else []
            yield len(seen) / len(refs), await hunt.sift(iter(candidates))
            await give_way()
        return
    assert isinstance(reader, SqlReader)
    parts = await SearchScan(reader, hunt.wanted).parts()
    sizes = [len(part.sweep.span) for part in parts]
    done = 0
    async with aclosing(_spread(source, hunt, parts)) as found:
        async for hits in found:
            done += 1
            yield sum(sizes[:done]) / (sum(sizes) or 1), hits
    if parts and parts[0].kind == "messages":
        await parts[0].sweep.check(reader.db)


async def _spread(source: Source, hunt: _Hunt, parts: list[Part]) -> AsyncGenerator[list[Hit]]:
    """Here while the database does most of the work, and in worker processes once decoding does."""
    done = 0
    light = takewhile(lambda _: hunt.seconds < OWN_WORK, parts)
    async with aclosing(overlapped(lambda part: _search_part(source.reader, (hunt, part)), light)) as found:
        async for hits in found:
            done += 1
            yield hits
    if done < len(parts):
        from studio_tui.core.running.workers import map_reader

        async with aclosing(
            map_reader(source, _search_part, [(hunt, part) for part in parts[done:]])
        ) as found:
            async for hits in found:
                yield hits


async def _search_part(reader: MemoryReader, task: tuple[_Hunt, Part]) -> list[Hit]:
    hunt, part = task
    assert isinstance(reader, SqlReader)
    hits: list[Hit] = []
    async for candidates in SearchScan(reader, hunt.wanted).candidates(part):
        hits += await hunt.sift(candidates)
        _keep_newest(hits, hunt.limit, hunt.wanted, spare=1)  # one over the limit shows that there are more
    return hits
