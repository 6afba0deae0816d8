"""Studio's pipelines and their runs: stages, input, output and logs."""

from collections.abc import Iterable, Sequence

from rich.text import Text

from stores.formats.studio.records import StudioRecords
from stores.models.studio import PipelineRun
from studio_tui.core.studio.listing import Listing
from studio_tui.core.studio.pipelines import OpenRun, all_pipelines, open_run, run_listing
from studio_tui.render.pieces import Line, Piece, section
from studio_tui.render.studio import pipelines
from studio_tui.render.studio.logs import log_row, logs_title
from studio_tui.render.text import MUTED, joined, line
from studio_tui.ui.screens.studio.base import LEVEL_KEY, RecordsScreen
from studio_tui.ui.widgets.choices import Choice, ChoiceRail
from studio_tui.ui.widgets.document import ItemsDocument
from studio_tui.ui.widgets.panes import PaneStack, ScreenColumn
from studio_tui.ui.widgets.viewer import START


class PipelinesScreen(RecordsScreen[PipelineRun]):
    NOUN = "Run"
    HAS_FILTER = False
    BINDINGS = [LEVEL_KEY]

    def __init__(self) -> None:
        super().__init__()
        self.pipelines = ChoiceRail("Pipelines")
        self.pipelines.rows.empty = "None."
        self._open: OpenRun | None = None

    def columns(self) -> Iterable[ScreenColumn]:
        return PaneStack(self.pipelines, self.rail, width=30, share=0.26), self.pane

    def draw_row(self, item: PipelineRun, width: int) -> Sequence[Text]:
        return pipelines.run_rows(item, self.workspace.clock(), width)

    def id_of(self, item: PipelineRun) -> str:
        return item.id

    async def load_choices(self, reset: bool) -> None:
        found = await all_pipelines(self.studios)
        self.pipelines.offer([Choice(one.id, line(one.id), one.run_count) for one in found], reset)

    def listing(self) -> Listing[PipelineRun]:
        self.rail.rows.empty = "No runs yet. Run a pipeline in Studio, then press r."
        return run_listing(self.studios, self.pipelines.chosen or "")

    async def open_record(self, studio: StudioRecords, item: PipelineRun, again: bool) -> None:
        self._open = await open_run(studio, item.text("pipelineId"), item.id)
        self.pane.set_title(joined(line(item.text("pipelineId")), item.id, style="not bold"))
        await self._show(again)

    async def show_level(self) -> None:
        if self.rail.rows.current:
            await self._show(keep=True)

    async def _show(self, keep: bool) -> None:
        if self._open is None:
            return
        logs = [log for log in self._open.logs if log.reaches(self.level)]
        head = pipelines.run_items(self._open, self.workspace.clock())
        title = section(logs_title(self.level))
        head.append(title if logs else [*title, Line(Text("None.", MUTED))])

        def item(index: int) -> list[Piece]:
            return head[index] if index < len(head) else [log_row(logs[index - len(head)])]

        await self.viewer.show(
            ItemsDocument(len(head) + len(logs), item), self.viewer.cursor if keep else START, keep
        )
