"""Tokens by model, user, conversation and day. Only stored usage counts: nothing is estimated."""

import asyncio
from collections.abc import AsyncGenerator, Iterable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property, partial

from stores import StoreError
from stores.models.base import Json, Page, present
from stores.models.generation import COUNTERS
from stores.models.memory import Conversation
from stores.reader import MemoryReader
from stores.scans import PartUsage, ScanPart
from stores.times import parse_time
from studio_tui.core.project.sources import Source
from studio_tui.core.running.scans import Scan, progress_after_each
from studio_tui.core.running.workers import map_reader
from studio_tui.core.usage.ledger import Totals
from studio_tui.core.usage.tally import NOTHING, UNKNOWN, Question, Sums, Tally, add_sums, summed

MOST_DAYS = 3660
_TOTAL = 2 + COUNTERS.index("totalTokens")


@dataclass
class Group:
    key: str
    totals: Totals
    source: Source | None = None
    conversation: Conversation | None = None

    def body(self) -> Json:
        about = self.conversation
        named = present(sessionId=about.session_id, userId=about.user_id, title=about.title) if about else {}
        source = self.source and self.source.ref
        return {"key": self.key, **present(source=source), **named, **self.totals.body()}


@dataclass
class Usage(Scan):
    """Its figures can be asked for once it is done."""

    question: Question = field(default_factory=Question)
    tallies: list[tuple[Source, Tally]] = field(default_factory=list)

    @cached_property
    def totals(self) -> Totals:
        return _totals(summed([[0, 0, *NOTHING], *self._days.values()]), self.compacted > 0)

    @property
    def compacted(self) -> int:
        """How many conversations lost rows, and their usage with them."""
        return sum(len(tally.compacted) for _, tally in self.tallies)

    @cached_property
    def peak(self) -> float:
        """The total tokens of the largest group."""
        ranked = self._ranked if self.question.by == "day" else self._ranked[:1]
        return float(max((self._tables[n][key][_TOTAL] for n, key in ranked), default=0))

    @cached_property
    def daily(self) -> list[tuple[date, float]]:
        """Total tokens for each day from the first to the last, idle ones too."""
        known = {time.date(): sums[_TOTAL] for day, sums in self._days.items() if (time := parse_time(day))}
        if not known:
            return []
        last = max(known)
        length = min((last - min(known)).days + 1, MOST_DAYS)
        days = (last - timedelta(days=back) for back in reversed(range(length)))
        return [(day, known.get(day, 0)) for day in days]

    async def groups(self, offset: int = 0, limit: int | None = None) -> Page[Group]:
        """The most tokens first; by day, the newest."""
        ranked = self._ranked[offset : None if limit is None else offset + limit]
        if self.question.by != "conversation":
            marked = {user for _, tally in self.tallies for user in tally.compacted_users}
            groups = [Group(key, _totals(self._tables[0][key], key in marked)) for _, key in ranked]
            return Page(groups, len(self._ranked))
        named: dict[tuple[int, str], Group] = {}
        for number, (source, tally) in enumerate(self.tallies):
            refs = [ref for n, ref in ranked if n == number]
            found = {one.ref: one for one in await source.reader.conversations(refs)}
            for ref in refs:
                totals = _totals(tally.groups[ref], ref in tally.compacted)
                named[number, ref] = Group(ref, totals, source, found.get(ref))
        return Page([named[place] for place in ranked], len(self._ranked))

    def body(self, page: Page[Group]) -> Json:
        groups = [group.body() for group in page.items]
        if not self.question.needs_owners and self.compacted:
            groups = [group | {"incomplete": True} for group in groups]  # any of them may be
        body = {"by": self.question.by, "groups": groups, "total": page.total, "totals": self.totals.body()}
        return body | {"skipped": self.skipped_body()}

    @cached_property
    def _days(self) -> dict[str, Sums]:
        return _merged(tally.days for _, tally in self.tallies)

    @cached_property
    def _tables(self) -> list[dict[str, Sums]]:
        """One for each source where the keys are refs, as only there are they unique. Otherwise just one."""
        tables = [tally.groups for _, tally in self.tallies]
        return tables if self.question.by == "conversation" or len(tables) == 1 else [_merged(tables)]

    @cached_property
    def _ranked(self) -> list[tuple[int, str]]:
        tables = self._tables
        if self.question.by == "day":
            return [
                (0, day) for day in sorted(tables[0], key=lambda day: (day != UNKNOWN, day), reverse=True)
            ]
        places = [(number, key) for number, table in enumerate(tables) for key in sorted(table)]
        return sorted(places, key=lambda place: -tables[place[0]][place[1]][_TOTAL])


async def usage(sources: Sequence[Source], question: Question) -> AsyncGenerator[Usage]:
    """The same report, again and again as its progress grows. A source counts whole or not at all."""
    report = Usage(question=question)
    for number, source in enumerate(sources):
        tally = Tally()
        try:
            async with aclosing(_scan(source, question, tally)) as steps:
                async for progress in steps:
                    report.progress = (number + progress) / len(sources)
                    yield report
            report.tallies.append((source, tally))
        except StoreError as error:
            report.skipped.append((source, error))
    report.progress, report.is_done = 1, True
    yield report


async def _scan(source: Source, question: Question, tally: Tally) -> AsyncGenerator[float]:
    reader, counted = source.reader, question.filter()
    version, parts = await asyncio.gather(reader.version(), reader.usage_parts(counted))
    users: dict[str, str] | None = None

    async def merge(part: Tally) -> None:
        nonlocal users
        if question.by == "user":
            users = await reader.users_by_ref(counted.where) if users is None else users
            begun_since = [ref for ref in {*part.groups, *part.compacted} if ref not in users]
            users.update((one.ref, one.user_id) for one in await reader.conversations(begun_since))
        tally.merge(part, users)

    progress = iter(progress_after_each(parts))
    async with aclosing(map_reader(source, partial(_count_part, question), parts)) as tallies:
        async for part in tallies:
            await merge(part)
            yield next(progress)
    if await reader.version() != version:
        await merge(Tally.of(question, PartUsage(deletions=await reader.late_deletions(counted))))


async def _count_part(question: Question, reader: MemoryReader, part: ScanPart) -> Tally:
    return Tally.of(question, await reader.usage(question.filter(), part))


def _merged(tables: Iterable[dict[str, Sums]]) -> dict[str, Sums]:
    merged: dict[str, Sums] = {}
    for table in tables:
        for key, sums in table.items():
            add_sums(merged, key, sums)
    return merged


def _totals(sums: Sums, incomplete: bool) -> Totals:
    return Totals(sums[0], sums[1], dict(zip(COUNTERS, sums[2:], strict=True)), incomplete)
