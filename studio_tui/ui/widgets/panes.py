"""The frames that a screen is laid out in."""

from rich.text import Text
from textual.widget import Widget

from studio_tui.render.text import line


class Column(Widget):
    """One of the things side by side on a screen. The last one on show takes the room that is left."""

    def __init__(self, *children: Widget, width: int = 48, share: float = 0, id: str | None = None) -> None:
        """It needs `width` cells, and on a wide screen grows to `share` of it."""
        super().__init__(*children, id=id)
        self.least_width = width
        self.share = share


class Stack(Column):
    """Panes above one another."""


class Pane(Column):
    def __init__(
        self, title: str, *children: Widget, width: int = 48, share: float = 0, id: str | None = None
    ) -> None:
        super().__init__(*children, width=width, share=share, id=id)
        self._title: Text | None = None
        self.set_title(title)

    def set_title(self, title: str | Text) -> None:
        """Never parsed as markup."""
        text = line(title) if isinstance(title, str) else title
        if text != self._title:
            self.border_title = self._title = text
