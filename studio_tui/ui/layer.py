"""The base of screens and dialogs. It spares Textual the work that would take several frames."""

from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from textual import events
from textual.geometry import Size
from textual.screen import Screen
from textual.timer import Timer

if TYPE_CHECKING:
    from studio_tui.ui.app import StudioApp

Result = TypeVar("Result")

PAINT_SECONDS = 0.001


class Layer(Screen[Result]):
    app: "StudioApp"

    def __init__(self) -> None:
        super().__init__()
        self._css_update_count = self.app._css_update_count  # else all styles are parsed again

    @property
    def is_filling(self) -> bool:
        """What it is about to show is still being read."""
        return False

    @cached_property
    def _update_timer(self) -> Timer:
        """At Textual's 60 a second, what follows from a key could wait a whole frame for its paint."""
        return self.set_interval(PAINT_SECONDS, self._on_timer_update, name="screen_update", pause=True)

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        event.refresh_styles = False  # only a new theme changes them, and Textual sees to that

    def _screen_resized(self, size: Size) -> None:
        if size != self._compositor.size:  # it is also told of its own first layout
            super()._screen_resized(size)

    def _compositor_refresh(self) -> None:
        if not self.app.painter.is_holding:  # Textual would render it, and throw it away
            super()._compositor_refresh()
