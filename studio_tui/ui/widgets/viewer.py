"""The document viewer. Its whole state is the cursor's line, and the row of the screen that it is on."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from rich.text import Text
from textual.message import Message

from studio_tui.render.pieces import Line, Piece
from studio_tui.ui.jobs import start_job
from studio_tui.ui.widgets.document import Document, ItemsDocument
from studio_tui.ui.widgets.scroller import MARGINS, Scroller, Segments, thumb
from studio_tui.ui.widgets.wrapped_document import LineAddress, WrappedDocument

FAR = 2**60
"""An index past the end of anything, which is then brought back to the last one."""
START, END = LineAddress(0), LineAddress(FAR, FAR, FAR)
LOOKAHEAD = 24
"""How many items beyond the edges are loaded before they are needed."""


class Viewer(Scroller):
    @dataclass
    class Followed(Message):
        """Enter on an item that has a link."""

        link: str

    def __init__(self, empty: str | Text = "", id: str | None = None) -> None:
        super().__init__(empty, id)
        self.highlighted = ""
        self._wrapped = WrappedDocument(ItemsDocument(0, lambda _: ()))
        self._cursor, self._row = START, 0
        self._width = 0
        self._addresses: list[LineAddress] = []
        self._segments: dict[int, tuple[Text, Segments]] = {}
        self._loading: int | None = None

    @property
    def document(self) -> Document:
        return self._wrapped.document

    @property
    def item(self) -> int:
        """The index of the item that the cursor is in."""
        return min(self._cursor.item, max(0, len(self.document) - 1))

    @property
    def cursor(self) -> LineAddress:
        return self._cursor

    @property
    def has_content(self) -> bool:
        return not self.is_blank and len(self.document) > 0

    @property
    def at_end(self) -> bool:
        cursor = self._wrapped.nearest(self._cursor)
        return cursor is None or next(self._wrapped.walk(cursor, 1), None) is None

    async def show(self, document: Document, at: LineAddress = START, keep: bool = False) -> None:
        """Show a document. With `keep`, the cursor's row and the open folds stay as they are."""
        await document.load(max(0, min(at.item, len(document) - 1)))
        self._place(WrappedDocument(document, self._wrapped if keep else None), at, keep)

    def set_pieces(self, *items: Sequence[Piece], keep: bool = False) -> None:
        """Show a document that is in memory: from its start, or with `keep` from the same place."""
        wrapped = WrappedDocument(
            ItemsDocument(len(items), items.__getitem__), self._wrapped if keep else None
        )
        self._place(wrapped, self._cursor if keep else START, keep)

    async def find(self, text: str, step: int = 1, here: bool = False) -> bool:
        """Go to the next line that holds `text`. With `here`, start with the whole of the current item."""
        self.highlight(text)
        return await self._seek(
            self._wrapped.matches, lambda after: self.document.find(text, after, step), step, here
        )

    async def find_and_tell(self, text: str, step: int) -> None:
        """Go to the next match, and give a notice if there is none or the search went around the end."""
        is_new, before = text != self.highlighted, self._cursor
        found = await self.find(text, step)
        if remark := await self.document.remark(text):
            self.app.notice(remark)
        elif not found:
            self.app.notice(f"No match for “{text}”.")
        elif not is_new and self._cursor == before:
            self.app.notice("This is the only match.")
        elif not is_new and (self._cursor < before) == (step > 0):
            self.app.notice(f"Went on from the {'start' if step > 0 else 'end'}.")

    async def next_mark(self, marked_items: Sequence[int], step: int) -> bool:
        """Go to the next marked piece. `marked_items` are sorted."""

        def marks(start: LineAddress, step: int) -> Iterable[LineAddress]:
            pieces = self._wrapped.pieces(start.item)
            return [LineAddress(start.item, index) for index, piece in enumerate(pieces) if piece.mark][
                ::step
            ]

        async def next_item(after: int) -> int | None:
            ordered = marked_items[::step]
            return next(
                (item for item in ordered if (item - after) * step > 0), ordered[0] if ordered else None
            )

        return await self._seek(marks, next_item, step, False)

    def highlight(self, text: str) -> None:
        self.highlighted = text
        self._wrapped.configure(self._wrapped.width, text)
        self.redraw()

    def action_step(self, lines: int) -> None:
        self._row += self._advance(lines)
        self.redraw()

    def action_page(self, direction: int) -> None:
        self._advance(direction * max(1, len(self._addresses) - 1))
        self.redraw()

    def action_edge(self, edge: int) -> None:
        self._go(END if edge else START)

    def action_open(self) -> None:
        if link := self._addresses and self.document.link(self.item):
            self.post_message(self.Followed(link))
        elif cursor := self._wrapped.nearest(self._cursor):
            self._cursor = self._wrapped.toggle(cursor)
            self._row = min(self._row, max(0, len(self._addresses) - 8)) if self._hides_next() else self._row
            self.redraw()

    def scroll_lines(self, lines: int) -> None:
        if self._addresses:
            edge = self._addresses[-1 if lines > 0 else 0]
            moved = len(list(islice(self._wrapped.walk(edge, _sign(lines)), abs(lines))))
            row = self._row - _sign(lines) * moved
            self._row = max(0, min(row, len(self._addresses) - 1))
            self._advance(self._row - row)
            self.redraw()

    def pick(self, y: int) -> bool:
        row = y - len(self.document.header(self._wrapped.width))
        if not 0 <= row < len(self._addresses):
            return False
        was, self._cursor, self._row = self._cursor, self._addresses[row], row
        self.redraw()
        return was == self._cursor or self._wrapped.line(self._cursor).plain.lstrip().startswith(("▸", "▾"))

    def jump(self, share: float) -> None:
        self._go(END if share >= 1 else LineAddress(round(share * (len(self.document) - 1))))

    async def copy_text(self) -> str | None:
        return await self.document.copy(self.item) if self.has_content else None

    def paint(self, width: int, height: int) -> list[Segments]:
        wrapped = self._wrapped
        if self._width not in (0, width) and self._cursor != START and self.at_end:
            self._cursor = END  # its last line may be about to wrap
        self._width = width
        wrapped.configure(max(2, width - MARGINS), self.highlighted)
        wrapped.missing = None
        header = [] if self.is_blank else self.framed_texts(self.document.header(wrapped.width)[: height - 1])
        cursor = None if self.is_blank else wrapped.nearest(self._cursor)
        if cursor is None:
            self._addresses = []
            return header + self.message_lines(width)
        height -= len(header)
        above = list(islice(wrapped.walk(cursor, -1), max(0, min(self._row, height - 1))))
        below = list(islice(wrapped.walk(cursor, 1), height - 1 - len(above)))
        if len(above) + len(below) < height - 1:
            above = list(islice(wrapped.walk(cursor, -1), height - 1 - len(below)))
        self._addresses, self._row = [*reversed(above), cursor, *below], len(above)
        if wrapped.missing != cursor.item:
            self._cursor = cursor
        bar = self._thumb(height)
        self._load_missing()
        kept, self._segments = self._segments, {}
        for text in map(wrapped.line, self._addresses):
            self._segments[id(text)] = kept.get(id(text)) or (text, self.segments(text))
        shown = (self._segments[id(wrapped.line(address))][1] for address in self._addresses)
        return header + [self.framed(line, y == self._row, y in bar) for y, line in enumerate(shown)]

    def _place(self, wrapped: WrappedDocument, at: LineAddress, keep_row: bool) -> None:
        self._wrapped, self._cursor, self._loading = wrapped, at, None
        self._set_message(None)
        if at == END or not keep_row:
            self._row = FAR if at == END else self.size.height // 3
        if not keep_row and at.item < len(wrapped.document) and at[1:] == (0, 0):
            self._cursor = self._first_words(at.item)
        self.redraw()

    def _go(self, address: LineAddress) -> None:
        start_job(self, "jump", self._arrive, self._wrapped, address)

    async def _arrive(self, wrapped: WrappedDocument, address: LineAddress) -> None:
        await wrapped.document.load(max(0, min(address.item, len(wrapped.document) - 1)))
        if wrapped.document is self.document and not self.is_blank:
            self._place(self._wrapped, address, False)

    def _first_words(self, item: int) -> LineAddress:
        """The first line of an item, past the blank one that is no place for a cursor."""
        pieces = self._wrapped.pieces(item)
        return LineAddress(item, int(len(pieces) > 1 and pieces[0] == Line()))

    def _advance(self, lines: int) -> int:
        """Move the cursor, and tell how far it got."""
        cursor = self._wrapped.nearest(self._cursor)
        passed = list(islice(self._wrapped.walk(cursor, _sign(lines)), abs(lines))) if cursor else []
        self._cursor = passed[-1] if passed else self._cursor
        return _sign(lines) * len(passed)

    def _hides_next(self) -> bool:
        return len(self._addresses) >= self.size.height - len(self.document.header(self._wrapped.width))

    async def _seek(
        self,
        lines_in: Callable[[LineAddress, int], Iterable[LineAddress]],
        next_item: Callable[[int], Awaitable[int | None]],
        step: int,
        here: bool,
    ) -> bool:
        cursor, document = self._wrapped.nearest(self._cursor), self.document
        if cursor is None:
            return False
        ahead = lines_in(LineAddress(cursor.item, -1) if here else cursor, step)
        address = next((one for one in ahead if here or (one > cursor if step > 0 else one < cursor)), None)
        if address is None and here:
            address = cursor  # it matches in something that this document does not spell out
        if address is None:
            item = await next_item(cursor.item)
            if item is None:
                return False
            await document.load(item)
            if document is not self.document:
                return True
            address = next(iter(lines_in(LineAddress(item, -1), step)), None) or self._first_words(item)
        self._row = self._addresses.index(address) if address in self._addresses else self.size.height // 3
        self._cursor = address
        self.redraw()
        return True

    def _thumb(self, height: int) -> range:
        first, last = self._share(self._addresses[0], 0), self._share(self._addresses[-1], 1)
        whole = not any(
            next(self._wrapped.walk(self._addresses[end], step), None) for end, step in ((0, -1), (-1, 1))
        )
        return range(0) if whole else thumb(first, last - first, len(self.document), height)

    def _share(self, address: LineAddress, past: int) -> float:
        """How far into the document a line is, counted in items."""
        in_piece = (address.line + past) / len(self._wrapped.lines(address.item, address.piece))
        return address.item + (address.piece + in_piece) / len(self._wrapped.pieces(address.item))

    def _load_missing(self) -> None:
        wrapped = self._wrapped
        for item in (self._addresses[0].item - LOOKAHEAD, self._addresses[-1].item + LOOKAHEAD):
            if wrapped.missing is None and 0 <= item < len(self.document):
                wrapped.pieces(item)
        if wrapped.missing not in (None, self._loading):
            self._loading = wrapped.missing
            start_job(self, "load", self._load, self.document, wrapped.missing or 0)

    async def _load(self, document: Document, item: int) -> None:
        try:
            await document.load(item)
        finally:  # after a failure, the next key asks for it again
            self._loading = None if self._loading == item else self._loading
        self.redraw()


def _sign(number: int) -> int:
    return 1 if number > 0 else -1
