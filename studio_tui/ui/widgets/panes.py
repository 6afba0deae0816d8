"""The frames that a screen is laid out in."""

from rich.box import HEAVY, ROUNDED
from rich.style import Style
from rich.text import Text
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from studio_tui.render.text import line
from studio_tui.ui.widgets.canvas import finished

ROOMY = 100
"""On a narrower screen, the last pane has the screen to itself while it has the focus."""
LOW = 12
"""On a lower screen, a stack shows only the pane that has the focus."""


class Column(Widget):
    """One of the things side by side on a screen. The last one on show takes the room that is left."""

    def __init__(self, *children: Widget, width: int = 48, share: float = 0, id: str | None = None) -> None:
        """It needs `width` cells, and on a wide screen grows to `share` of it."""
        super().__init__(*children, id=id)
        self.least_width = width
        self.share = share


class Stack(Column):
    """Panes above one another."""

    BLANK = True


class Columns(Widget):
    """Side by side, as many as fit."""

    BLANK = True

    def __init__(self, *columns: Column) -> None:
        super().__init__(*columns)
        self._columns = columns

    def show_around(self, pane: "Pane", size: Size, zoomed: bool) -> None:
        """This pane's column and its neighbours, those to the right first."""
        columns, width = self._columns, size.width
        at = next(index for index, column in enumerate(columns) if column in (pane, pane.parent))
        shown = [columns[at]]
        alone = zoomed or (width < ROOMY and at == len(columns) - 1 > 0)
        for side in () if alone else (columns[at + 1 :], columns[:at][::-1]):
            for column in side:
                if column.least_width + sum(one.least_width for one in shown) > width:
                    break
                shown.append(column)
        last = max(shown, key=columns.index)
        spare = width - sum(column.least_width for column in shown)
        for column in columns:
            column.display = column in shown
            growth = max(0, min(int(column.share * width) - column.least_width, spare // len(shown)))
            column.styles.width = "1fr" if column is last else column.least_width + growth
            for stacked in column.children if isinstance(column, Stack) else ():
                stacked.display = stacked is pane or not (zoomed or size.height < LOW)


class Pane(Column):
    """Draws its own frame. With a CSS border, each new title or focus would repaint all that is inside."""

    COMPONENT_CLASSES = {"pane--frame", "pane--active"}

    def __init__(
        self, title: str, *children: Widget, width: int = 48, share: float = 0, id: str | None = None
    ) -> None:
        super().__init__(*children, width=width, share=share, id=id)
        self._title = line(title)
        self._is_active = False
        self._drawn: tuple[object, list[Strip]] = None, []

    def set_title(self, title: str | Text) -> None:
        """Never parsed as markup."""
        text = line(title) if isinstance(title, str) else title
        if text != self._title:
            self._title = text
            self.refresh(self._edges[0])

    def set_active(self, is_active: bool) -> None:
        if is_active != self._is_active:
            self._is_active = is_active
            self.refresh(*self._edges)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._drawn = None, []

    def render_lines(self, crop: Region) -> list[Strip]:
        state = self.outer_size.width, self._title, self._is_active
        if state != self._drawn[0]:
            self._drawn = state, self._frame_lines()
        top, middle, bottom = (one.crop(crop.x, crop.right) for one in self._drawn[1])
        last = self.outer_size.height - 1
        return [top if y == 0 else bottom if y == last else middle for y in crop.line_range]

    @property
    def _edges(self) -> list[Region]:
        """Top first. They lie in the padding, and regions count from inside it."""
        width, height = self.outer_size
        across, down = Region(-1, -1, width, 1), Region(-1, -1, 1, height)
        return [across, across.translate((0, height - 1)), down, down.translate((width - 1, 0))]

    def _frame_lines(self) -> list[Strip]:
        """Without colour, the active frame is a heavy one."""
        box = HEAVY if self._is_active and self.app.native_ansi_color else ROUNDED
        frame = self.get_component_rich_style("pane--active" if self._is_active else "pane--frame")
        inside = max(0, self.outer_size.width - 2)
        title = self._title.copy()
        title.truncate(max(1, inside - 4), overflow="ellipsis")
        title.stylize_before(frame + Style(bold=True) if self._is_active else "")
        rest = box.top * (inside - title.cell_len - 3) + box.top_right
        texts = (
            Text.assemble((box.top_left + box.top, frame), " ", title, " ", (rest, frame)),
            Text.assemble((box.mid_left, frame), " " * inside, (box.mid_right, frame)),
            Text.assemble((box.get_bottom([inside]), frame)),
        )
        return finished(self, [Strip(text.render(self.app.console)) for text in texts], self.outer_size.width)
