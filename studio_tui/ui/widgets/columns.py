"""A screen's panes side by side: as many as fit around the active one, and a line that names the others."""

from collections.abc import Sequence
from functools import cached_property

from rich.text import Text
from textual.containers import Horizontal
from textual.widget import Widget

from studio_tui.render.text import ACCENT, joined
from studio_tui.ui.widgets.bar import Bar, BarItem
from studio_tui.ui.widgets.panes import Pane, PaneStack, ScreenColumn

ROOMY_WIDTH = 100
"""On a narrower screen, the last column has the screen to itself while it has the focus."""
ROOMY_HEIGHT = 12
"""On a lower screen, a stack shows only the pane that has the focus."""


class Columns(Horizontal):
    def __init__(self, *columns: ScreenColumn) -> None:
        super().__init__(*columns)
        self.active: Widget | None = None
        self.zoomed = False
        self.hidden_bar = Bar()
        """The line that names the columns that are out of sight, and what is selected in them."""
        self._columns = columns
        self._shown: Sequence[ScreenColumn] = columns

    @cached_property
    def focusable_widgets(self) -> list[Widget]:
        return [widget for widget in self.walk_children(Widget) if widget.can_focus]

    def activate(self, widget: Widget) -> None:
        self.active = widget
        for pane in self.walk_children(Pane):
            if pane.has_class("-active") != (pane in widget.ancestors):
                pane.set_class(pane in widget.ancestors, "-active", update=False)
                self.app.stylesheet.apply(pane)  # only its frame changes, so its content keeps its styles
        self.fit()

    def fit(self) -> None:
        """Show the columns that fit now, and share the width among them."""
        if self.active is None:
            return
        (width, height), around_active = self.app.size, self.active.ancestors
        self._shown = shown = self._fitting(next(one for one in self._columns if one in around_active), width)
        spare = width - sum(column.least_width for column in shown)
        for column in self._columns:
            column.display = column in shown
            growth = max(0, min(int(column.share * width) - column.least_width, spare // len(shown)))
            column.styles.width = "1fr" if column is shown[-1] else column.least_width + growth
            for pane in column.children if isinstance(column, PaneStack) else ():
                pane.display = pane in around_active or not (self.zoomed or height < ROOMY_HEIGHT)
        self._name_hidden_columns()

    def on_scroller_filled(self) -> None:
        self._name_hidden_columns()

    def _fitting(self, active: ScreenColumn, width: int) -> list[ScreenColumn]:
        """The active column and its neighbours, of which those to the right are taken first."""
        columns, at, shown = self._columns, self._columns.index(active), [active]
        if self.zoomed or (width < ROOMY_WIDTH and active is columns[-1]):
            return shown
        for side in (columns[at + 1 :], columns[:at][::-1]):
            for column in side:
                if sum(one.least_width for one in (*shown, column)) > width:
                    break
                shown.append(column)
        return sorted(shown, key=columns.index)

    def _name_hidden_columns(self) -> None:
        columns = self._columns
        left = _summary(columns[: columns.index(self._shown[0])])
        right = _summary(columns[columns.index(self._shown[-1]) + 1 :])
        self.hidden_bar.display = bool(left or right) and not self.zoomed
        self.hidden_bar.set_items(
            [BarItem(Text.assemble(("◂ h ", ACCENT), left), "shift+tab")] if left else [],
            [BarItem(Text.assemble(right, (" l ▸", ACCENT)), "tab")] if right else [],
        )


def _summary(columns: Sequence[ScreenColumn]) -> Text:
    return joined(*(pane.summary for one in columns for pane in one.walk_children(Pane, with_self=True)))
