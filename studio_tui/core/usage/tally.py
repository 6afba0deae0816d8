"""Adds up stored usage. It runs once for every response in a store, so it keeps to plain lists."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from operator import add
from typing import Any, Literal

from stores.models.generation import COUNTERS, Generation, by_model
from stores.models.memory import History
from stores.models.messages import Message
from stores.sql.usage_scan import Mark, Responses
from stores.times import parse_time
from studio_tui.core.text.filters import is_within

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

    def count(self, question: Question, responses: Iterable[Responses]) -> None:
        """A user's responses go under their refs, until `merge` is told whose those are."""
        by, days = question.by, defaultdict[str, list[Sums]](list)
        for ref, day, counters, amount in responses:
            day = day or UNKNOWN
            if question.day not in (None, day):
                continue
            key = day if by == "day" else ref
            for model, rows in counters.items():
                count, name = amount * len(rows), NO_USAGE if model is None else model
                if question.model is None or question.model.casefold() == name.casefold():
                    sums = [count, count, *NOTHING] if model is None else [count, 0, *summed(rows)]
                    add_sums(self.groups, name if by == "model" else key, sums)
                    days[day].append(sums)
        for day, all_sums in days.items():
            add_sums(self.days, day, summed(all_sums))

    def count_history(self, question: Question, history: History) -> None:
        about = history.conversation
        by_day: dict[str | None, list[Generation | None]] = defaultdict(list)
        for record in history.records:
            moment = parse_time(record.created_at or about.updated_at)
            day = moment.date().isoformat() if moment else None
            if record.message and record.message.compacted_count and question.reaches_back_to(day):
                self.compacted.add(about.ref)
            if record.role == "assistant" and is_within(moment, question.since, question.until):
                by_day[day].append(record.generation)
        responses = [(about.ref, day, by_model(generations), 1) for day, generations in by_day.items()]
        self.count(question, responses)

    def note_marks(self, question: Question, marks: Iterable[Mark]) -> None:
        for ref, mark, day in marks:
            summary = Message("system", [], {"metadata": {"anvia": {"memoryCompaction": mark}}})
            if summary.compacted_count and question.reaches_back_to(day):
                self.compacted.add(ref)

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
