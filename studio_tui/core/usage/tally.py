"""Adds up stored usage. It runs once for every response in a store, so it keeps to plain lists."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from operator import add
from typing import Any, Literal

from stores.models.generation import COUNTERS
from stores.models.memory import Filter
from stores.scans import PartUsage, UsageFilter

By = Literal["model", "user", "conversation", "day"]
FILTERS = ("user", "model", "since", "until")
UNKNOWN = "unknown"
"""The day of a response without a time, and the user of one without a conversation."""
NO_USAGE = "(no usage)"
"""In the place of a model. Real ones are sometimes called `unknown`."""

Sums = list[Any]
"""Responses, those without usage, and the five counters."""
NOTHING = (0,) * len(COUNTERS)


@dataclass(frozen=True)
class Question:
    """`until` itself is left out."""

    by: By = "model"
    user: str | None = None
    model: str | None = None
    day: str | None = None
    since: datetime | None = None
    until: datetime | None = None

    @property
    def needs_owners(self) -> bool:
        return self.by in ("user", "conversation")

    def filter(self) -> UsageFilter:
        return UsageFilter(Filter(self.user), self.since, self.until, with_refs=self.needs_owners)

    def behind(self, key: str) -> "Question":
        """The conversations behind one group of the answer."""
        narrowed: dict[str, Any] = {self.by: key}
        return replace(self, by="conversation", **narrowed)

    def reaches_back_to(self, day: str | None) -> bool:
        """Whether rows that a compaction deleted on this day could count. They are older than it."""
        starts = (self.since and self.since.date().isoformat(), None if self.day == UNKNOWN else self.day)
        return not day or all(start <= day for start in starts if start)


@dataclass
class Tally:
    """Of a part of one source, or of all of it."""

    groups: dict[str, Sums] = field(default_factory=dict)
    days: dict[str, Sums] = field(default_factory=dict)
    compacted: set[str] = field(default_factory=set)
    """The conversations that compaction deleted rows of."""
    compacted_users: set[str] = field(default_factory=set)
    """Theirs, when the groups are users. Which models and days the deleted rows had is not stored."""

    @classmethod
    def of(cls, question: Question, found: PartUsage) -> "Tally":
        """A user's responses go under their refs, until `merge` is told whose those are."""
        tally = cls(compacted={one.ref for one in found.deletions if question.reaches_back_to(one.day)})
        by, days = question.by, defaultdict[str, list[Sums]](list)
        for ref, day, model, counters in found.responses:
            day, count = day or UNKNOWN, len(counters)
            model = NO_USAGE if model is None else model
            if question.day in (None, day) and (question.model or model).casefold() == model.casefold():
                sums = [count, 0, *summed(counters)] if counters[0] else [count, count, *NOTHING]
                add_sums(tally.groups, model if by == "model" else day if by == "day" else ref, sums)
                days[day].append(sums)
        tally.days = {day: summed(all_sums) for day, all_sums in days.items()}
        return tally

    def merge(self, other: "Tally", users: Mapping[str, str] | None = None) -> None:
        """With `users`, by ref, the other's groups become those users'."""
        for key, sums in other.groups.items():
            add_sums(self.groups, key if users is None else users.get(key, UNKNOWN), sums)
        for day, sums in other.days.items():
            add_sums(self.days, day, sums)
        self.compacted |= other.compacted
        if users is not None:
            self.compacted_users |= {users.get(ref, UNKNOWN) for ref in other.compacted}


def summed(rows: Sequence[Sequence[Any]]) -> Sums:
    return [*map(sum, zip(*rows, strict=False))] if len(rows) > 1 else [*rows[0]]


def add_sums(table: dict[Any, Sums], key: object, sums: Sums) -> None:
    table[key] = [*map(add, table[key], sums)] if key in table else sums
