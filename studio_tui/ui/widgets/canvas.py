"""The base of every widget here: it repaints only the lines that changed, because this runs over SSH."""

from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.auto_links = False
        self._lines: list[Strip] = []
        self._painted_for: object = None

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
        return Strip(text.render(console)).apply_style(console.get_style(text.style)) if text else Strip([])

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._painted_for != (self.size, self.app.theme):
            self._repaint()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        return self._lines[y] if y < len(self._lines) else Strip.blank(self.size.width, self.rich_style)

    def _repaint(self) -> None:
        (width, height), style = self.size, self.rich_style
        self._painted_for = self.size, self.app.theme
        lines = self.paint(width, height) if width and height else []
        lines += [Strip([])] * (height - len(lines))
        self._lines = [line.adjust_cell_length(width, style).apply_style(style) for line in lines[:height]]
