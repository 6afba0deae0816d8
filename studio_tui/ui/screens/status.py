"""A snapshot of the wiring and the counts."""

from collections.abc import Iterable

from studio_tui.core.views.status import read_status
from studio_tui.render.status import raw_summary, status_items
from studio_tui.ui.base_screen import BaseScreen
from studio_tui.ui.widgets.panes import Pane, ScreenColumn
from studio_tui.ui.widgets.viewer import Viewer


class StatusScreen(BaseScreen):
    FOLLOWS = False

    def __init__(self) -> None:
        super().__init__()
        self.viewer = Viewer(id="status")

    def columns(self) -> Iterable[ScreenColumn]:
        yield Pane("Status", self.viewer)

    async def reload(self) -> None:
        status = await read_status(self.workspace)
        self.viewer.set_pieces(*status_items(status), raw_summary(status), keep=True)
