"""What screens and dialogs can ask of the app. It knows none of them, so that they can all import it."""

import os
from dataclasses import dataclass
from typing import Any

from textual.message import Message

from stores import StoreError
from studio_tui.core.workspace import Workspace
from studio_tui.ui.private_textual import MaskedCrashApp, TerminalDriver
from studio_tui.ui.typeahead import TypeaheadApp


@dataclass
class Notice(Message, bubble=False):
    """Something for a screen to say in its key bar."""

    content: str | StoreError


class BaseApp(TypeaheadApp, MaskedCrashApp, inherit_bindings=False):
    def __init__(self, workspace: Workspace, following: bool, place: dict[str, Any]) -> None:
        # Under NO_COLOR, Textual would otherwise turn the terminal's colours into black on black.
        super().__init__(TerminalDriver, ansi_color=True if "NO_COLOR" in os.environ else None)
        self.workspace = workspace
        self.following = following
        self.read_number = 0
        """How often the sources have been read again. A screen that shows an earlier read is out of date."""
        self.read_by_hand = False
        """Whether the last read was asked for with `r`, and did not come from following."""
        self.place_to_visit = place
        """What the next screen to be shown passes to its `visit`."""
        self.came_from: list[str] = []
        """The screens that Esc goes back to, the nearest last."""

    def go(self, name: str, **place: Any) -> None:
        """Show another screen at a place: its `visit(**place)` runs instead of `reload`. Esc comes back."""
        self.came_from.append(self.current_mode)
        self.place_to_visit = place
        self.switch_mode(name)

    def go_back(self) -> bool:
        """Return to the screen that `go` came from, if there is one."""
        if not self.came_from:
            return False
        self.switch_mode(self.came_from.pop())
        return True

    def notice(self, content: str | StoreError) -> None:
        """Say this on the screen that is on show, under any dialog."""
        if self.screen_stack:  # else it is quitting, and has closed the stores under a read
            self.screen_stack[0].post_message(Notice(content))
