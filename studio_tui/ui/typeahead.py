"""Keys and clicks that come ahead of the screen do what they would have done at a slower pace.

Over SSH, they come in bursts. Textual would route them all before the first has moved the focus or loaded
anything: the text after `/` would be lost, and `j e` would look for faults in the conversation just left.
"""

import asyncio
from time import monotonic
from typing import TYPE_CHECKING

from textual import events

from studio_tui.ui.widgets.scroller import Scroller

if TYPE_CHECKING:
    from studio_tui.ui.app import StudioApp

BURST = 0.02
"""Keys closer than this were typed ahead: a held key repeats more slowly."""
PATIENCE = 0.5
DOUBLE_CLICK = 0.5
CATCH_UP_TURNS = 50

_MOVES = {"j", "k", "down", "up", "pagedown", "pageup"}
_BACKGROUND = {"follow", "marks", "survey", "ahead", "warm up"}


class Typeahead:
    def __init__(self, app: "StudioApp") -> None:
        self._app = app
        self._last, self._last_time = "", monotonic()
        self._click: events.MouseEvent | None = None
        self._is_stray = False

    async def before(self, event: events.Key | events.MouseDown) -> None:
        """Wait a moment for what the one before it set loading, or for a list to have rows to move in."""
        key, app = event.key if isinstance(event, events.Key) else "click", self._app
        in_burst = event.time - self._last_time < BURST and not {key, self._last} <= _MOVES
        # Enter closes a dialog once its work is done, and what follows is meant for the screen behind.
        ends_dialog = in_burst and self._last == "enter" and app.screen is not app.view
        self._last, self._last_time = key, event.time
        while key == "click" and app.painter.is_holding:  # it is meant for what is about to be shown
            await asyncio.sleep(0.001)
        may_wait = ends_dialog or (isinstance(app.focused, Scroller) and key not in ("q", "slash"))
        if key in ("ctrl+c", "escape") or not may_wait:
            return
        needs_rows = key in _MOVES or key in ("g", "G", "enter")
        give_up_at = monotonic() + PATIENCE if in_burst else event.time + PATIENCE
        while monotonic() < give_up_at and self._is_loading():
            if not (in_burst or (needs_rows and isinstance(app.focused, Scroller) and app.focused.is_blank)):
                return
            await asyncio.sleep(0.002)

    def note_action(self, click: events.Click) -> None:
        """This click did more than select, and may have put a question or another row under the pointer."""
        self._click = click

    def is_stray(self, event: events.MouseEvent) -> bool:
        """The rest of a double click whose first half has acted."""
        if isinstance(event, events.MouseDown):
            last = self._click
            is_near = last and event.screen_y == last.screen_y and abs(event.screen_x - last.screen_x) <= 1
            self._is_stray = bool(last and is_near and event.time - last.time < DOUBLE_CLICK)
        return self._is_stray

    async def after(self, everywhere: bool = False) -> None:
        """Let the focused widget and those around it handle what they were sent; after a click, all."""
        app = self._app
        for _ in range(CATCH_UP_TURNS):
            await asyncio.sleep(0)
            if not app.screen_stack:
                return
            screen = app.screen
            nodes = (
                screen.walk_children(with_self=True)
                if everywhere
                else (app.focused or screen).ancestors_with_self
            )
            if not any(node.message_queue_size for node in nodes if node is not app):
                return

    def is_quiet(self, seconds: float) -> bool:
        """No key has come for so long, and none is still being answered."""
        return monotonic() - self._last_time > seconds and not self._is_loading()

    def _is_loading(self) -> bool:
        return any(one.group not in _BACKGROUND and not one.is_finished for one in self._app.workers)
