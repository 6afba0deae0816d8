"""Panes that open over a screen."""

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Self, TypeVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.color import Color
from textual.geometry import Region
from textual.renderables.background_screen import BackgroundScreen
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widget import Widget

from studio_tui.ui.layer import Layer
from studio_tui.ui.widgets.panes import Pane

if TYPE_CHECKING:
    from studio_tui.ui.app import StudioApp

Result = TypeVar("Result")


class Dialog(Layer[Result | None], ModalScreen[Result | None]):
    """Mounting takes half a frame, so there is one of each kind, and it is filled anew each time it opens."""

    AUTO_FOCUS = ""
    BINDINGS = [Binding("escape", "close", "close")]

    def __init__(self, *children: Widget) -> None:
        """The first has the focus."""
        super().__init__()
        self._pane, self._first = Pane("", *children), children[0]

    @classmethod
    def of(cls, app: "StudioApp") -> Self:
        if not app.is_screen_installed(cls.__name__):
            app.install_screen(cls(), cls.__name__)
            app._get_screen(cls.__name__)  # mounts it
        return app.get_screen(cls.__name__, cls)

    def compose(self) -> ComposeResult:
        self._pane.set_active(True)
        yield self._pane

    def present(self, title: str, height: int, answered: Callable[[Result], None] | None = None) -> None:
        """Esc gives no answer."""
        self._pane.set_title(title)
        self._pane.styles.height = height
        self.app.push_screen(self, lambda result: answered(result) if answered and result else None)
        self.app.refresh_css()

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        self.set_focus(self._first, scroll_visible=False)

    def on_field_left(self) -> None:
        self.action_close()

    def action_close(self) -> None:
        if self.is_current:
            self.dismiss(None)

    def render_lines(self, crop: Region) -> list[Strip]:
        """The screen behind, dimmed. Textual would work out each segment's colours anew."""
        behind, tint = self.app.view._compositor.render_strips(self.size), self.styles.background
        lines = (behind[y] if y < len(behind) else Strip([]) for y in crop.line_range)
        dimmed = (Strip(Segment(one.text, _dimmed(one.style, tint)) for one in line) for line in lines)
        return [line.crop_extend(crop.x, crop.right, None) for line in dimmed]


@lru_cache(maxsize=1024)
def _dimmed(style: Style | None, tint: Color) -> Style | None:
    (segment,) = BackgroundScreen.process_segments([Segment("", style)], tint)
    return segment.style
