"""Studio's sessions by agent, with their runs, transcripts and logs."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich.text import Text
from textual.binding import Binding
from textual.widget import Widget

from stores.formats.studio.records import StudioRecords
from stores.models.memory import Conversation, Filter
from studio_tui.core.project.sources import STUDIO_REF, Source
from studio_tui.core.studio.listing import Listing, session_of
from studio_tui.core.studio.sessions import (
    Session,
    agent_of,
    open_session,
    session_counts,
    session_listing,
    session_logs,
    traces_of_runs,
)
from studio_tui.render.records import table_heading
from studio_tui.render.studio import sessions
from studio_tui.render.studio.logs import LOG_COLUMNS, log_pieces, logs_title
from studio_tui.render.text import count, joined, line
from studio_tui.ui.jobs import start_job
from studio_tui.ui.screens.studio.base import LEVEL_KEY, RecordsScreen, agent_choices
from studio_tui.ui.widgets.choices import ChoiceRail
from studio_tui.ui.widgets.document import ItemsDocument
from studio_tui.ui.widgets.panes import PaneStack, ScreenColumn
from studio_tui.ui.widgets.tab_bar import TabBar, tab_bindings
from studio_tui.ui.widgets.viewer import END, START
from studio_tui.ui.widgets.wrapped_document import LineAddress

TABS = ("Transcript", "Runs", "Logs", "Info")
BY_RUN = TABS[:2]
"""The tabs that have an item for each run."""


class SessionsScreen(RecordsScreen[Conversation]):
    NOUN = "Session"
    BINDINGS = [
        Binding("o", "conversation", "conversation", tooltip="Open its conversation on the Memory screen"),
        Binding("O", "trace", "trace", tooltip="Open the trace of the run under the cursor"),
        LEVEL_KEY,
        Binding("e", "next_fault(1)", tooltip="Next failed or cancelled run", show=False),
        Binding("E", "next_fault(-1)", tooltip="Previous failed or cancelled run", show=False),
        *tab_bindings(TABS),
    ]

    def __init__(self) -> None:
        self._tabs = TabBar()
        super().__init__()
        self.agents = ChoiceRail("Agents")
        self.tab = TABS[0]
        self._open: tuple[StudioRecords, Session] | None = None
        self._show_tabs()

    def columns(self) -> Iterable[ScreenColumn]:
        return PaneStack(self.agents, self.rail, width=30, share=0.28), self.pane

    def above_viewer(self) -> Iterable[Widget]:
        return [self._tabs]

    def draw_row(self, item: Conversation, width: int) -> Sequence[Text]:
        return sessions.session_rows(item, self.workspace.clock(), width)

    def id_of(self, item: Conversation) -> str:
        return item.ref

    def subject(self) -> tuple[Source, Conversation] | None:
        if (current := self.rail.rows.current) is None:
            return None
        studio, head = current
        return Source(STUDIO_REF, "studio", "Studio sessions", head.agent_ids, None, studio.reader), head

    async def load_choices(self, reset: bool) -> None:
        self.agents.offer(agent_choices(await session_counts(self.studios), counted=True), reset)

    def listing(self) -> Listing[Conversation]:
        text = self.rail.filter
        self.rail.rows.empty = (
            f"No title, user or id holds “{text}”. Esc clears this."
            if text
            else "No sessions yet. Chat in Studio's Playground, then press r."
        )
        return session_listing(self.studios, Filter(agent=self.agents.chosen, text=text))

    async def open_record(self, studio: StudioRecords, item: Conversation, again: bool) -> None:
        session = await open_session(studio, item.ref)
        self._open = studio, session
        name = line(sessions.session_name(session.head))
        name.truncate(48, overflow="ellipsis")
        about = agent_of(session.head), count(len(session.runs), "run")
        self.pane.set_title(joined(name, *about, style="not bold"))
        sticks = self.tab != "Info" and self.viewer.at_end and self.viewer.cursor != START
        if again:
            await self._show(END if sticks else self.viewer.cursor, keep=True)
        else:
            await self._show(END if self.tab == "Transcript" else START)

    async def visit(self, *_: Any, session_id: str = "", trace_id: str | None = None, **__: Any) -> None:
        """Open a session, at the run that left this trace."""
        await self.read_choices(reset=True)
        found = await session_of(self.studios, session_id)
        if found is None:
            self.go_back_because(f"Studio has no session for {session_id}.")
        await self.load_list(found)
        if found and trace_id and self._open:
            studio, session = self._open
            traces = traces_of_runs(session.runs, await studio.trace_stamps(session.head.ref))
            runs = (index for index, run in enumerate(session.runs) if traces.get(run.id) == trace_id)
            await self._switch("Transcript", next(runs, None))
            self.activate(self.viewer)

    async def show_level(self) -> None:
        await self._switch("Logs", None)

    @property
    def _run(self) -> int | None:
        """The index of the run that the cursor is in."""
        return self.viewer.item if self.tab in BY_RUN and self._open and self._open[1].runs else None

    async def _switch(self, tab: str, run: int | None) -> None:
        self.tab = tab
        self._show_tabs()
        if not self.pane.display:
            self.activate(self.viewer)
        await self._show(LineAddress(run) if run is not None and tab in BY_RUN else START)

    async def _show(self, at: LineAddress, keep: bool = False) -> None:
        if self._open is None or self.rail.rows.current is None:
            return
        (studio, session), now = self._open, self.workspace.clock()
        tab, runs = self.tab, session.runs
        stored = await session_logs(studio, session.head.ref) if tab == "Logs" else []
        if tab != self.tab or session is not self._open[1]:
            return  # something newer is on its way
        logs = [log for log in stored if log.reaches(self.level)]
        documents = {
            "Transcript": ItemsDocument(len(runs), lambda index: sessions.run_pieces(session, index, now)),
            "Runs": ItemsDocument(
                len(runs),
                lambda index: [sessions.run_row(runs[index], index + 1, now)],
                lambda width: [table_heading(sessions.RUN_COLUMNS, width)],
            ),
            "Logs": ItemsDocument(
                len(logs),
                lambda index: log_pieces(logs, index),
                lambda width: [table_heading(LOG_COLUMNS, width)],
            ),
            "Info": ItemsDocument(1, lambda _: sessions.session_facts(session, studio.db.label)),
        }
        self.viewer.empty = (
            "No runs are stored. o opens the session's messages."
            if self.tab != "Logs"
            else f"No logs of level {self.level} or above. L changes the level."
            if stored
            else "No logs are stored."
        )
        await self.viewer.show(documents[self.tab], at, keep)

    def _show_tabs(self) -> None:
        logs = logs_title(self.level)
        self._tabs.show((logs if title == "Logs" else title for title in TABS), TABS.index(self.tab))

    def action_tab(self, title: str) -> None:
        start_job(self, "tab", self._switch, title, self._run)

    def action_next_fault(self, step: int) -> None:
        async def go() -> None:
            runs = self._open[1].runs if self._open else []
            faults = [
                index for index, run in enumerate(runs) if run.status in ("error", "cancelled") or run.invalid
            ]
            if not faults:
                self.notice("No failed or cancelled runs in this session.")
                return
            if self.tab != "Transcript":
                await self._switch("Transcript", self._run)
            await self.viewer.next_mark(faults, step)
            self.activate(self.viewer)

        start_job(self, "tab", go)

    def action_conversation(self) -> None:
        if current := self.chosen():
            self.go_to_conversation(current[0], current[1].ref)

    def action_trace(self) -> None:
        async def go(studio: StudioRecords, head: Conversation) -> None:
            trace_id = None
            if self.active is self.viewer and self._open and (index := self._run) is not None:
                runs = self._open[1].runs
                trace_id = traces_of_runs(runs, await studio.trace_stamps(head.ref)).get(runs[index].id)
                if trace_id is None:
                    self.notice(f"Run {index + 1} left no trace.")
                    return
            self.app.go("traces", session_id=head.ref, trace_id=trace_id)

        if current := self.chosen():
            start_job(self, "go", go, *current)
