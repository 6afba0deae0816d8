"""The Recall screen's rails and its main pane. They draw what the screen gives them."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from rich.text import Text
from textual.widget import Widget

from studio_tui.core.project.sources import Source
from studio_tui.core.workspace import Clock
from studio_tui.recall.activity import Activity, LoggedQuery
from studio_tui.recall.index.catalog import Chunk, UserChunks
from studio_tui.recall.searching.hits import RecallHit
from studio_tui.render import recall as render
from studio_tui.render.pieces import Paragraph
from studio_tui.render.previews import markdown_line
from studio_tui.render.table import Column, fit, heading, row, sides
from studio_tui.render.text import MUTED, WARNING, age, joined, line, number
from studio_tui.ui.widgets.lazy_list import LazyList
from studio_tui.ui.widgets.note import Note
from studio_tui.ui.widgets.panes import Pane
from studio_tui.ui.widgets.tab_bar import TabBar
from studio_tui.ui.widgets.text_field import TextField
from studio_tui.ui.widgets.viewer import Viewer

TABS = ("Chunks", "Query", "Forgotten", "Activity", "Briefing")

Item = Chunk | RecallHit | LoggedQuery


class SourceChoice(NamedTuple):
    """A source, as one of its agents sees it or else whole."""

    source: str
    label: str
    agent: str | None


def choices_of(sources: Sequence[Source]) -> list[SourceChoice]:
    return [SourceChoice(one.ref, one.label, agent) for one in sources for agent in (None, *one.agent_ids)]


def choice_row(choice: SourceChoice, width: int) -> list[Text]:
    return [fit(Text.assemble("  ", line(choice.agent)) if choice.agent else choice.label, width)]


def user_row(holder: UserChunks, width: int) -> list[Text]:
    name = joined(line(holder.user), holder.tenant) if holder.user else Text("All users")
    return [sides(name, Text(number(holder.chunks), MUTED), width)]


class RecallPane(Pane):
    def __init__(self, clock: Clock) -> None:
        self.tab = TABS[0]
        self.field = TextField("What would a user say? Enter shows what the agent gets.", id="query")
        self.rows: LazyList[Item] = LazyList(self._draw, _key, header=self._header, id="chunks")
        self.viewer = Viewer(id="briefing")
        self._note, self._tabs, self._clock = Note(), TabBar(), clock
        super().__init__("Recall", self._tabs, self._note, self.field, self.rows, self.viewer, width=50)
        self.switch_tab(self.tab)

    @property
    def content(self) -> LazyList[Item] | Viewer:
        return self.viewer if self.tab == "Briefing" else self.rows

    @property
    def chunk(self) -> Chunk | None:
        """The one under the cursor."""
        item = self.rows.current if self.content is self.rows else None
        return item.chunk if isinstance(item, RecallHit) else item if isinstance(item, Chunk) else None

    def switch_tab(self, tab: str) -> None:
        self.tab = tab
        self._tabs.show(TABS, TABS.index(tab))
        widgets: list[Widget] = [self.rows, self.viewer]
        for widget in widgets:
            widget.display = widget is self.content
        self.field.display = tab == "Query"
        self.rows.row_lines = 3 if tab == "Query" else 1
        self.content.say("Reading…")

    def set_notes(self, *notes: Text) -> None:
        self._note.set_pieces(*map(Paragraph, notes))

    def show_activity(self, activity: Activity, by_meaning: bool) -> None:
        now = self._clock()
        times = joined(
            _ago("indexed", activity.last_indexed_at, now),
            _ago("recalled", activity.last_recall_at, now),
            "queries go by meaning too" if by_meaning else None,
        )
        self.set_notes(times, *([Text(f"! {render.QUIET}", WARNING)] if activity.quiet else []))

    @property
    def _columns(self) -> list[Column]:
        return (
            render.QUERY_COLUMNS
            if self.tab == "Activity"
            else render.chunk_columns(forgotten=self.tab == "Forgotten")
        )

    def _header(self, width: int) -> list[Text]:
        return [Text() if self.tab == "Query" else heading(self._columns, width)]

    def _draw(self, item: Item, width: int) -> list[Text]:
        if isinstance(item, RecallHit):
            texts = (
                render.chunk_heading(item.chunk),
                Text.assemble("  ", markdown_line(item.text)),
                Text.assemble("  ", render.hit_reasons(item)),
            )
            return [fit(text, width) for text in texts]
        cells = (
            render.chunk_cells(item, self._clock()) if isinstance(item, Chunk) else render.query_cells(item)
        )
        return [row(self._columns, cells, width)]


def _key(item: Item) -> str:
    return (
        item.text
        if isinstance(item, LoggedQuery)
        else (item.chunk if isinstance(item, RecallHit) else item).id
    )


def _ago(what: str, time: str | None, now: datetime) -> str:
    if time is None:
        return f"never {what}"
    return f"{what} just now" if age(time, now) == "now" else f"{what} {age(time, now)} ago"
