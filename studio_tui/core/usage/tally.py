"""Adds up stored usage and its cost. It runs for every response in a store, so it keeps to plain lists."""

import pickle
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import lru_cache
from operator import add, itemgetter
from typing import Any, Generic, NamedTuple, TypeVar

from stores.models.generation import COUNTERS
from stores.scans import Deletion, PartUsage
from stores.times import start_of_quarter
from studio_tui.core.project.prices import PriceList, cost_of
from studio_tui.core.usage.question import BY_OWNER, UsageQuestion
from studio_tui.core.usage.totals import Totals

UNKNOWN = "unknown"
"""The day of a response without a time, and the user of one without a conversation."""
NO_USAGE = "(no usage)"
"""In the place of a model. Real ones are sometimes called `unknown`."""

Sums = list[Any]
"""Responses, those without usage, those without a price, the cost, and then the COUNTERS."""
NOTHING = (0,) * (4 + len(COUNTERS))
TOTAL_TOKENS = 4 + COUNTERS.index("totalTokens")

Key = str | tuple[str, str]
"""What a group is, by each of the question's groupings. One stands alone: there may be half a million."""
K = TypeVar("K")


class SumsTable(Generic[K]):
    """Sums by key. Each is kept as bytes, which take a quarter of the memory of a list."""

    def __init__(self, entries: Iterable[tuple[K, Sums]] = ()) -> None:
        self._packed: dict[K, bytes] = {}
        for key, sums in entries:
            self._add(key, pickle.dumps(sums, protocol=2))

    def __iter__(self) -> Iterator[K]:
        return iter(self._packed)

    def __getitem__(self, key: K) -> Sums:
        return pickle.loads(self._packed[key]) if key in self._packed else [*NOTHING]

    def merge(self, other: "SumsTable[K]") -> None:
        for key, packed in other._packed.items():
            self._add(key, packed)

    def _add(self, key: K, packed: bytes) -> None:
        if key in self._packed:
            packed = pickle.dumps([*map(add, self[key], pickle.loads(packed))], protocol=2)
        self._packed[key] = packed


class Moment(NamedTuple):
    time: datetime | None
    day: str
    hour: str


@dataclass
class Tally:
    """The sums of a part of one source, or of all of it."""

    groups: SumsTable[Key] = field(default_factory=SumsTable)
    periods: SumsTable[str] = field(default_factory=SumsTable)
    """By day, or by hour if the groups are."""
    compacted: set[str] = field(default_factory=set)
    """The refs of the conversations that compaction deleted rows of."""
    price_label: str = ""

    @classmethod
    def of(
        cls, found: PartUsage, question: UsageQuestion, prices: PriceList, only: Collection[str] | None = None
    ) -> "Tally":
        """A ref stands in for its user, tenant or agent. With `only`, other refs do not count."""
        deletions = (one for one in found.deletions if only is None or one.ref in only)
        tally = cls(compacted={one.ref for one in deletions if _could_count(one, question)})
        key_of = itemgetter(*("owner" if by in BY_OWNER else by for by in question.by))
        wanted_model, is_hourly = question.model and question.model.casefold(), "hour" in question.by
        groups, periods = defaultdict[Key, list[Sums]](list), defaultdict[str, list[Sums]](list)
        for ref, quarter, provider, model, counters in found.responses:
            time, day, hour = _moment(quarter, question.tz)
            name, count = NO_USAGE if model is None else model, len(counters)
            if question.day not in (None, day) or question.hour not in (None, hour):
                continue
            if (wanted_model and wanted_model != name.casefold()) or (only is not None and ref not in only):
                continue
            if model is None:
                sums: Sums = [count, count, *NOTHING[2:]]
            elif tiers := prices.tiers(provider, model, time):
                sums = [count, 0, 0, cost_of(counters, tiers), *summed(counters)]
                tally.price_label = tally.price_label or prices.label()
            else:
                sums = [count, 0, count, 0, *summed(counters)]
            groups[key_of({"owner": ref, "model": name, "day": day, "hour": hour})].append(sums)
            periods[hour if is_hourly else day].append(sums)
        tally.groups = SumsTable((key, summed(all_sums)) for key, all_sums in groups.items())
        tally.periods = SumsTable((period, summed(all_sums)) for period, all_sums in periods.items())
        return tally

    def merge(self, other: "Tally") -> None:
        self.groups.merge(other.groups)
        self.periods.merge(other.periods)
        self.compacted |= other.compacted
        self.price_label = self.price_label or other.price_label


def totals_of(sums: Sequence[Any], incomplete: bool = False) -> Totals:
    responses, without_usage, unpriced, cost, *counters = sums
    named = dict(zip(COUNTERS, counters, strict=True))
    return Totals(responses, without_usage, named, incomplete, unpriced, cost)


def summed(rows: Sequence[Sequence[Any]]) -> Sums:
    return [*map(sum, zip(*rows, strict=False))] if len(rows) > 1 else [*rows[0]]


def hour_name(local: datetime) -> str:
    """With its offset, since an hour comes twice when the clocks go back."""
    return local.replace(minute=0).isoformat(timespec="minutes").replace("+00:00", "Z")


@lru_cache(maxsize=8192)
def _moment(quarter: int | None, zone: tzinfo) -> Moment:
    time = start_of_quarter(quarter)
    if time is None:
        return Moment(None, UNKNOWN, UNKNOWN)
    local = time.astimezone(zone)
    return Moment(time, local.date().isoformat(), hour_name(local))


def _could_count(deletion: Deletion, question: UsageQuestion) -> bool:
    """The rows that a compaction deleted are older than it, so one before the first day is no loss."""
    day = _moment(deletion.quarter, question.tz).day
    since = question.since and question.since.astimezone(question.tz).date().isoformat()
    starts = (start[:10] for start in (since, question.day, question.hour) if start and start != UNKNOWN)
    return day == UNKNOWN or all(start <= day for start in starts)
