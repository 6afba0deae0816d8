"""One line of labels. They get shorter where there is little room, and a click on one presses its key."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.text import Text
from textual import events
from textual.keys import format_key
from textual.widget import Widget

from studio_tui.render.text import ACCENT, MUTED
from studio_tui.ui.base_app import BaseApp

CURRENT = f"bold underline {ACCENT}"
GAP = 2
LEAST_LEFT_WIDTH = 12

_KEY_NAMES = {"escape": "Esc", "pagedown": "PgDn", "pageup": "PgUp"}
_SPELLED_OUT = ("enter", "tab", "space", "home", "end")


class BarItem(NamedTuple):
    text: Text
    key: str | None = None
    """The key that a click on it presses."""


class Form(NamedTuple):
    """One way to write a bar's items, with `gap` cells between them."""

    items: Sequence[BarItem]
    gap: int = GAP

    @property
    def width(self) -> int:
        return sum(item.text.cell_len + self.gap for item in self.items)


class Bar(Widget):
    app: BaseApp

    def __init__(self, *items: BarItem) -> None:
        super().__init__()
        self._forms: Sequence[Form] = [Form(items)]
        self._right = Form(())
        self._keys_at: list[tuple[range, str]] = []

    def set_items(self, items: Sequence[BarItem], right: Sequence[BarItem] = ()) -> None:
        self.set_forms(Form(items), right=right)

    def set_forms(self, *forms: Form, right: Sequence[BarItem] = ()) -> None:
        """The first form that fits is shown; of the last, as much as fits."""
        before, self._forms, self._right = self.render(), forms, Form(right)
        if self.render() != before:
            self.refresh()

    def render(self) -> Text:
        right = self._right if self._right.width + LEAST_LEFT_WIDTH <= self.size.width else Form(())
        room = self.size.width - right.width
        left = next((form for form in self._forms if form.width <= room), self._forms[-1])
        while len(left.items) > 1 and left.width > room:
            left = Form(left.items[:-1], left.gap)
        text, self._keys_at = Text(), []
        for form, start in ((left, 1), (right, room + 1)):
            for item in form.items:
                text.pad_right(start - text.cell_len)
                if item.key:
                    self._keys_at.append((range(start, start + item.text.cell_len), item.key))
                text.append_text(item.text)
                start = text.cell_len + form.gap
        return text

    def on_click(self, event: events.Click) -> None:
        for cells, key in self._keys_at:
            if event.x in cells:
                self.app.click_acted(event)
                self.app.press_next(key)


def key_name(key: str) -> str:
    """A key as it is written on screens and in the manual."""
    return _KEY_NAMES.get(key) or (key.title() if "+" in key or key in _SPELLED_OUT else format_key(key))


def key_item(shown_key: str, word: str, key: str) -> BarItem:
    """An item such as `r refresh`."""
    return BarItem(Text.assemble((shown_key, f"bold {ACCENT}"), " ", word), key)


def choice_items(
    words: dict[str, str], current: str, with_keys: bool = True, with_words: bool = True
) -> list[BarItem]:
    """A row of choices, from each one's key and word. The current one always shows its word."""
    items = []
    for key, word in words.items():
        parts = [Text(key, MUTED)] if with_keys else []
        if with_words or key == current:
            parts.append(Text(word, CURRENT if key == current else ""))
        items.append(BarItem(Text(" ").join(parts), key))
    return items
