"""A document as lines of one width. No line has a number, so no length of document costs anything."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from rich.text import Text

from stores.folding import fold as fold_text
from studio_tui.core.text.folding import Folded
from studio_tui.render.pieces import Fold, Line, Piece, unfolded
from studio_tui.render.text import MUTED, visible
from studio_tui.ui.widgets.document import Document, with_folded

MATCH = "reverse yellow"
_ITEMS_KEPT = 300
_PIECES_KEPT = 400
_PENDING: list[Piece] = [Line(Text("…", MUTED))]


class LineAddress(NamedTuple):
    item: int
    piece: int = 0
    line: int = 0


class WrappedDocument:
    def __init__(self, document: Document, previous: "WrappedDocument | None" = None) -> None:
        """The folds that were open in `previous` stay open."""
        self.document = document
        self.width: int = previous.width if previous else 80
        self.missing: int | None = None
        """An item that was wanted before it was loaded."""
        self._toggled: dict[Hashable, set[int]] = previous._toggled if previous else defaultdict(set)
        self._text = ""
        self._items: dict[int, tuple[Sequence[Piece], list[Piece]]] = {}
        self._lines: dict[int, tuple[Piece, list[Text]]] = {}

    def configure(self, width: int, highlighted: str) -> None:
        if (width, highlighted) != (self.width, self._text):
            self.width, self._text = width, highlighted
            self._lines.clear()

    def pieces(self, item: int) -> list[Piece]:
        """The pieces of an item that no closed fold hides."""
        if item not in self._items:
            made = self.document.pieces(item)
            if made is None:
                self.missing = item if self.missing is None else self.missing
                return _PENDING
            toggled = self._toggled.get(self.document.key(item), ())
            for number, fold in enumerate(_folds(made)):
                fold.open |= number in toggled
            if len(self._items) > _ITEMS_KEPT:
                del self._items[next(iter(self._items))]
            self._items[item] = made, list(unfolded(made))
        return self._items[item][1]

    def lines(self, item: int, index: int) -> list[Text]:
        piece = self.pieces(item)[index]
        if id(piece) not in self._lines:
            if len(self._lines) > _PIECES_KEPT:
                del self._lines[next(iter(self._lines))]
            lines = piece.lines(self.width) or [Text()]
            self._lines[id(piece)] = piece, _highlight(lines, self._text) if self._text else lines
        return self._lines[id(piece)][1]

    def line(self, address: LineAddress) -> Text:
        return self.lines(address.item, address.piece)[address.line]

    def walk(self, address: LineAddress, step: int) -> Iterator[LineAddress]:
        """The lines after `address`, or before it."""
        for item in _onward(address.item, len(self.document), step):
            pieces = len(self.pieces(item))
            for piece in _onward(address.piece if item == address.item else None, pieces, step):
                start = address.line + step if (item, piece) == address[:2] else None
                for line in _onward(start, len(self.lines(item, piece)), step):
                    yield LineAddress(item, piece, line)

    def nearest(self, address: LineAddress) -> LineAddress | None:
        """A line that exists: items can be empty, and shrink. None if there is none."""
        if not len(self.document):
            return None
        item = max(0, min(address.item, len(self.document) - 1))
        if pieces := self.pieces(item):
            piece = min(address.piece, len(pieces) - 1)
            return LineAddress(item, piece, min(address.line, len(self.lines(item, piece)) - 1))
        return next(self.walk(LineAddress(item), -1), None) or next(self.walk(LineAddress(item), 1), None)

    def toggle(self, address: LineAddress) -> LineAddress:
        """Toggle the fold that this line is in, else all of its item's. Gives the line's new address."""
        pieces = self.pieces(address.item)
        if pieces is _PENDING:
            return address
        for index in range(address.piece, -1, -1):
            fold = pieces[index]
            if isinstance(fold, Fold) and address.piece < index + len(list(unfolded([fold]))):
                self._set_open(address.item, [fold], not fold.open)
                return LineAddress(address.item, index)
        folds, here = _folds(pieces), pieces[address.piece]
        self._set_open(address.item, folds, not all(fold.open for fold in folds))
        moved = next(index for index, piece in enumerate(self.pieces(address.item)) if piece is here)
        return address._replace(piece=moved)

    def matches(self, start: LineAddress, step: int) -> Iterator[LineAddress]:
        """The highlighted lines of an item from `start`'s piece on. Folds that hide a match are opened."""
        folded, item = fold_text(self._text), start.item
        if self.pieces(item) is _PENDING:
            return
        folds = _folds(list(with_folded(self._items[item][0])))
        hiding = [
            one for one in folds if any(folded in fold_text(piece.plain) for piece in with_folded(one.inside))
        ]
        self._set_open(item, hiding, True)
        pieces = self.pieces(item)
        for index in _onward(None if start.piece < 0 else start.piece, len(pieces), step):
            if folded in fold_text(pieces[index].plain):
                lines = self.lines(item, index)
                for line in _onward(None, len(lines), step):
                    if any(span.style == MATCH for span in lines[line].spans):
                        yield LineAddress(item, index, line)

    def _set_open(self, item: int, folds: Sequence[Fold], is_open: bool) -> None:
        for fold in folds:
            fold.open = is_open
            self._lines.pop(id(fold), None)
        made = self._items[item][0]
        self._items[item] = made, list(unfolded(made))
        self._toggled[self.document.key(item)] = {n for n, fold in enumerate(_folds(made)) if fold.open}


def _folds(pieces: Sequence[Piece]) -> list[Fold]:
    return [piece for piece in pieces if isinstance(piece, Fold)]


def _onward(start: int | None, length: int, step: int) -> range:
    """The indexes from `start`, or from the near end, to the far end."""
    if step > 0:
        return range(start or 0, length)
    return range(length - 1 if start is None else min(start, length - 1), -1, -1)


def _highlight(lines: list[Text], text: str) -> list[Text]:
    """Mark each match, also where a line breaks in the middle of it."""
    wanted = " ".join(fold_text(visible(text)).split())
    letters = (r"\s+" if letter.isspace() else re.escape(letter) for letter in wanted)
    pattern = re.compile(r"(?:\n[ ▏│]*)?".join(letters))
    folded = Folded("\n".join(line.plain for line in lines))
    marked = [line.copy() for line in lines]
    for match in pattern.finditer(folded.text) if wanted else ():
        (start, end), offset = folded.unfold(*match.span()), 0
        for line in marked:
            if offset >= end:
                break
            if start < offset + len(line):
                line.stylize(MATCH, max(start - offset, 0), end - offset)
            offset += len(line) + 1
    return marked
