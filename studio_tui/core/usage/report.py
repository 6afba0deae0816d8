"""Tokens and money over whole sources, in groups. Only stored usage counts: nothing is estimated."""

import asyncio
from collections.abc import AsyncGenerator, Collection, Iterable
from contextlib import aclosing
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial

from stores import StoreError
from stores.models.base import Json, Page, present
from stores.models.memory import Conversation
from stores.models.paging import paging_body
from stores.reader import MemoryReader
from stores.scans import PartUsage, ScanPart
from studio_tui.core.project.prices import PriceList
from studio_tui.core.project.sources import Source
from studio_tui.core.running.scans import Scan, progress_after_each
from studio_tui.core.running.workers import map_reader
from studio_tui.core.usage.owners import Owners
from studio_tui.core.usage.question import BY_OWNER, BY_TIME, UsageQuestion
from studio_tui.core.usage.tally import (
    NOTHING,
    TOTAL_TOKENS,
    UNKNOWN,
    K,
    Key,
    SumsTable,
    Tally,
    hour_name,
    summed,
    totals_of,
)
from studio_tui.core.usage.totals import Totals
from studio_tui.core.workspace import Workspace

MOST_PERIODS = 3660


@dataclass
class Group:
    keys: tuple[str, ...]
    """What it is, by each of the question's groupings."""
    totals: Totals
    source: Source | None = None
    conversation: Conversation | None = None

    def body(self, question: UsageQuestion) -> Json:
        about = self.conversation
        named = present(sessionId=about.session_id, userId=about.user_id, title=about.title) if about else {}
        keys = dict(zip(question.by, self.keys, strict=True)) if len(self.keys) > 1 else None
        source = self.source and self.source.ref
        return present(key=",".join(self.keys), keys=keys, source=source) | named | self.totals.body()


@dataclass
class UsageReport(Scan):
    """Its figures can be asked for once it is done."""

    question: UsageQuestion = field(default_factory=UsageQuestion)
    tallies: list[tuple[Source, Tally]] = field(default_factory=list)
    compacted_owners: set[tuple[str, str]] = field(default_factory=set)
    """Each grouping with each of its names that lost rows to a compaction."""

    @cached_property
    def totals(self) -> Totals:
        return totals_of(
            summed([NOTHING, *(self._periods[name] for name in self._periods)]), self.compacted > 0
        )

    @property
    def compacted(self) -> int:
        """How many conversations lost rows, and their usage with them."""
        return sum(len(tally.compacted) for _, tally in self.tallies)

    @property
    def price_label(self) -> str:
        return max((tally.price_label for _, tally in self.tallies), default="")

    @cached_property
    def peak(self) -> float:
        """The total tokens of the largest group."""
        return float(max((table[key][TOTAL_TOKENS] for table in self._tables for key in table), default=0))

    @cached_property
    def over_time(self) -> list[tuple[str, Totals]]:
        """Each day from the first to the last, idle ones too. If the groups are hours, each hour."""
        known = [datetime.fromisoformat(period) for period in self._periods if period != UNKNOWN]
        if not known:
            return []
        is_hourly = "hour" in self.question.by
        last, step = max(known), timedelta(hours=1) if is_hourly else timedelta(days=1)
        times = (
            last - back * step for back in reversed(range(min((last - min(known)) // step + 1, MOST_PERIODS)))
        )
        names = (
            hour_name(time.astimezone(self.question.tz)) if is_hourly else time.date().isoformat()
            for time in times
        )
        return [(name, totals_of(self._periods[name])) for name in names]

    async def groups(self, offset: int = 0, limit: int | None = None) -> Page[Group]:
        """The most tokens first; by day or hour, the newest."""
        by, groups = self.question.by, []
        for number, key in self._ranked[offset:][:limit]:
            keys = (key,) if isinstance(key, str) else key
            # Which models and days the deleted rows had is not stored, so any of them may have lost some.
            owners = [pair for pair in zip(by, keys, strict=True) if pair[0] in BY_OWNER]
            is_incomplete = self.compacted > 0 and self.compacted_owners.issuperset(owners)
            source = self.tallies[number][0] if "conversation" in by else None
            groups.append(Group(keys, totals_of(self._tables[number][key], is_incomplete), source))
        for source, _ in self.tallies if "conversation" in by else ():
            own, place = [group for group in groups if group.source is source], by.index("conversation")
            found = {
                one.ref: one for one in await source.reader.conversations([one.keys[place] for one in own])
            }
            for group in own:
                group.conversation = found.get(group.keys[place])
        return Page(groups, len(self._ranked))

    def body(self, page: Page[Group], offset: int = 0) -> Json:
        return present(
            by=",".join(self.question.by),
            tz=None if self.question.tz is UTC else str(self.question.tz),
            groups=[group.body(self.question) for group in page.items],
            **paging_body(offset, len(page.items), page.total),
            totals=self.totals.body(),
            prices=self.price_label or None,
            skipped=self.skipped_body(),
        )

    @cached_property
    def _periods(self) -> SumsTable[str]:
        return _merged(tally.periods for _, tally in self.tallies)

    @cached_property
    def _tables(self) -> list[SumsTable[Key]]:
        """One for each source where the keys are refs, as only there are they unique. Otherwise just one."""
        tables = [tally.groups for _, tally in self.tallies]
        return tables if "conversation" in self.question.by or len(tables) == 1 else [_merged(tables)]

    @cached_property
    def _ranked(self) -> list[tuple[int, Key]]:
        tables = self._tables
        places = [(number, key) for number, table in enumerate(tables) for key in sorted(table)]
        places.sort(key=lambda place: -tables[place[0]][place[1]][TOTAL_TOKENS])
        if self.question.by[0] in BY_TIME:
            places.sort(key=lambda place: _age_order(place[1]), reverse=True)
        return places


async def usage(
    workspace: Workspace, question: UsageQuestion, source_ref: str | None = None
) -> AsyncGenerator[UsageReport]:
    """The same report, again and again as its progress grows. A source counts whole or not at all."""
    report, sources = UsageReport(question=question), workspace.covered(source_ref)
    tenant_key = workspace.setup.tenant_key
    for number, source in enumerate(sources):
        tally = Tally()
        try:
            async with aclosing(_scan(source, question, workspace.prices, tenant_key, tally)) as steps:
                async for progress in steps:
                    report.progress = (number + progress) / len(sources)
                    yield report
            report.compacted_owners |= await Owners(source.reader, question, tenant_key).of(
                [*tally.compacted]
            )
            report.tallies.append((source, tally))
        except StoreError as error:
            report.skipped.append((source, error))
    report.progress, report.is_done = 1, True
    yield report


async def _scan(
    source: Source, question: UsageQuestion, prices: PriceList, tenant_key: str, tally: Tally
) -> AsyncGenerator[float]:
    reader, counted = source.reader, question.filter()
    version, parts, only = await asyncio.gather(
        reader.version(), reader.usage_parts(counted), Owners(reader, question, tenant_key).narrowed_refs()
    )
    progress = iter(progress_after_each(parts))
    job = partial(_count_part, question, prices, tenant_key, only)
    async with aclosing(map_reader(source, job, parts)) as tallies:
        async for part in tallies:
            tally.merge(part)
            yield next(progress)
    if await reader.version() != version:
        tally.merge(
            Tally.of(PartUsage(deletions=await reader.late_deletions(counted)), question, prices, only)
        )


async def _count_part(
    question: UsageQuestion,
    prices: PriceList,
    tenant_key: str,
    only: Collection[str] | None,
    reader: MemoryReader,
    part: ScanPart,
) -> Tally:
    found = await reader.usage(question.filter(), part)
    # The first call loads the prices, which keys must not wait for.
    tally = await asyncio.to_thread(Tally.of, found, question, prices, only)
    tally.groups = await Owners(reader, question, tenant_key).renamed(tally.groups, found.users)
    return tally


def _age_order(key: Key) -> float:
    period = key if isinstance(key, str) else key[0]
    if period == UNKNOWN:
        return float("-inf")
    start = datetime.fromisoformat(period)
    return start.replace(tzinfo=start.tzinfo or UTC).timestamp()


def _merged(tables: Iterable[SumsTable[K]]) -> SumsTable[K]:
    merged = SumsTable[K]()
    for table in tables:
        merged.merge(table)
    return merged
