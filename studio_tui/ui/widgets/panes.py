"""The frames that a screen is laid out in."""

from rich.text import Text
from textual.containers import Vertical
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

    def set_title(self, title: str | Text) -> None:
        """A title is never parsed as markup."""
        text = line(title) if isinstance(title, str) else title
        if text != self._title:  # a new title repaints all that is in the pane
            self._title = self.border_title = text
