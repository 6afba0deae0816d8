"""Two conversations against each other: side by side where there is room, and else one above the other."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import zip_longest
from os.path import commonprefix
from typing import NamedTuple

from rich.text import Text

from stores.models.record import Record
from studio_tui.core.diff import Diff, DiffEntry, Kind, differing_spans
from studio_tui.core.views.diff import DiffAnswer
from studio_tui.render.message_lines import message_lines, stored_lines
from studio_tui.render.pieces import Drawn, Fold, Line, Paragraph, Piece
from studio_tui.render.table import fit
from studio_tui.render.text import BAD, GOOD, MUTED, ROLES, count, joined, line, safe
from studio_tui.render.wrapping import wrap

SIDE_BY_SIDE_WIDTH = 121
"""One more than a pipe is given: a script is better served by a line for each side."""
SHOWN_CHARS = 400
SHOWN_LINES = 12
_DIVIDER = Text(" │ ", MUTED)
_SIGNS = {"changed": Text("~ ", "bold"), "onlyA": Text("- ", BAD), "onlyB": Text("+ ", GOOD)}
_TOKEN = re.compile(r"\w+|.")


def _columns(left: Sequence[Text], right: Sequence[Text], width: int) -> list[Text]:
    half = _half(width)
    pairs = zip_longest(left, right, fillvalue=Text())
    return [Text.assemble(fit(one, half), _DIVIDER, fit(other, half)) for one, other in pairs]


def _half(width: int) -> int:
    return (width - len(_DIVIDER)) // 2


@dataclass
class EntryHeading(Piece):
    """Where a message is in each conversation. One that is the same in both needs only this line."""

    entry: DiffEntry

    def draw(self, width: int) -> list[Text]:
        a, b = self.entry.a, self.entry.b
        if width >= SIDE_BY_SIDE_WIDTH:
            left, right = ([self._text(f"#{one.position}", one)] if one else [] for one in (a, b))
            return _columns(left, right, width)
        positions = " → ".join(dict.fromkeys(f"#{one.position}" for one in (a, b) if one))
        record = b or a
        assert record
        return [fit(self._text(positions, record), width)]

    def _text(self, positions: str, record: Record) -> Text:
        kind = self.entry.kind
        if kind == "same":
            return _preview(positions, record)
        return Text.assemble(
            _SIGNS[kind], (positions, "bold"), " ", line(record.role, ROLES.get(record.role, "bold"))
        )

    @property
    def plain(self) -> str:
        return self.draw(SIDE_BY_SIDE_WIDTH - 1)[0].plain.rstrip()


def _preview(positions: str, record: Record) -> Text:
    words = " ".join(one[:SHOWN_CHARS] for one in message_lines(record)[:SHOWN_LINES])
    return Text.assemble(f"  {positions} ", line(record.role), "  ", line(words), style=MUTED)


@dataclass
class LinePair(Piece):
    """A line of a message, as each conversation has it."""

    a: str | None
    b: str | None

    def draw(self, width: int) -> list[Text]:
        if width >= SIDE_BY_SIDE_WIDTH:
            left, right = (wrap(text, _half(width), 4) if text else [] for text in self._texts)
            return _columns(left, right, width)
        shown = self._texts[:1] if self.a == self.b else self._texts
        return [one for text in shown if text for one in wrap(text, width, 4)]

    @property
    def plain(self) -> str:
        return "\n".join(dict.fromkeys(one for one in (self.a, self.b) if one is not None))

    @cached_property
    def _texts(self) -> tuple[Text | None, Text | None]:
        if self.a == self.b:
            return (Text.assemble("    ", _shortened(self.a or "", 0)),) * 2
        shared = len(commonprefix([self.a or "", self.b or ""]))  # noqa: RUF071 (these are no paths)
        a, b = (None if one is None else _shortened(one, shared) for one in (self.a, self.b))
        if a and b:
            _mark_differing_words(a, b)
        return (
            None if a is None else Text.assemble("-   ", a, style=BAD),
            None if b is None else Text.assemble("+   ", b, style=GOOD),
        )


def _shortened(text: str, first_difference: int) -> Text:
    """Of a long line, the part where it starts to differ."""
    start = first_difference - SHOWN_CHARS // 4 if first_difference > SHOWN_CHARS // 2 else 0
    start, end = (start, start + SHOWN_CHARS) if len(text) > 2 * SHOWN_CHARS else (0, len(text))
    before = f"[{count(start, 'character')}] …" if start else ""
    after = f"… [{count(len(text) - end, 'more character')}]" if end < len(text) else ""
    return Text.assemble((before, MUTED), safe(text[start:end]), (after, MUTED))


def _mark_differing_words(a: Text, b: Text) -> None:
    """Unless most of them differ, when marks would only be noise."""
    left, right = (list(_TOKEN.finditer(text.plain)) for text in (a, b))
    spans = differing_spans([token[0] for token in left], [token[0] for token in right])
    differing = [span for span in spans if not span.is_same]
    if 3 * sum(len(span.a) + len(span.b) for span in differing) > len(left) + len(right):
        return
    for span in differing:
        for text, tokens, indexes in ((a, left, span.a), (b, right, span.b)):
            if indexes:
                text.stylize("bold underline", tokens[indexes[0]].start(), tokens[indexes[-1]].end())


class Item(NamedTuple):
    """Some pieces, which are made only when they are shown."""

    pieces: Callable[[], Sequence[Piece]]
    is_difference: bool = False


def diff_items(diff: Diff, with_ids: bool = False) -> list[Item]:
    return [
        Item(partial(_section_pieces, entries, with_ids), entries[0].kind != "same")
        for entries in diff.sections()
    ]


def _section_pieces(entries: Sequence[DiffEntry], with_ids: bool) -> list[Piece]:
    first = entries[0]
    if len(entries) > 1:
        words = Text(f"{count(len(entries), 'message')} that are the same", MUTED)
        if first.a and not (first.a.message or first.a.error):  # The diff has not kept them.
            return [Line(Text.assemble(("⋮ ", MUTED), words))]
        return [Fold(words, body=lambda: list(map(EntryHeading, entries)), says_all=True)]
    if first.kind == "same":
        return [EntryHeading(first)]
    a, b = (message_lines(record, with_ids) if record else [] for record in (first.a, first.b))
    if a == b:  # They differ in something that only the stored form shows.
        a, b = (stored_lines(record) for record in (first.a, first.b))
    return [EntryHeading(first, mark=True), *_line_pairs(a, b)]


def _line_pairs(a: list[str], b: list[str]) -> Iterator[Piece]:
    for span in differing_spans(a, b):
        pairs = list(zip_longest(a[span.a.start : span.a.stop], b[span.b.start : span.b.stop]))
        head, tail = (1, 1) if span.is_same else (SHOWN_LINES, 0)
        hidden = pairs[head : len(pairs) - tail]
        if len(hidden) < 3:
            yield from _as_pieces(pairs)
            continue
        words = Text(count(len(hidden), "same line" if span.is_same else "more line"), MUTED)
        yield from _as_pieces(pairs[:head])
        yield Fold(words, body=partial(_as_pieces, hidden), says_all=True, indent=2)
        yield from _as_pieces(pairs[len(pairs) - tail :])


def _as_pieces(pairs: Sequence[tuple[str | None, str | None]]) -> list[Piece]:
    return [LinePair(*pair) for pair in pairs]


def side_names(a: Text, b: Text, width: int) -> list[Text]:
    left, right = Text.assemble(_SIGNS["onlyA"], a), Text.assemble(_SIGNS["onlyB"], b)
    if width >= SIDE_BY_SIDE_WIDTH:
        return _columns([left], [right], width)
    both = Text("   ").join([left, right])
    return [both] if both.cell_len <= width else [fit(left, width), fit(right, width)]


def answer_heading(answer: DiffAnswer, width: int) -> list[Text]:
    a, b = (
        joined(line(one.name, "bold"), source.place or source.label, one.ref if one.ref != one.name else None)
        for source, one in (answer.a, answer.b)
    )
    return side_names(a, b, width)


def verdict(diff: Diff) -> Text:
    counts, first = diff.counts, diff.first_difference
    if first is None:
        return Text(f"The same: {count(counts['same'], 'message')}, ids, times and usage aside.", GOOD)
    if first.a is None or first.b is None:
        ended, goes_on = ("first", "second") if first.a is None else ("second", "first")
        where = f"The {ended} ends where the {goes_on} goes on, at #{first.b if first.a is None else first.a}"
    else:
        where = f"They part at #{first.a}" + (f" and #{first.b}" if first.a != first.b else "")
    words: dict[Kind, str] = {
        "same": "same",
        "changed": "changed",
        "onlyA": "only in the first",
        "onlyB": "only in the second",
    }
    return joined(
        Text(where, "bold"), *(f"{counts[kind]:,} {word}" for kind, word in words.items() if counts[kind])
    )


def report(answer: DiffAnswer) -> Iterator[Piece]:
    yield Drawn(partial(answer_heading, answer))
    yield Line()
    if answer.diff.first_difference:
        for item in diff_items(answer.diff):
            yield from item.pieces()
        yield Line()
    yield Paragraph(verdict(answer.diff))
