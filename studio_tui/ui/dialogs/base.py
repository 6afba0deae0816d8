"""The base of every dialog."""

from typing import TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen
from textual.widget import Widget

from studio_tui.ui.base_app import BaseApp
from studio_tui.ui.widgets.panes import Pane

Result = TypeVar("Result")


class Dialog(ModalScreen[Result | None]):
    """A pane over the screen. Open it with `app.push_screen(dialog, callback)`; Esc answers None."""

    app: BaseApp

    BINDINGS = [Binding("escape", "close", "close")]

    def __init__(self, title: str, *children: Widget, height: int) -> None:
        """The first child that can take the focus has it."""
        super().__init__()
        self.pane = Pane(title, *children)
        self.pane.styles.height = height
        self.pane.add_class("-active")

    def compose(self) -> ComposeResult:
        yield self.pane

    def on_text_field_left(self) -> None:
        self.action_close()

    def action_close(self) -> None:
        if self.is_current:
            self.dismiss(None)
