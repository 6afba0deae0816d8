"""A line to type in."""

from textual.binding import Binding
from textual.message import Message
from textual.widgets import Input

from studio_tui.render.text import visible


class TextField(Input):
    BINDINGS = [
        Binding("enter", "submit", "accept", tooltip="Accept what is typed"),
        Binding("escape", "leave", "cancel", tooltip="Stop typing"),
    ]

    class Left(Message):
        """Esc was pressed."""

    def __init__(self, placeholder: str = "", id: str | None = None) -> None:
        super().__init__("", placeholder, select_on_focus=False, compact=True, id=id)
        self.cursor_blink = False

    def reset(self, value: str = "") -> None:
        """Unlike typing, this posts no `Changed`."""
        with self.prevent(self.Changed):
            self.value = value
        self.cursor_position = len(self.value)

    def validate_value(self, value: str) -> str:
        return visible(value)  # a paste can hold anything

    def action_leave(self) -> None:
        self.post_message(self.Left())
