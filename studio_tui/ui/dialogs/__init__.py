"""Panes that open over a screen."""

from functools import lru_cache
from typing import TypeVar

from rich.segment import Segment
from rich.style import Style
from textual.binding import Binding
from textual.color import Color
from textual.geometry import Region
from textual.renderables.background_screen import BackgroundScreen
from textual.screen import ModalScreen
from textual.strip import Strip

from studio_tui.ui.layer import Layer
from studio_tui.ui.widgets.panes import Pane

Result = TypeVar("Result")


class Dialog(Layer[Result | None], ModalScreen[Result | None]):
    """Compose one `Pane`, and give it a height. Esc dismisses it with None."""

    BINDINGS = [Binding("escape", "close", "close")]

    def on_mount(self) -> None:
        self.query_one(Pane).set_active(True)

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
