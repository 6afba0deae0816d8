"""Panes that open over a screen."""

from typing import TYPE_CHECKING, TypeVar

from textual.binding import Binding
from textual.screen import ModalScreen

from studio_tui.ui.widgets.panes import Pane

if TYPE_CHECKING:
    from studio_tui.ui.app import StudioApp

Result = TypeVar("Result")


class Dialog(ModalScreen[Result | None]):
    """Compose one `Pane`, and give it a height. Esc dismisses it with None."""

    app: "StudioApp"

    BINDINGS = [Binding("escape", "close", "close")]

    def on_mount(self) -> None:
        self.query_one(Pane).set_active(True)

    def on_field_left(self) -> None:
        self.action_close()

    def action_close(self) -> None:
        if self.is_current:
            self.dismiss(None)
