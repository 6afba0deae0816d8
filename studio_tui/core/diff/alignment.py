"""Lines up the messages of two conversations."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Literal, NamedTuple

from stores import jsontext
from stores.models.base import Json, present
from stores.models.memory import History
from stores.models.record import Record
from studio_tui.core.diff.content import contents_of

CHECKPOINT = "checkpoint"
"""The role of the record that stands for a checkpoint, after the last row that it summarises."""
CONTEXT = 2
"""Messages that are shown before and after each difference."""
MAX_EXACT_PAIRS = 20_000**2
"""The longest common subsequence takes a bit for each pair of items. Past this, the fewest edits do."""

Kind = Literal["same", "changed", "onlyA", "onlyB"]


class Span(NamedTuple):
    """Items of two sequences that lie side by side."""

    is_same: bool
    a: range
    b: range


class DiffEntry(NamedTuple):
    kind: Kind
    a: Record | None
    b: Record | None

    def body(self) -> Json:
        """Only what differs has its message."""
        a, b = (
            record
            and ({"position": record.position, "role": record.role} if self.kind == "same" else record.body())
            for record in (self.a, self.b)
        )
        return present(kind=self.kind, a=a, b=b)


class Positions(NamedTuple):
    """None where that conversation has ended."""

    a: int | None
    b: int | None


@dataclass
class Diff:
    entries: list[DiffEntry]

    @property
    def counts(self) -> Counter[Kind]:
        return Counter(entry.kind for entry in self.entries)

    @property
    def first_difference(self) -> Positions | None:
        """The next message of each, after all that they start with."""
        start = next((index for index, entry in enumerate(self.entries) if entry.kind != "same"), None)
        if start is None:
            return None
        rest = self.entries[start:]
        return Positions(
            next((entry.a.position for entry in rest if entry.a), None),
            next((entry.b.position for entry in rest if entry.b), None),
        )

    def sections(self) -> list[list[DiffEntry]]:
        """The entries one by one, but those that are far from any difference together."""
        sections: list[list[DiffEntry]] = []
        for is_same, group in groupby(self.entries, lambda entry: entry.kind == "same"):
            run = list(group)
            start = CONTEXT if sections else 0
            stop = len(run) if run[-1] is self.entries[-1] else len(run) - CONTEXT
            if is_same and stop - start > 1:
                sections += [*([one] for one in run[:start]), run[start:stop], *([one] for one in run[stop:])]
            else:
                sections += ([one] for one in run)
        return sections

    def without_distant_messages(self) -> "Diff":
        """A copy that keeps only the positions and roles of what is far from any difference."""
        entries: list[DiffEntry] = []
        for section in self.sections():
            entries += (
                section
                if len(section) == 1
                else (DiffEntry(kind, _bare(a), _bare(b)) for kind, a, b in section)
            )
        return Diff(entries)


def _bare(record: Record | None) -> Record | None:
    return record and Record(record.position, record.role)


def compare(a: History, b: History, keys_of: Callable[[list[Record]], list[Hashable]] = contents_of) -> Diff:
    """Messages that differ and have the same role are paired as changed."""
    left, right = _with_checkpoint(a), _with_checkpoint(b)
    entries: list[DiffEntry] = []
    for span in differing_spans(keys_of(left), keys_of(right)):
        some_left, some_right = left[span.a.start : span.a.stop], right[span.b.start : span.b.stop]
        if span.is_same:
            entries += (DiffEntry("same", *pair) for pair in zip(some_left, some_right, strict=True))
        else:
            entries += _paired_by_role(some_left, some_right)
    return Diff(entries)


def differing_spans(a: Sequence[Hashable], b: Sequence[Hashable]) -> Iterator[Span]:
    """Both sequences from end to end, as spans that are the same and spans that differ.

    difflib takes minutes where thousands of messages repeat, as "ok" does.
    """
    from rapidfuzz.distance import Indel, Levenshtein

    numbers = {item: number for number, item in enumerate(chain(a, b))}
    align = Indel.opcodes if len(a) * len(b) <= MAX_EXACT_PAIRS else Levenshtein.opcodes
    a_end = b_end = 0
    for block in align([numbers[item] for item in a], [numbers[item] for item in b]).as_matching_blocks():
        if block.a > a_end or block.b > b_end:
            yield Span(False, range(a_end, block.a), range(b_end, block.b))
        a_end, b_end = block.a + block.size, block.b + block.size
        if block.size:
            yield Span(True, range(block.a, a_end), range(block.b, b_end))


def _paired_by_role(left: list[Record], right: list[Record]) -> Iterator[DiffEntry]:
    for span in differing_spans([one.role for one in left], [one.role for one in right]):
        if span.is_same:
            yield from (DiffEntry("changed", left[a], right[b]) for a, b in zip(span.a, span.b, strict=True))
        else:
            yield from (DiffEntry("onlyA", left[a], None) for a in span.a)
            yield from (DiffEntry("onlyB", None, right[b]) for b in span.b)


def _with_checkpoint(history: History) -> list[Record]:
    records, checkpoint = history.records, history.checkpoint
    if checkpoint is None:
        return records
    marker = Record(checkpoint.through, CHECKPOINT, message=checkpoint.summary, error=checkpoint.error)
    marker.stored_text = None if checkpoint.summary else jsontext.dumps(checkpoint.stored)
    at = bisect_right(records, checkpoint.through, key=lambda record: record.position)
    return [*records[:at], marker, *records[at:]]
