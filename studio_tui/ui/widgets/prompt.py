"""A question in place of the key bar, as `/` asks in a pager."""

from collections.abc import Callable

from rich.text import Text
from textual.widget import Widget

from studio_tui.render.text import ACCENT
from studio_tui.ui.widgets.bars import Bar, Label
from studio_tui.ui.widgets.field import Field


class Prompt(Widget):
    def __init__(
        self,
        question: str,
        value: str,
        changed: Callable[[str], None] | None,
        done: Callable[[str | None], bool],
    ) -> None:
        """`done` gets the text, or None if the user gave up. It says whether the prompt may close."""
        label, self.field = Bar(), Field("Enter accepts, Esc cancels", value)
        label.set_labels([Label(Text(f"{question}:", f"bold {ACCENT}"))])
        label.styles.width = len(question) + 2
        super().__init__(label, self.field)
        self._changed = changed
        self._done: Callable[[str | None], bool] | None = done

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
        if self.app.app_focus:
            self._finish(self.field.value)

    def _finish(self, text: str | None) -> None:
        done, self._done = self._done, None
        if done and not done(text):
            self._done = done
