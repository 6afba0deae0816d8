"""Tokens and money by each grouping, with the conversations behind a row; and the tools, with their calls."""

from collections.abc import AsyncGenerator, Hashable, Iterable
from contextlib import aclosing
from dataclasses import replace
from datetime import UTC
from typing import Literal, NamedTuple

from rich.text import Text
from textual.binding import Binding

from stores.models.memory import Conversation, Filter
from studio_tui.core.project.sources import Source
from studio_tui.core.running.scans import Scan, paced
from studio_tui.core.text.filters import parse_filters
from studio_tui.core.usage.question import FILTERS, GROUPINGS, By, UsageQuestion
from studio_tui.core.usage.report import Group, UsageReport, usage
from studio_tui.core.usage.tools import ToolsReport, ToolUse, tools
from studio_tui.render.pieces import Drawn, Paragraph
from studio_tui.render.progress import cancelled, running, skipped_lines
from studio_tui.render.table import heading, row
from studio_tui.render.text import joined, line, number
from studio_tui.render.tools import COLUMNS, NO_CALLS, error_pieces, tool_cells, tools_summary
from studio_tui.render.usage import cells, columns, summary
from studio_tui.ui.base_screen import BaseScreen
from studio_tui.ui.jobs import start_job
from studio_tui.ui.widgets.lazy_list import LazyList
from studio_tui.ui.widgets.note import Note
from studio_tui.ui.widgets.panes import Pane, PaneStack, ScreenColumn
from studio_tui.ui.widgets.tab_bar import TabBar, tab_bindings

Tab = By | Literal["tools"]
TABS: tuple[Tab, ...] = (*GROUPINGS, "tools")
REPORTS_KEPT = 6


class Asked(NamedTuple):
    question: UsageQuestion
    is_about_tools: bool = False


class UsageScreen(BaseScreen):
    FOLLOWS = False
    BINDINGS = [
        *tab_bindings(map(str.title, TABS)),
        Binding("slash", "find", "filter", tooltip="Filter by user, model or time, or set the zone"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.overview, self.tabs = Note(id="totals"), TabBar()
        self.rows = LazyList(self._draw, _identity, copy=_name, header=self._header, id="groups")
        self._totals_pane = Pane("Usage", self.overview)
        self._totals_pane.styles.height, self._totals_pane.styles.max_height = "auto", "50%"
        self._groups_pane = Pane("", self.tabs, self.rows)
        self._asked = Asked(UsageQuestion())
        self._typed = ""
        self._report: UsageReport | ToolsReport = UsageReport()
        self._reports: dict[Asked, UsageReport | ToolsReport] = {}
        self._trail: list[tuple[Asked, int]] = []
        """Where Esc leads: each earlier question, and the row that was opened in it."""
        self._is_scanning = False

    def columns(self) -> Iterable[ScreenColumn]:
        return [PaneStack(self._totals_pane, self._groups_pane)]

    async def reload(self) -> None:
        self._reports.clear()
        self._ask(self._asked, None)

    def subject(self) -> tuple[Source, Conversation | Filter] | None:
        group = self.rows.current
        if isinstance(group, Group) and group.source and group.conversation:
            return group.source, group.conversation
        return None

    @property
    def _tab(self) -> Tab:
        return "tools" if self._asked.is_about_tools else self._asked.question.by[0]

    @property
    def _title(self) -> str:
        return "Tools" if self._asked.is_about_tools else f"By {self._tab}"

    def _ask(self, asked: Asked, index: int | None) -> None:
        before, self._asked = self._asked, asked
        if replace(before.question, by=asked.question.by) != asked.question or before[1:] != asked[1:]:
            self.overview.set_pieces()
        self.show_keys()
        self.tabs.show(map(str.title, TABS), TABS.index(self._tab))
        self._totals_pane.set_title(joined(Text("Usage"), *_narrowing(asked.question), style=""))
        self._groups_pane.set_title(self._title)
        # In a group of its own: following waits for every `reload`, and this can take a while.
        start_job(self, "usage", self._run, asked, index, failed=self.rows.say)

    async def _run(self, asked: Asked, index: int | None) -> None:
        report = self._reports.pop(asked) if asked in self._reports else await self._scan(asked)
        self._reports[asked] = report
        if len(self._reports) > REPORTS_KEPT:
            del self._reports[next(iter(self._reports))]
        self._is_scanning = False
        self.rows.say("Reading…")  # The old rows do not fit the new columns.
        self._report = report
        if isinstance(report, ToolsReport):
            self.rows.empty = NO_CALLS
            await self.rows.show(report.tools, index)  # type: ignore[arg-type]
        else:
            self.rows.empty = "No responses."
            await self.rows.show(report.groups, index)  # type: ignore[arg-type]
        self._groups_pane.set_title(f"{self._title} {number(self.rows.total)}")
        self._show_overview()

    def _show_overview(self) -> None:
        """Beneath the totals of the tools are the commonest errors of the one at the cursor."""
        report, current = self._report, self.rows.current
        skipped = [Paragraph(text, hang=2) for text in skipped_lines(report)]
        if isinstance(report, ToolsReport):
            errors = error_pieces(current) if isinstance(current, ToolUse) else []
            self.overview.set_pieces(*skipped, *tools_summary(report), *errors)
        else:
            self.overview.set_pieces(*skipped, Drawn(lambda width: summary(report, max(20, width))))

    def on_lazy_list_moved(self, event: LazyList.Moved) -> None:
        if isinstance(event.item, ToolUse):
            self._show_overview()

    async def _scan(self, asked: Asked) -> UsageReport | ToolsReport:
        """Partial sums are never shown: they would pass for totals."""
        self._is_scanning = True
        self.rows.say(running(Scan()))
        scan: AsyncGenerator[UsageReport | ToolsReport]
        scan = (tools if asked.is_about_tools else usage)(self.workspace, asked.question)
        async with aclosing(paced(scan)) as steps:
            async for report in steps:
                self.rows.say(running(report))
        assert isinstance(report, UsageReport | ToolsReport)
        return report

    def _draw(self, item: Group | ToolUse, width: int) -> list[Text]:
        if isinstance(item, ToolUse):
            return [row(COLUMNS, tool_cells(item), width)]
        assert isinstance(self._report, UsageReport)
        return [row(columns(self._report, width), cells(self._report, item, width), width)]

    def _header(self, width: int) -> list[Text]:
        return [
            heading(COLUMNS if isinstance(self._report, ToolsReport) else columns(self._report, width), width)
        ]

    def on_lazy_list_opened(self, event: LazyList.Opened) -> None:
        item: Group | ToolUse = event.item
        if isinstance(item, ToolUse):
            self.app.go("search", filters=_search_filters(item, self._asked.question))
        elif item.source:
            self.app.go("memory", source=item.source.ref, ref=item.keys[0])
        else:
            self._trail.append((self._asked, self.rows.index))
            self._ask(Asked(self._asked.question.behind(item.keys)), 0)

    def action_tab(self, title: str) -> None:
        question, tab = self._asked.question, next(one for one in TABS if one.title() == title)
        if tab == "tools" != self._tab:
            # Tools are narrowed only by what can be typed.
            self._ask(
                Asked(replace(question, by=("model",), day=None, hour=None, tenant=None, agent=None), True), 0
            )
        elif tab != "tools" and tab != self._tab:
            self._ask(Asked(replace(question, by=(tab,))), 0)

    async def action_find(self) -> None:
        await self.ask("Filter", self._filter, self._typed, hint=" ".join(f"{name}:" for name in FILTERS))

    def _filter(self, typed: str) -> None:
        filters = parse_filters(typed, FILTERS, self.workspace.clock())
        self._typed = typed
        self._trail.clear()
        self._ask(self._asked._replace(question=UsageQuestion(self._asked.question.by, **filters)), 0)

    def action_back(self) -> None:
        if self._trail and not self.zoomed:
            self._ask(*self._trail.pop())
        elif self._is_scanning:
            self.workers.cancel_group(self, "usage")
            self._is_scanning = False
            self.rows.say(cancelled())
        elif self._typed and not self.zoomed:
            self._filter("")
        else:
            super().action_back()


def _name(row: Group | ToolUse) -> str | None:
    return row.keys[0] if isinstance(row, Group) else row.name


def _identity(item: Group | ToolUse) -> Hashable:
    return item.name if isinstance(item, ToolUse) else (item.keys, item.source.ref if item.source else None)


def _search_filters(tool: ToolUse, question: UsageQuestion) -> str:
    since, until = (
        time and time.isoformat(timespec="milliseconds") for time in (question.since, question.until)
    )
    named = {
        "tool": tool.name,
        "user": question.user,
        "model": question.model,
        "since": since,
        "until": until,
    }
    return " ".join(f"{name}:{value}" for name, value in named.items() if value)


def _narrowing(question: UsageQuestion) -> list[Text]:
    since, until = (
        time and f"{time.astimezone(question.tz):%Y-%m-%d %H:%M}" for time in (question.since, question.until)
    )
    named = {
        "user": question.user,
        "tenant": question.tenant,
        "agent": question.agent,
        "model": question.model,
        "on": question.day,
        "at": question.hour,
        "since": since,
        "before": until,
        "in": None if question.tz is UTC else question.tz,
    }
    return [line(f"{name} {value}") for name, value in named.items() if value is not None]
