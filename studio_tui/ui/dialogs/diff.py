"""Two conversations against each other."""

from collections.abc import Callable, Sequence
from functools import partial

from rich.text import Text
from textual.binding import Binding
from textual.widget import Widget

from studio_tui.core.views.diff import DiffSide, read_diff
from studio_tui.render.diff import Item, answer_heading, diff_items, verdict
from studio_tui.render.wrapping import wrap
from studio_tui.ui.dialogs.base import Dialog
from studio_tui.ui.jobs import start_job
from studio_tui.ui.widgets.bar import Bar, BarItem, key_item
from studio_tui.ui.widgets.document import ItemsDocument
from studio_tui.ui.widgets.viewer import Viewer

AS_HIGH_AS_FITS = 1000


class DifferencesDialog(Dialog[None]):
    """The view that a comparison and a repair share. A subclass says what to `read`."""

    BINDINGS = [Binding("e", "difference(1)"), Binding("E", "difference(-1)"), Binding("q", "close")]

    def __init__(self, title: str, *below: Widget) -> None:
        self.viewer, self.keys = Viewer(), Bar()
        self._differences: list[int] = []
        super().__init__(title, self.viewer, *below, self.keys, height=AS_HIGH_AS_FITS)

    async def read(self) -> None:
        raise NotImplementedError

    def on_mount(self) -> None:
        self.show_keys()
        start_job(self, "read", self.read, background=True, failed=self.viewer.say)

    async def show(self, items: Sequence[Item], header: Callable[[int], Sequence[Text]]) -> None:
        self._differences = [index for index, item in enumerate(items) if item.is_difference]
        await self.viewer.show(ItemsDocument(len(items), lambda index: items[index].pieces(), header))

    def show_keys(self, *own: BarItem) -> None:
        stepping = [key_item("e E", "differences", "e")] if self._differences else []
        self.keys.set_items(
            [*own, key_item("Esc", "close", "escape"), *stepping, key_item("j k", "move", "j")]
        )

    def action_difference(self, step: int) -> None:
        if self._differences:
            start_job(self.viewer, "jump", self.viewer.next_mark, self._differences, step)


class DiffDialog(DifferencesDialog):
    def __init__(self, a: DiffSide, b: DiffSide) -> None:
        self._sides = a, b
        super().__init__("Diff")

    async def read(self) -> None:
        answer = await read_diff(*self._sides)
        said, names = verdict(answer.diff), partial(answer_heading, answer)
        await self.show(diff_items(answer.diff), lambda width: [*wrap(said, width), Text(), *names(width)])
        self.show_keys()
