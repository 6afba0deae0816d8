"""A question in place of the key bar, as `/` asks in a pager."""

from collections.abc import Callable

from textual.containers import HorizontalGroup
from textual.widgets import Label

from stores import StoreError
from studio_tui.ui.widgets.key_bar import KeyBar
from studio_tui.ui.widgets.text_field import TextField


class Prompt(HorizontalGroup):
    def __init__(self, key_bar: KeyBar, closed: Callable[[], None]) -> None:
        """`closed` is to give the focus to another widget."""
        self._label, self._field = Label(markup=False), TextField("")
        super().__init__(self._label, self._field)
        self._key_bar, self._closed_callback = key_bar, closed

    def open(self, question: str, accepted: Callable[[str], None], value: str, live: bool, hint: str) -> None:
        """With `live`, `accepted` is called as the user types, and Esc calls it with `value` again.

        If `accepted` raises a StoreError, that is shown and the prompt stays open.
        """
        self._accepted, self._first_value, self._is_live = accepted, value, live
        self._label.update(f"{question}:")
        self._field.placeholder = hint or "Enter accepts, Esc cancels"
        self._field.reset(value)
        self.display, self._key_bar.display = True, False
        self.screen.set_focus(self._field, scroll_visible=False)

    def on_input_changed(self, event: TextField.Changed) -> None:
        event.stop()
        if self._is_live and self.display:
            self._accepted(event.value)

    def on_input_submitted(self, event: TextField.Submitted) -> None:
        event.stop()
        self._finish(event.value)

    def on_text_field_left(self, event: TextField.Left) -> None:
        event.stop()
        self._finish(self._first_value if self._is_live else None)

    def on_descendant_blur(self) -> None:
        if self.app.app_focus and self.screen.focused is not self._field:  # else it has been opened again
            self._finish(self._field.value)

    def _finish(self, text: str | None) -> None:
        if not self.display:
            return
        self._key_bar.display = True
        try:
            if text is not None:
                self._accepted(text)
        except StoreError as error:
            self._key_bar.set_notice(error)
            if self.screen.focused is self._field:
                return
        self.display = False
        if self.screen.focused in (self._field, None):
            self._closed_callback()
