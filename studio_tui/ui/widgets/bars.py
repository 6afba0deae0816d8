"""Single lines of labels that can be clicked: the screens, the tabs, the keys."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.text import Text
from textual import events
from textual.strip import Strip

from studio_tui.render.pieces import wrap
from studio_tui.render.text import ACCENT, MUTED
from studio_tui.ui.widgets.canvas import Canvas

CURRENT = f"bold underline {ACCENT}"
MAX_NOTICE_LINES = 4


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
        right = self._right if _length(self._right) + 12 <= width else []
        room = width - _length(right)
        left = list(next((form for form in self._forms if _length(form) <= room), self._forms[-1]))
        while len(left) > 1 and _length(left) > room:
            left.pop()
        text = Text()
        self._targets = []
        for labels, start in ((left, 0), (right, room)):
            text.pad_right(start - text.cell_len)
            for label in labels:
                if label.key:
                    self._targets.append((range(text.cell_len, text.cell_len + _length([label])), label.key))
                text.append_text(Text.assemble(" ", label.text, " "))
        return [self.strip(text)]

    def on_click(self, event: events.Click) -> None:
        for cells, key in self._targets:
            if event.x in cells:
                self.app.simulate_key(key)


class KeyBar(Bar):
    """The keys that work now. A notice takes their place until the next key: no timer, so nothing ticks."""

    _notice: Text | None = None

    def set_notice(self, notice: Text | None) -> None:
        if notice != self._notice:
            self._notice = notice
            lines = len(wrap(notice, max(2, self.size.width - 2))) if notice and self.size.width else 1
            self.styles.height = min(lines, MAX_NOTICE_LINES)
            self.redraw()

    def paint(self, width: int, height: int) -> list[Strip]:
        if self._notice is None:
            return super().paint(width, height)
        self._targets = []
        return [self.strip(Text.assemble(" ", text)) for text in wrap(self._notice, max(2, width - 2))]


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


def _length(labels: Sequence[Label]) -> int:
    return sum(label.text.cell_len + 2 for label in labels)
