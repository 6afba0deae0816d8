"""The lazy list. It draws the rows on show, and loads only the pages around them."""

from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from rich.text import Text
from textual.message import Message

from stores.models.base import Page
from studio_tui.core.running.head_start import PAGE
from studio_tui.render.text import MUTED
from studio_tui.ui.jobs import start_job
from studio_tui.ui.widgets.scroller import MARGINS, Scroller, Segments, thumb

T = TypeVar("T")
Loader = Callable[[int, int], Awaitable[Page[T]]]
"""A function that reads a page, from an offset and a limit."""

PAGES_KEPT = 12
LOOKAHEAD = 30


class LazyList(Scroller, Generic[T]):
    @dataclass
    class Event(Message):
        rows: "LazyList[Any]"
        item: Any

    class Moved(Event):
        """The user moved the cursor. Showing new content posts nothing."""

    class Opened(Event):
        """Enter, or a click on the row that has the cursor."""

    def __init__(
        self,
        draw: Callable[[T, int], Sequence[Text]],
        key: Callable[[T], Hashable],
        *,
        lines: int = 1,
        header: Callable[[int], Sequence[Text]] | None = None,
        copy: Callable[[T], str | None] | None = None,
        empty: str | Text = "",
        id: str | None = None,
    ) -> None:
        """`draw(item, width)` gives `lines` lines. `key` identifies an item across reloads.

        `y` copies what `copy` gives, or else the key.
        """
        super().__init__(empty, id)
        self.index = 0
        self.total = 0
        self.row_lines = lines
        self._draw, self._key, self._header = draw, key, header
        self._copy = copy or (lambda item: str(key(item)))
        self._top = 0
        self._load: Loader[T] | None = None
        self._pages: dict[int, Sequence[T]] = {}
        self._segments: dict[tuple[int, int], list[Segments]] = {}
        self._loading: int | None = None
        self._move_untold = False

    @property
    def current(self) -> T | None:
        return None if self.is_blank else self._item(self.index)

    @property
    def has_content(self) -> bool:
        return not self.is_blank and self.total > 0

    @property
    def in_view(self) -> list[T]:
        items = map(self._item, range(self._top, self._top + self._capacity))
        return [item for item in items if item is not None]

    async def show(self, load: Loader[T], index: int | None = None) -> None:
        """Load pages on demand. Without `index`, the cursor stays on its item if that is still near."""
        started_at = self.index
        number = (self.index if index is None else index) // PAGE
        page = await load(number * PAGE, PAGE)
        if number and not page.items:
            number = max(0, page.total - 1) // PAGE
            page = await load(number * PAGE, PAGE)
        self._load = load
        self._replace({number: page.items}, page.total, index if self.index == started_at else None)

    def set_items(self, items: Sequence[T], index: int | None = None) -> None:
        """Show a list that is in memory. Without `index`, the cursor stays on its item."""
        self._load = None
        pages = {start // PAGE: items[start : start + PAGE] for start in range(0, len(items), PAGE)}
        self._replace(pages, len(items), index)

    def restyle(self) -> None:
        """Draw the same items again, because what `draw` knows has changed."""
        self._segments.clear()
        self.redraw()

    def move_to(self, index: int) -> None:
        index = max(0, min(index, self.total - 1))
        if index != self.index:
            self.index, self._move_untold = index, True
        self.redraw()
        self._tell_move()

    def action_step(self, lines: int) -> None:
        self.move_to(self.index + lines)

    def action_page(self, direction: int) -> None:
        self._top += direction * self._capacity
        self.move_to(self.index + direction * self._capacity)

    def action_edge(self, edge: int) -> None:
        self.move_to(self.total - 1 if edge else 0)

    def action_open(self) -> None:
        if (item := self.current) is not None:
            self.post_message(self.Opened(self, item))

    def scroll_lines(self, lines: int) -> None:
        self._top = max(0, min(self._top + lines, self.total - self._capacity))
        self.move_to(max(self._top, min(self.index, self._top + self._capacity - 1)))

    def pick(self, y: int) -> bool:
        row, was = (y - len(self._header_lines)) // self.row_lines, self.index
        if 0 <= row < self.total - self._top and self._top + row != was:
            self.move_to(self._top + row)
            return False
        return self._top + row == was

    def jump(self, share: float) -> None:
        self.move_to(round(share * (self.total - 1)))

    async def copy_text(self) -> str | None:
        return None if (item := self.current) is None else self._copy(item)

    def paint(self, width: int, height: int) -> list[Segments]:
        if self.is_blank or not self.total:
            return self.message_lines(width)
        capacity = self._capacity
        if not self._top <= self.index < self._top + capacity:
            self._top = self.index - capacity // 2  # by half a screen: most moves then repaint two rows
        self._top = max(0, min(self._top, self.total - capacity))
        lines = self.framed_texts(self._header_lines)
        body = [
            (line, index == self.index)
            for index in range(self._top, min(self.total, self._top + capacity + 1))
            for line in self._row(index, width - MARGINS)
        ]
        bar = thumb(self._top, capacity, self.total, height - len(lines))
        self._load_missing()
        return lines + [self.framed(line, cursor, y in bar) for y, (line, cursor) in enumerate(body)]

    @property
    def _header_lines(self) -> Sequence[Text]:
        return self._header(self.size.width - MARGINS) if self._header else ()

    @property
    def _capacity(self) -> int:
        return max(1, (self.size.height - len(self._header_lines)) // self.row_lines)

    def _item(self, index: int) -> T | None:
        page = self._pages.get(index // PAGE, ())
        return page[index % PAGE] if index % PAGE < len(page) else None

    def _row(self, index: int, width: int) -> list[Segments]:
        item = self._item(index)
        if item is None:
            return [self.segments(Text("…", MUTED)), *[()] * (self.row_lines - 1)]
        if (index, width) not in self._segments:
            if len(self._segments) > 2 * PAGE:
                self._segments.clear()
            self._segments[index, width] = list(map(self.segments, self._draw(item, width)[: self.row_lines]))
        return self._segments[index, width]

    def _replace(self, pages: dict[int, Sequence[T]], total: int, index: int | None) -> None:
        before, was_at = self._item(self.index), self.index
        self._pages, self.total, self._loading = pages, total, None
        self._set_message(None)
        if index is None and before is not None:
            key = self._key(before)
            near = ((n * PAGE + at, item) for n, page in pages.items() for at, item in enumerate(page))
            index = next((at for at, item in near if self._key(item) == key), None)
        self.index = max(0, min(self.index if index is None else index, total - 1))
        if self._top:  # the cursor keeps its line; at the very top, new rows come into view instead
            self._top += self.index - was_at
        self.restyle()

    def _load_missing(self) -> None:
        wanted = (self.index, self._top, self._top + self._capacity + LOOKAHEAD, self._top - LOOKAHEAD)
        numbers = (max(0, min(index, self.total - 1)) // PAGE for index in wanted)
        missing = next((number for number in numbers if number not in self._pages), None)
        if self._load and missing is not None and missing != self._loading:
            self._loading = missing
            start_job(self, "page", self._load_page, self._load, missing)

    async def _load_page(self, load: Loader[T], number: int) -> None:
        try:
            page = await load(number * PAGE, PAGE)
        finally:  # after a failure, the next key asks for it again
            self._loading = None if self._loading == number else self._loading
        if load is self._load:
            self._pages[number], self.total = page.items, page.total
            if len(self._pages) > PAGES_KEPT:
                del self._pages[max(self._pages, key=lambda kept: abs(kept - number))]
            self.move_to(self.index)

    def _tell_move(self) -> None:
        if self._move_untold and (item := self.current) is not None:
            self._move_untold = False
            self.post_message(self.Moved(self, item))
