"""Keys typed ahead of the screen do what they would have done at a slower pace.

Over SSH, keys come in bursts. Textual would route them all before the first has moved the focus or loaded
anything: the text after `/` would be lost, and `j e` would look for faults in the conversation just left.
"""

import asyncio
from time import monotonic
from typing import Any

from textual import events
from textual.app import App

from studio_tui.ui.widgets.scroller import Scroller

BURST = 0.02
"""Keys closer than this were typed ahead: a held key repeats more slowly."""
PATIENCE = 0.5
CATCH_UP_TURNS = 50

_MOVES = {"j", "k", "down", "up", "pagedown", "pageup"}
_NEVER_WAIT = {"ctrl+c", "q", "escape", "slash"}
_BACKGROUND = {"follow", "marks", "survey", "ahead", "warm up"}


class Typeahead:
    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self._last = events.Key("", None)

    async def before(self, key: events.Key) -> None:
        """Wait a moment for what the key before it set loading, or for a list to have rows to move in."""
        last, self._last = self._last, key
        if key.key in _NEVER_WAIT or not isinstance(self._app.focused, Scroller):
            return
        in_burst = key.time - last.time < BURST and not {key.key, last.key} <= _MOVES
        needs_rows = key.key in _MOVES or key.key in ("g", "G", "enter")
        give_up_at = monotonic() + PATIENCE if in_burst else key.time + PATIENCE
        while monotonic() < give_up_at and self._is_loading():
            focused = self._app.focused
            if not (in_burst or (needs_rows and isinstance(focused, Scroller) and focused.is_blank)):
                return
            await asyncio.sleep(0.002)

    async def after(self) -> None:
        """Let the focused widget and those around it handle what the key sent them."""
        app = self._app
        for _ in range(CATCH_UP_TURNS):
            await asyncio.sleep(0)
            around = (app.focused or app.screen).ancestors_with_self if app.screen_stack else ()
            if not any(node.message_queue_size for node in around if node is not app):
                break

    def is_quiet(self, seconds: float) -> bool:
        """No key has come for so long, and none is still being answered."""
        return monotonic() - self._last.time > seconds and not self._is_loading()

    def _is_loading(self) -> bool:
        return any(one.group not in _BACKGROUND and not one.is_finished for one in self._app.workers)
