"""A list in a pane of its own, whose title gives its length and its filter."""

from collections.abc import Callable
from typing import Generic, TypeVar

from rich.text import Text

from studio_tui.render.text import MUTED, WARNING, line, number
from studio_tui.ui.widgets.lazy_list import LazyList
from studio_tui.ui.widgets.panes import Pane

T = TypeVar("T")

MAX_NAME_WIDTH = 24


class Rail(Pane, Generic[T]):
    def __init__(
        self,
        heading: str,
        rows: LazyList[T],
        width: int = 0,
        share: float = 0,
        name_of: Callable[[T], str] | None = None,
    ) -> None:
        """`name_of` names the selected row while the rail is out of sight. In a stack, it needs no width."""
        super().__init__(heading, rows, width=width, share=share)
        self.rows = rows
        self.filter = ""
        self._name_of = name_of

    @property
    def summary(self) -> Text:
        if self._name_of is None or self.rows.current is None:
            return super().summary
        name = line(self._name_of(self.rows.current))
        name.truncate(MAX_NAME_WIDTH, overflow="ellipsis")
        return Text.assemble((f"{self.heading}: ", MUTED), name)

    def show_total(self, total: int) -> None:
        title = line(f"{self.heading} {number(total)}")
        self.set_title(Text.assemble(title, " ", line(f"/{self.filter}", WARNING)) if self.filter else title)
