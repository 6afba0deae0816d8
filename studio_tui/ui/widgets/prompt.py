"""A question in place of the key bar, as `/` asks in a pager."""

from collections.abc import Callable

from rich.text import Text
from textual.widget import Widget

from studio_tui.render.text import ACCENT
from studio_tui.ui.widgets.bars import Bar, Label
from studio_tui.ui.widgets.field import Field


class Prompt(Widget):
    def __init__(self) -> None:
        self._label, self.field = Bar(), Field("Enter accepts, Esc cancels")
        super().__init__(self._label, self.field)
        self.display = False
        self._changed: Callable[[str], None] | None = None
        self._done: Callable[[str | None], bool] | None = None

    def open(
        self,
        question: str,
        value: str,
        changed: Callable[[str], None] | None,
        done: Callable[[str | None], bool],
    ) -> None:
        """`done` gets the text, or None if the user gave up. It says whether the prompt may close."""
        self._label.set_labels([Label(Text(f"{question}:", f"bold {ACCENT}"))])
        self._label.styles.width = len(question) + 2
        self.field.reset(value)
        self._changed, self._done = changed, done
        self.display = True
        self.screen.set_focus(self.field, scroll_visible=False)

    def on_input_changed(self, event: Field.Changed) -> None:
        event.stop()
        if self._changed and self._done:
            self._changed(event.value)

    def on_input_submitted(self, event: Field.Submitted) -> None:
        event.stop()
        self._finish(event.value)

    def on_field_left(self, event: Field.Left) -> None:
        event.stop()
        self._finish(None)

    def on_descendant_blur(self) -> None:
        if self.app.app_focus and self.screen.focused is not self.field:  # else it has been opened again
            self._finish(self.field.value)

    def _finish(self, text: str | None) -> None:
        done, self._done = self._done, None
        if done and not done(text):
            self._done = done
        else:
            self.display = False
