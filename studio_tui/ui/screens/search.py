"""Finds text in every source. Hits come in while it scans."""

from collections.abc import Iterable
from contextlib import aclosing
from typing import Any

from rich.text import Text
from textual.binding import Binding
from textual.containers import HorizontalGroup
from textual.widget import Widget
from textual.widgets import Label

from stores import StoreError
from studio_tui.core.running.scans import paced
from studio_tui.core.search.query import FILTERS, Hit, Search
from studio_tui.core.search.searching import Results, search
from studio_tui.core.text.filters import parse_filters
from studio_tui.render.progress import cancelled, percent, running, skipped_lines
from studio_tui.render.search import hit_count, hit_rows
from studio_tui.render.text import joined, number
from studio_tui.render.wrapping import wrap
from studio_tui.ui.base_screen import BaseScreen
from studio_tui.ui.jobs import start_job
from studio_tui.ui.widgets.lazy_list import LazyList
from studio_tui.ui.widgets.panes import Pane, PaneStack, ScreenColumn
from studio_tui.ui.widgets.text_field import TextField

FIRST_LIMIT, LAST_LIMIT = 200, 25_000
WELCOME = """\
Type a text and press Enter. It is found literally, in any case, in messages, reasoning, tool calls and \
results, summaries, failed runs and ids.

Tab leads to the filters, such as user:u_maya role:tool since:2h. Ctrl+R turns regular expressions on."""


class SearchScreen(BaseScreen):
    FOLLOWS = False
    BINDINGS = [
        Binding("slash,f", "find", "edit", tooltip="Type another search", key_display="/"),
        Binding("ctrl+r", "regex", "regex", tooltip="Regular expression, or literal text"),
        Binding("plus", "more", "more", tooltip="Show more hits"),
        Binding("n", "next_match(1)", tooltip="Next hit", show=False),
        Binding("N", "next_match(-1)", tooltip="Previous hit", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.text = TextField(id="text")
        self.filters = TextField("  ".join(f"{name}:" for name in FILTERS), id="filters")
        self.rows = LazyList(
            self._draw,
            lambda hit: hit.order,
            lines=2,
            copy=lambda hit: hit.ref,
            header=self._header,
            id="hits",
        )
        self._text_label = Label("Text")
        self._is_regex = False
        self._query: Search | None = None
        self._limit = FIRST_LIMIT
        self._results = Results()
        self._shown: list[Hit] = []
        self._count = ""
        self._is_scanning = False

    def columns(self) -> Iterable[ScreenColumn]:
        lines = HorizontalGroup(self._text_label, self.text), HorizontalGroup(Label("Filters"), self.filters)
        query = Pane("Search", *lines)
        query.styles.height = len(lines) + 2
        return [PaneStack(query, Pane("Hits", self.rows))]

    def first_focus(self) -> Widget:
        """Esc leads to the hits before it leaves the screen."""
        return self.rows

    async def reload(self) -> None:
        if self._query:
            self._start(self._query, self._limit)
        else:
            self.rows.say(WELCOME)

    async def visit(self, *_: Any, text: str = "", filters: str | None = None, **__: Any) -> None:
        self.text.value = text
        self.filters.value = self.filters.value if filters is None else filters
        self.on_input_submitted()

    def entered(self) -> None:
        """Whoever presses `f` means to type."""
        self.activate(self.text)
        self.text.select_all()

    def on_input_submitted(self) -> None:
        try:
            filters = parse_filters(self.filters.value, FILTERS, self.workspace.clock())
            query = Search(self.text.value, self._is_regex, **filters)
        except StoreError as error:
            return self.notice(error)
        self._shown = []
        self.rows.set_items([], 0)
        self.activate(self.rows)
        return self._start(query, FIRST_LIMIT)

    def _start(self, query: Search, limit: int) -> None:
        self._query, self._limit, self._is_scanning = query, limit, True
        self._show(Results())
        # In a group of its own: following waits for every `reload`, and this can take a while.
        start_job(self, "search", self._run, query, failed=self._failed)

    async def _run(self, query: Search) -> None:
        steps = search(self.workspace.sources, query, self._limit)
        async with aclosing(paced(steps, lambda results: bool(results.hits and not self._shown))) as shown:
            async for results in shown:
                self._is_scanning = not results.is_done
                self._show(results)

    def _failed(self, error: StoreError) -> None:
        self._is_scanning, self._shown = False, []
        self.rows.say(error)

    def _show(self, results: Results) -> None:
        self._results, self._count = results, hit_count(results)
        # When a search is run again, the old hits stay until the new ones reach as far as the cursor.
        is_ready = not self._is_scanning or len(results.hits) > self.rows.index
        if is_ready and results.hits != self._shown:
            self._shown = list(results.hits)
            self.rows.set_items(self._shown, None if self.rows.index else 0)
        if self._shown:
            self.rows.redraw()
        else:
            self.rows.say(Text("\n").join(self._status()))
        self.show_keys()

    def _status(self) -> list[Text]:
        results = self._results
        if self._is_scanning:
            status = running(results, Text(self._count) if results.hits else None)
        elif not results.is_done:
            status = cancelled(f"at {percent(results)}", f"{number(len(results.hits))} found so far")
        else:
            more = "+ shows more" if self._limit < LAST_LIMIT else "filters lead to older ones"
            status = joined(Text(self._count), more if results.has_more else None)
        return [status, *skipped_lines(results)]

    def _header(self, width: int) -> list[Text]:
        return [*(part for text in self._status() for part in wrap(text, width, 2)), Text()]

    def _draw(self, hit: Hit, width: int) -> list[Text]:
        return hit_rows(hit, width, self.workspace.clock())

    def on_lazy_list_opened(self, event: LazyList.Opened) -> None:
        hit: Hit = event.item
        found = "" if hit.kind == "conversation" else hit.snippet[hit.start : hit.end]
        written_at = hit.time if hit.kind == "message" and hit.time else None
        self.app.go(
            "memory", source=hit.source, ref=hit.ref, position=hit.position, find=found, written_at=written_at
        )

    def on_text_field_left(self) -> None:
        self.activate(self.rows)
        self._cancel()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "more" or (self._results.has_more and self._limit < LAST_LIMIT)

    async def action_find(self) -> None:
        self.entered()

    def action_next_match(self, step: int) -> None:
        self.rows.action_step(step)

    def action_regex(self) -> None:
        self._is_regex = not self._is_regex
        self._text_label.update("Regex" if self._is_regex else "Text")
        if self.active is self.rows and self._query:
            self.on_input_submitted()

    def action_more(self) -> None:
        if self._query:
            self._start(self._query, self._limit * 5)

    def action_back(self) -> None:
        if not self._cancel():
            super().action_back()

    def _cancel(self) -> bool:
        if not self._is_scanning:
            return False
        self.workers.cancel_group(self, "search")
        self._is_scanning = False
        self._show(self._results)
        return True
