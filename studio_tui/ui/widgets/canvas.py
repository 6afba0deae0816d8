"""The base of every widget here: it repaints only the lines that changed, because this runs over SSH."""

from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.text import Text
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

if TYPE_CHECKING:
    from studio_tui.ui.app import StudioApp


class Canvas(Widget):
    app: "StudioApp"

    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.auto_links = False
        self._lines: list[Strip] = []
        self._painted_for: Size | None = None

    def paint(self, width: int, height: int) -> list[Strip]:
        """The lines on show, from the top."""
        raise NotImplementedError

    def redraw(self) -> None:
        """Call this when the state has changed."""
        if not self.is_attached:
            return
        before, width = self._lines, self.size.width
        self._repaint()
        changed = [y for y, line in enumerate(self._lines) if y >= len(before) or line != before[y]]
        if changed:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def strip(self, text: Text) -> Strip:
        console = self.app.console
        return Strip(Segment.apply_style(text.render(console), console.get_style(text.style)))

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._painted_for = None

    def render_lines(self, crop: Region) -> list[Strip]:
        """A canvas has no border or padding, so its lines need not pass through Textual's style cache."""
        if self._painted_for != self.size:
            self._repaint()
        self._dirty_regions.clear()
        return [self.render_line(y).crop(crop.x, crop.right) for y in crop.line_range]

    def render_line(self, y: int) -> Strip:
        return self._lines[y] if y < len(self._lines) else Strip.blank(self.size.width, self.rich_style)

    def _repaint(self) -> None:
        width, height = self._painted_for = self.size
        lines = self.paint(width, height)[:height] if width and height else []
        self._lines = finished(self, lines + [Strip([])] * (height - len(lines)), width)


def finished(widget: Widget, lines: list[Strip], width: int) -> list[Strip]:
    """Lines as they go to the terminal: of this width, and in the widget's and the theme's colours."""
    style, background = widget.rich_style, widget.background_colors[1]
    rows = [
        Segment.adjust_line_length(list(Segment.apply_style(line, style)), width, style) for line in lines
    ]
    for colours in widget.get_line_filters():
        rows = [colours.apply(row, background) for row in rows]
    # Every run of one style costs some 40 bytes, so neighbours of the same style are joined.
    return [Strip(Segment.simplify(row), width) for row in rows]
