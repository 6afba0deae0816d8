"""What the Sessions, Traces and Pipelines screens share: a list that filters narrow, and the open record."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from rich.text import Text
from textual.binding import Binding
from textual.widget import Widget

from stores import StoreError
from stores.formats.studio.records import StudioRecords
from stores.models.studio import LEVELS
from studio_tui.core.studio.listing import Listing, conversation_of, studios_of
from studio_tui.render.text import line
from studio_tui.ui.base_screen import BaseScreen
from studio_tui.ui.jobs import DEBOUNCE, start_job
from studio_tui.ui.widgets.choices import Choice
from studio_tui.ui.widgets.lazy_list import LazyList
from studio_tui.ui.widgets.panes import Pane
from studio_tui.ui.widgets.rail import Rail
from studio_tui.ui.widgets.viewer import Viewer

T = TypeVar("T")

NO_STUDIO = (
    "Sessions, traces and pipelines are what Anvia Studio records, and no Studio session store is open.\n\n"
    "Name Studio's SQLite file with --db, or under [studio] db. m goes back to the conversations."
)
LEVEL_KEY = Binding("L", "level", "level", tooltip="Logs from this level up: debug, info, warn, error")


class RecordsScreen(BaseScreen, Generic[T]):
    NOUN: ClassVar[str]
    HAS_FILTER: ClassVar[bool] = True
    ROW_ACTIONS = ("conversation", "session", "trace", "level")

    def __init__(self) -> None:
        super().__init__()
        noun = self.NOUN.lower()
        rows: LazyList[tuple[StudioRecords, T]] = LazyList(
            lambda row, width: self.draw_row(row[1], width),
            lambda row: self.id_of(row[1]),
            lines=2,
            id=f"{noun}s",
        )
        self.rail = Rail(f"{self.NOUN}s", rows, 30, 0.26)
        self.viewer = Viewer(id=noun)
        self.pane = Pane(self.NOUN, *self.above_viewer(), self.viewer, width=50)
        self.level = LEVELS[0]
        self.studios: list[StudioRecords] = []
        self._shown: tuple[str, str] | None = None

    # What a screen gives.

    def above_viewer(self) -> Iterable[Widget]:
        return ()

    def draw_row(self, item: T, width: int) -> Sequence[Text]:
        raise NotImplementedError

    def id_of(self, item: T) -> str:
        raise NotImplementedError

    async def load_choices(self, reset: bool) -> None:
        raise NotImplementedError

    def listing(self) -> Listing[T]:
        """The records that the choices and the filter leave. It also words the empty list."""
        raise NotImplementedError

    async def open_record(self, studio: StudioRecords, item: T, again: bool) -> None:
        """Show it in the viewer. With `again`, it is the one on show, and the place in it stays."""
        raise NotImplementedError

    async def show_level(self) -> None:
        """`level` has changed."""

    # What a screen can use.

    async def reload(self) -> None:
        await self.read_choices()
        await self.load_list()

    async def read_choices(self, reset: bool = False) -> None:
        self.studios = studios_of(self.workspace)
        if reset:
            self.rail.filter = ""
        await self.load_choices(reset)

    async def load_list(self, at: tuple[StudioRecords, str] | int | None = None) -> None:
        """`at` is an index or a record. Without it, the cursor stays on its record."""
        listing, rows = self.listing(), self.rail.rows
        if at is None and rows.current:
            at = rows.current[0], self.id_of(rows.current[1])
        await rows.show(listing.page, await listing.rank(*at) if isinstance(at, tuple) else at)
        self.rail.show_total(rows.total)
        self.workers.cancel_group(self, "open")
        await self._open_current()

    def chosen(self) -> tuple[StudioRecords, T] | None:
        """The record that a key acts on. Where there is none, the user is told."""
        if (current := self.rail.rows.current) is None:
            self.notice(f"There is no {self.NOUN.lower()} under the cursor.")
        return current

    def go_to_conversation(self, studio: StudioRecords, session_id: str) -> None:
        async def go() -> None:
            source, conversation = await conversation_of(self.workspace, studio, session_id)
            self.app.go("memory", source=source.ref, ref=conversation.ref)

        start_job(self, "go", go)

    def go_back_because(self, reason: str) -> None:
        """Leave when `visit` does not find its record, so that another does not pass for it."""
        self.app.go_back()
        self.app.notice(reason)

    def first_focus(self) -> Widget:
        return self.rail.rows

    def rail_to_filter(self) -> Rail[Any] | None:
        return self.rail if self.HAS_FILTER and self.active is not self.viewer else None

    def filter_changed(self, rail: Rail[Any], undone: bool) -> None:
        self._list_soon()

    def reload_failed(self, error: StoreError) -> None:
        """What is on show stays, for it may be all that the user can get."""
        if self._shown:
            self.notice(error)
            return
        for rows in self.query(LazyList):
            rows.say("None.")
        is_absent = not (self.workspace.studios or self.workspace.studio_error)  # which is no fault
        self.viewer.say(NO_STUDIO if is_absent else error)

    async def _open_current(self) -> None:
        if (current := self.rail.rows.current) is None:
            self._close("Nothing to show.")
            return
        studio, item = current
        name = studio.reader.identity, self.id_of(item)
        await self.open_record(studio, item, again=name == self._shown)
        self._shown = name

    def _close(self, reason: str | StoreError) -> None:
        self._shown = None
        self.pane.set_title(self.NOUN)
        self.viewer.say(reason)

    def _list_soon(self) -> None:
        start_job(self, "reload", self.load_list, 0, delay=DEBOUNCE, failed=self.reload_failed)

    def on_lazy_list_moved(self, event: LazyList.Moved) -> None:
        if event.rows is self.rail.rows:
            start_job(self, "open", self._open_current, delay=DEBOUNCE, failed=self._close)
        else:
            self._list_soon()

    def on_lazy_list_opened(self, event: LazyList.Opened) -> None:
        self.activate(self.viewer if event.rows is self.rail.rows else self.rail.rows)

    def action_level(self) -> None:
        self.level = LEVELS[(LEVELS.index(self.level) + 1) % len(LEVELS)]
        start_job(self, "tab", self.show_level)


def agent_choices(counts: dict[str, int], counted: bool) -> list[Choice]:
    everyone: dict[Any, int] = {None: sum(counts.values()), **counts}
    return [
        Choice(agent, line("All agents" if agent is None else agent), amount if counted else None)
        for agent, amount in everyone.items()
    ]
