"""Adds up stored usage. It runs once for every response in a store, so it keeps to plain lists."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from operator import add, itemgetter
from typing import Any, Literal

from stores import jsontext
from stores.models.generation import COUNTERS, decode_generation
from stores.models.memory import History
from stores.models.messages import Message
from stores.readers.usage_scan import GENERATION, Responses
from stores.times import parse_time

By = Literal["model", "user", "conversation", "day"]
FILTERS = ("user", "model", "since", "until")
UNKNOWN = "unknown"
"""The model of a response without usage, and the day of one without a time."""

Sums = list[Any]
"""Responses, those without usage, and the five counters."""
NOTHING = (0,) * len(COUNTERS)
_counters = itemgetter(*COUNTERS)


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

    def covers(self, moment: datetime | None) -> bool:
        if moment is None:
            return not (self.since or self.until)
        return (not self.since or moment >= self.since) and (not self.until or moment < self.until)


@dataclass
class Tally:
    """Of a part of one source, or of all of it."""

    groups: dict[str, Sums] = field(default_factory=dict)
    days: dict[str, Sums] = field(default_factory=dict)
    compacted: dict[str, str] = field(default_factory=dict)
    """The conversations that compaction deleted rows of, each with its user if that was asked for."""

    def count(self, question: Question, responses: Iterable[Responses], users: Mapping[str, str]) -> None:
        by, only_model, by_model = question.by, question.model, question.by == "model"
        cells: dict[tuple[Any, str | None], list[tuple[Any, ...]]] = defaultdict(list)
        for ref, day, stored, amount in responses:
            if generation := decode_generation(stored):
                model, sums = generation.model, (amount, 0, *_counters(generation.usage))
            else:
                model, sums = UNKNOWN, (amount, amount, *NOTHING)
            if only_model is None or model == only_model:
                cells[model if by_model else ref, day].append(sums)
        for (key, day), rows in cells.items():
            day = day or UNKNOWN
            if question.day in (None, day):
                name = day if by == "day" else users.get(key, UNKNOWN) if by == "user" else key
                summed = [*map(sum, zip(*rows, strict=True))]
                add_sums(self.groups, name, summed)
                add_sums(self.days, day, summed)

    def count_history(self, question: Question, history: History) -> None:
        about, responses = history.conversation, []
        for record in history.records:
            if record.message and record.message.compacted_count:
                self.compacted[about.ref] = about.user_id
            moment = parse_time(record.created_at or about.updated_at)
            if record.role == "assistant" and question.covers(moment):
                # What was spent stays true when some other part of the message is invalid.
                raw = record.message.raw if record.message else jsontext.loads_or_text(record.raw or "")
                day = moment.date().isoformat() if moment else None
                responses.append((about.ref, day, _generation_in(raw), 1))
        self.count(question, responses, {about.ref: about.user_id})

    def note_marks(self, marks: Iterable[tuple[str, object]], users: Mapping[str, str]) -> None:
        for ref, mark in marks:
            if Message("system", [], {"metadata": {"anvia": {"memoryCompaction": mark}}}).compacted_count:
                self.compacted[ref] = users.get(ref, UNKNOWN)

    def merge(self, other: "Tally") -> None:
        for ours, theirs in ((self.groups, other.groups), (self.days, other.days)):
            for key, sums in theirs.items():
                add_sums(ours, key, sums)
        self.compacted |= other.compacted


def add_sums(table: dict[Any, Sums], key: object, sums: Sums) -> None:
    table[key] = [*map(add, table[key], sums)] if key in table else sums


def _generation_in(value: object) -> object:
    for key in GENERATION:
        value = value.get(key) if isinstance(value, dict) else None
    return value
