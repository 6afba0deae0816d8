"""Studio's traces by agent and status, each as a waterfall of its observations."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich.text import Text
from textual.binding import Binding

from stores.formats.studio.records import StudioRecords
from stores.models.studio import Trace, TraceFilter
from studio_tui.core.studio.listing import Listing
from studio_tui.core.studio.sessions import session_counts
from studio_tui.core.studio.traces import ALL_TRACES, STATUSES, open_trace, trace_listing
from studio_tui.render.studio import traces
from studio_tui.render.studio.values import status_text
from studio_tui.render.text import line
from studio_tui.ui.jobs import start_job
from studio_tui.ui.screens.studio.base import RecordsScreen, agent_choices
from studio_tui.ui.widgets.choices import Choice, ChoiceRail
from studio_tui.ui.widgets.panes import PaneStack, ScreenColumn


class TracesScreen(RecordsScreen[Trace]):
    NOUN = "Trace"
    BINDINGS = [
        Binding("o", "session", "session", tooltip="Open its session, at its run"),
        Binding("O", "conversation", "conversation", tooltip="Open its conversation on the Memory screen"),
        Binding("e", "next_error(1)", tooltip="Next error in this trace", show=False),
        Binding("E", "next_error(-1)", tooltip="Previous error in this trace", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.agents, self.statuses = ChoiceRail("Agents"), ChoiceRail("Status")
        self._session_id: str | None = None
        self._errors: list[int] = []

    def columns(self) -> Iterable[ScreenColumn]:
        return PaneStack(self.agents, self.statuses, width=20, share=0.13), self.rail, self.pane

    def draw_row(self, item: Trace, width: int) -> Sequence[Text]:
        return traces.trace_rows(item, self.workspace.clock(), width)

    def id_of(self, item: Trace) -> str:
        return item.id

    async def load_choices(self, reset: bool) -> None:
        self.agents.offer(agent_choices(await session_counts(self.studios), counted=False), reset)
        statuses = [Choice(status, status_text(status)) for status in STATUSES]
        self.statuses.offer([Choice(None, Text("Any status")), *statuses], reset)
        self.statuses.styles.height = "1fr"

    def listing(self) -> Listing[Trace]:
        where = TraceFilter(self.agents.chosen, self.statuses.chosen, self._session_id, self.rail.filter)
        self.rail.heading = "Traces" if self._session_id is None else "Traces of one session"
        self.rail.rows.empty = (
            "No traces yet. Chat in Studio's Playground, then press r."
            if where == ALL_TRACES
            else "No trace matches the agent, the status and the filter."
        )
        return trace_listing(self.studios, where)

    async def open_record(self, studio: StudioRecords, item: Trace, again: bool) -> None:
        opened = await open_trace(studio, item.id)
        items = traces.trace_items(opened, self.workspace.clock())
        self._errors = [index for index, pieces in enumerate(items) if any(piece.mark for piece in pieces)]
        name = line(traces.trace_name(item))
        name.truncate(60, overflow="ellipsis")
        self.pane.set_title(name)
        self.viewer.set_pieces(*items, keep=again)

    async def visit(self, *_: Any, session_id: str = "", trace_id: str | None = None, **__: Any) -> None:
        """List a session's traces, and open this one or else the newest."""
        await self.read_choices(reset=True)
        page = await trace_listing(self.studios, TraceFilter(session_id=session_id)).page(limit=1)
        if not page.items:
            self.go_back_because(f"Studio has no traces for {session_id}.")
        self._session_id = session_id if page.items else None
        await self.load_list((page.items[0][0], trace_id) if page.items and trace_id else 0)

    def action_back(self) -> None:
        if self._session_id is not None and not (self.zoomed or self.rail.filter):
            self._session_id = None
            start_job(self, "reload", self.load_list, failed=self.reload_failed)
        super().action_back()

    def action_next_error(self, step: int) -> None:
        async def go() -> None:
            if self.rail.rows.current and await self.viewer.next_mark(self._errors, step):
                self.activate(self.viewer)
            else:
                self.notice("No errors in this trace.")

        start_job(self.viewer, "jump", go)

    def action_session(self) -> None:
        if current := self.chosen():
            self.app.go("sessions", session_id=current[1].text("sessionId"), trace_id=current[1].id)

    def action_conversation(self) -> None:
        if current := self.chosen():
            self.go_to_conversation(current[0], current[1].text("sessionId"))
