"""Single lines of labels that can be clicked: the screens, the tabs, the keys."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.text import Text
from textual import events
from textual.keys import format_key
from textual.strip import Strip

from studio_tui.render.pieces import wrap
from studio_tui.render.text import ACCENT, BAD, MUTED
from studio_tui.ui.widgets.canvas import Canvas

CURRENT = f"bold underline {ACCENT}"
MAX_NOTICE_LINES = 4

_KEY_NAMES = {"escape": "Esc", "pagedown": "PgDn", "pageup": "PgUp"}
_SPELLED_OUT = ("enter", "tab", "space", "home", "end")


class Label(NamedTuple):
    text: Text
    key: str | None = None
    """The key that a click on it presses."""


class Bar(Canvas):
    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self._forms: Sequence[Sequence[Label]] = [[]]
        self._right: Sequence[Label] = []
        self._targets: list[tuple[range, str]] = []

    def set_labels(self, *forms: Sequence[Label], right: Sequence[Label] = ()) -> None:
        """The first form that fits is shown; of the last, as much as fits."""
        self._forms, self._right = forms, right
        self.redraw()

    def paint(self, width: int, height: int) -> list[Strip]:
        right = self._right if _length(self._right, 2) + 12 <= width else []
        room = width - _length(right, 2)
        fitting = ((form, gap) for form, gap in self._layouts() if _length(form, gap) <= room)
        left, gap = next(fitting, (self._forms[-1], 2))
        while len(left) > 1 and _length(left, gap) > room:
            left = left[:-1]
        text = Text()
        self._targets = []
        for labels, start, between in ((left, 1, gap), (right, room + 1, 2)):
            for label in labels:
                text.pad_right(start - text.cell_len)
                if label.key:
                    self._targets.append((range(start, start + label.text.cell_len), label.key))
                text.append_text(label.text)
                start = text.cell_len + between
        return [self.strip(text)]

    def _layouts(self) -> list[tuple[Sequence[Label], int]]:
        """Each form with the space between its labels, the best first."""
        return [(form, gap) for form in self._forms for gap in (2, 1)]

    def on_click(self, event: events.Click) -> None:
        for cells, key in self._targets:
            if event.x in cells:
                self.app.typeahead.note_action(event)
                self.app.press_next(key)


class TabBar(Bar):
    """With a rule that sets it off from the content."""

    COMPONENT_CLASSES = {"tab-bar--rule"}

    def paint(self, width: int, height: int) -> list[Strip]:
        rule = Text("─" * width, self.get_component_rich_style("tab-bar--rule"))
        return [*super().paint(width, height), self.strip(rule)]


class NavBar(Bar):
    def _layouts(self) -> list[tuple[Sequence[Label], int]]:
        """Only the last but one form, the bare names, is ever squeezed."""
        *best, last = self._forms
        return [*((form, 2) for form in best), *((form, 1) for form in best[-1:]), (last, 2)]


class KeyBar(Bar):
    """The keys that work now. A notice takes their place until the next key: no timer, so nothing ticks."""

    _notice: Text | None = None

    def set_notice(self, notice: Text | None) -> None:
        if notice != self._notice:
            self._notice = notice
            lines = len(wrap(notice, self.app.size.width - 2)) if notice else 1  # a prompt hides our width
            self.styles.height = min(lines, MAX_NOTICE_LINES)
            self.redraw()

    def on_click(self, event: events.Click) -> None:
        if self._notice:
            event.prevent_default()  # which would press the key whose label comes back here
            self.app.typeahead.note_action(event)
            self.set_notice(None)

    def clear_error(self) -> None:
        """A new read is under way, and will say so again if the error still holds."""
        if self._notice and self._notice.style == BAD:
            self.set_notice(None)

    def _layouts(self) -> list[tuple[Sequence[Label], int]]:
        return [(self._forms[-1], 2)]

    def paint(self, width: int, height: int) -> list[Strip]:
        if self._notice is None:
            return super().paint(width, height)
        self._targets = []
        return [self.strip(Text.assemble(" ", text)) for text in wrap(self._notice, width - 2)]


def key_name(key: str) -> str:
    """As it is written on screens and in the manual."""
    return _KEY_NAMES.get(key) or (key.title() if "+" in key or key in _SPELLED_OUT else format_key(key))


def keyed(shown_key: str, word: str, key: str) -> Label:
    """`r refresh`."""
    return Label(Text.assemble((shown_key, f"bold {ACCENT}"), " ", word), key)


def choices(words: dict[str, str], current: str) -> list[list[Label]]:
    """A row of choices by key, in ever shorter forms: keys and words, only words, only keys."""

    def label(key: str, with_key: bool, with_word: bool) -> Label:
        word = Text(words[key], CURRENT if key == current else "")
        parts = [Text(key, MUTED)] * with_key + [word] * (with_word or key == current)
        return Label(Text(" ").join(parts), key)

    return [[label(key, *form) for key in words] for form in ((True, True), (False, True), (True, False))]


def _length(labels: Sequence[Label], gap: int) -> int:
    """With a margin before them and, where they are not squeezed, after."""
    return sum(label.text.cell_len + gap for label in labels)
