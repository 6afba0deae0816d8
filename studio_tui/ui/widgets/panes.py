"""The frames that a screen is laid out in."""

from rich.text import Text
from textual.containers import Vertical
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from studio_tui.render.text import line


class ScreenColumn(Vertical):
    """One of the things side by side on a screen. The last one on show takes the room that is left."""

    def __init__(self, *children: Widget, width: int = 48, share: float = 0, id: str | None = None) -> None:
        """The column needs `width` cells, and on a wide screen grows to `share` of it."""
        super().__init__(*children, id=id)
        self.least_width = width
        self.share = share


class PaneStack(ScreenColumn):
    """Panes above one another."""


class Pane(ScreenColumn):
    """Widgets in a frame with a title."""

    def __init__(
        self, heading: str, *children: Widget, width: int = 48, share: float = 0, id: str | None = None
    ) -> None:
        super().__init__(*children, width=width, share=share, id=id)
        self.heading = heading
        self._title = Text()
        self.set_title(heading)

    @property
    def summary(self) -> Text:
        """What stands for the pane while there is no room for it."""
        return line(self.heading)

    def render_lines(self, crop: Region) -> list[Strip]:
        """The widgets cover the inside, so the lines between the top and the bottom are all alike."""
        draw, bottom = super().render_lines, self.region.height - 1
        like = [y if y in (0, bottom) else 1 for y in crop.line_range]
        drawn = {y: draw(Region(crop.x, y, crop.width, 1))[0] for y in {*like}}
        return [drawn[y] for y in like]

    def set_title(self, title: str | Text) -> None:
        """A title is never parsed as markup."""
        text = line(title) if isinstance(title, str) else title
        if text != self._title:  # a new title repaints all that is in the pane
            self._title = self.border_title = text
