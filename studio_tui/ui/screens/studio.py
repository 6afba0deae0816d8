"""What the Sessions, Traces and Pipelines screens share: a list that filters narrow, and the open record."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from rich.text import Text
from textual.binding import Binding
from textual.widget import Widget

from stores import StoreError
from stores.models.studio import LEVELS
from stores.readers.studio_records import StudioRecords
from studio_tui.core.studios import Listing, conversation_of, studios_of
from studio_tui.core.workspace import Workspace
from studio_tui.render.pieces import Piece
from studio_tui.render.table import sides
from studio_tui.render.text import MUTED, line, number
from studio_tui.ui.screens.memory.rails import Rail
from studio_tui.ui.view import View
from studio_tui.ui.widgets.document import Document
from studio_tui.ui.widgets.panes import Pane
from studio_tui.ui.widgets.rows import Rows
from studio_tui.ui.widgets.viewer import Viewer
from studio_tui.ui.work import DEBOUNCE, start

T = TypeVar("T")

MAX_CHOICES_SHOWN = 6
ITEMS_A_FRAME = 20
LEVEL_KEY = Binding("L", "level", "level", tooltip="Logs from this level up: debug, info, warn, error")


class Choice(NamedTuple):
    value: str | None
    label: Text
    amount: int | None = None


class Choices(Rail[Choice]):
    """A short list in which moving the cursor chooses."""

    def __init__(self, name: str, workspace: Workspace) -> None:
        super().__init__(name, Rows(_draw_choice, lambda one: one.value or "", id=name.lower()), workspace, 0)

    @property
    def chosen(self) -> str | None:
        return self.rows.current.value if self.rows.current else None

    def offer(self, choices: Sequence[Choice], reset: bool = False) -> None:
        """The choice stays if it is still there."""
        kept = (index for index, one in enumerate(choices) if one.value == self.chosen and not reset)
        self.rows.set_items(choices, next(kept, 0))
        self.styles.height = 2 + max(1, min(len(choices), MAX_CHOICES_SHOWN))


def _draw_choice(choice: Choice, width: int) -> list[Text]:
    return [sides(choice.label, Text("" if choice.amount is None else number(choice.amount), MUTED), width)]


class Items(Document):
    """A document in memory whose items are made when they come into view."""

    def __init__(
        self,
        length: int,
        make: Callable[[int], Sequence[Piece]],
        header: Callable[[int], Sequence[Text]] | None = None,
    ) -> None:
        self._length, self._make, self._header = length, make, header

    def __len__(self) -> int:
        return self._length

    def pieces(self, index: int) -> Sequence[Piece]:
        return self._make(index)

    def header(self, width: int) -> Sequence[Text]:
        return self._header(width) if self._header else ()

    async def load(self, index: int) -> None:
        if index % ITEMS_A_FRAME == ITEMS_A_FRAME - 1:
            await asyncio.sleep(0)  # a find passes every item, and keys must not wait for it


class StudioScreen(View, Generic[T]):
    NOUN: ClassVar[str]

    def __init__(self) -> None:
        super().__init__()
        noun = self.NOUN.lower()
        rows: Rows[tuple[StudioRecords, T]] = Rows(
            lambda row, width: self.draw_row(row[1], width),
            lambda row: self.id_of(row[1]),
            lines=2,
            id=f"{noun}s",
        )
        self.rail = Rail(f"{self.NOUN}s", rows, self.workspace, 30, 0.26)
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
        """What the choices and the filter leave. It also says what an empty list means."""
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

    def go_to_conversation(self, studio: StudioRecords, session_id: str) -> None:
        async def go() -> None:
            source, conversation = await conversation_of(self.workspace, studio, session_id)
            self.app.go("memory", source=source.ref, ref=conversation.ref)

        start(self, "go", go)

    def first_focus(self) -> Widget:
        return self.rail.rows

    def reload_failed(self, error: StoreError) -> None:
        """What is on show stays, for it may be all that the user can get."""
        if self._shown:
            self.notice(error)
            return
        for rows in self.query(Rows):
            rows.say("None.")
        self.viewer.say(error)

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
        start(self, "reload", self.load_list, 0, delay=DEBOUNCE, failed=self.reload_failed)

    def on_rows_moved(self, event: Rows.Moved) -> None:
        if event.rows is self.rail.rows:
            start(self, "open", self._open_current, delay=DEBOUNCE, failed=self._close)
        else:
            self._list_soon()

    def on_rows_opened(self, event: Rows.Opened) -> None:
        self.activate(self.viewer if event.rows is self.rail.rows else self.rail.rows)

    def action_level(self) -> None:
        self.level = LEVELS[(LEVELS.index(self.level) + 1) % len(LEVELS)]
        start(self, "tab", self.show_level)


class FilteredScreen(StudioScreen[T]):
    """`/` in the list filters it."""

    async def action_find(self) -> None:
        if self.active is self.viewer:
            await super().action_find()
        else:
            await self.ask(f"Filter the {self.rail.heading.lower()}", self._filter, self.rail.filter, True)

    def action_back(self) -> None:
        if self.rail.filter and self.active is not self.viewer and not self.zoomed:
            self._filter("")
        else:
            super().action_back()

    def _filter(self, text: str) -> None:
        if self.rail.filter != text.strip():
            self.rail.filter = text.strip()
            self._list_soon()


def agent_choices(counts: dict[str, int], counted: bool) -> list[Choice]:
    everyone: dict[Any, int] = {None: sum(counts.values()), **counts}
    return [
        Choice(agent, line("All agents" if agent is None else agent), amount if counted else None)
        for agent, amount in everyone.items()
    ]
