"""A list in a pane of its own, whose title gives its length and its filter."""

from typing import Generic, TypeVar

from rich.text import Text

from studio_tui.render.text import WARNING, line, number
from studio_tui.ui.widgets.panes import Pane
from studio_tui.ui.widgets.rows import Rows

T = TypeVar("T")


class Rail(Pane, Generic[T]):
    def __init__(self, heading: str, rows: Rows[T], width: int = 0, share: float = 0) -> None:
        """In a `Stack`, it needs no width of its own."""
        super().__init__(heading, rows, width=width, share=share)
        self.heading = heading
        self.rows = rows
        self.filter = ""

    def show_total(self, total: int) -> None:
        filtered = line(f"/{self.filter}", WARNING) if self.filter else None
        self.set_title(Text(" ").join(filter(None, (line(f"{self.heading} {number(total)}"), filtered))))
