"""Tokens by model, user, conversation or day, and the conversations behind each row."""

from collections.abc import Iterable
from contextlib import aclosing
from dataclasses import replace
from typing import get_args

from rich.text import Text
from textual.binding import Binding

from stores.models.memory import Conversation, Filter
from studio_tui.core.project.sources import Source
from studio_tui.core.running.scans import paced
from studio_tui.core.text.filters import parse_filters
from studio_tui.core.usage.report import Group, Usage, usage
from studio_tui.core.usage.tally import FILTERS, By, Question
from studio_tui.render.pieces import Drawn, Paragraph
from studio_tui.render.progress import cancelled, running, skipped_lines
from studio_tui.render.table import heading, row
from studio_tui.render.text import joined, line, number
from studio_tui.render.usage import cells, columns, summary
from studio_tui.ui.base_screen import BaseScreen
from studio_tui.ui.jobs import start_job
from studio_tui.ui.widgets.lazy_list import LazyList
from studio_tui.ui.widgets.note import Note
from studio_tui.ui.widgets.panes import Pane, PaneStack, ScreenColumn
from studio_tui.ui.widgets.tab_bar import TabBar, tab_bindings

TABS: tuple[By, ...] = get_args(By)
REPORTS_KEPT = 6


class GroupRows(LazyList[Group]):
    async def copy_text(self) -> str | None:
        return self.current.key if self.current else None


class UsageScreen(BaseScreen):
    FOLLOWS = False
    BINDINGS = [
        *tab_bindings(TABS, "Tokens by {}"),
        Binding("slash", "find", "filter", tooltip="Filter by user, model or time"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.overview, self.tabs = Note(id="totals"), TabBar()
        self.rows = GroupRows(self._draw, _identity, header=self._header, empty="No responses.", id="groups")
        self._totals_pane = Pane("Usage", self.overview)
        self._totals_pane.styles.height, self._totals_pane.styles.max_height = "auto", "45%"
        self._groups_pane = Pane("", self.tabs, self.rows)
        self._question = Question()
        self._typed = ""
        self._report = Usage()
        self._reports: dict[Question, Usage] = {}
        self._trail: list[tuple[Question, int]] = []
        """Where Esc leads: each earlier question, and the row that was opened in it."""
        self._is_scanning = False

    def columns(self) -> Iterable[ScreenColumn]:
        return [PaneStack(self._totals_pane, self._groups_pane)]

    async def reload(self) -> None:
        self._reports.clear()
        self._ask(self._question, None)

    def subject(self) -> tuple[Source, Conversation | Filter] | None:
        group = self.rows.current
        return (group.source, group.conversation) if group and group.source and group.conversation else None

    def _ask(self, question: Question, index: int | None) -> None:
        self._question = question
        self.show_keys()
        self.tabs.show(map(str.title, TABS), TABS.index(question.by))
        self._totals_pane.set_title(joined(Text("Usage"), *_narrowing(question), style=""))
        self._groups_pane.set_title(f"By {question.by}")
        # In a group of its own: following waits for every `reload`, and this can take a while.
        start_job(self, "usage", self._run, question, index, failed=self.rows.say)

    async def _run(self, question: Question, index: int | None) -> None:
        report = self._reports.pop(question, None) or await self._scan(question)
        self._reports[question] = report
        if len(self._reports) > REPORTS_KEPT:
            del self._reports[next(iter(self._reports))]
        self._is_scanning = False
        self.rows.say("Reading…")  # the old rows do not fit the new columns
        self._report = report
        skipped = (Paragraph(text, hang=2) for text in skipped_lines(report))
        self.overview.set_pieces(*skipped, Drawn(lambda width: summary(report, max(20, width))))
        await self.rows.show(report.groups, index)
        self._groups_pane.set_title(f"By {question.by} {number(self.rows.total)}")

    async def _scan(self, question: Question) -> Usage:
        """Partial sums are never shown: they would pass for totals."""
        self._is_scanning = True
        if replace(self._report.question, by=question.by) != question:
            self.overview.set_pieces()
        self.rows.say(running(Usage()))
        async with aclosing(paced(usage(self.workspace.sources, question))) as steps:
            async for report in steps:
                self.rows.say(running(report))
        return report

    def _draw(self, group: Group, width: int) -> list[Text]:
        return [row(columns(self._report, width), cells(self._report, group, width), width)]

    def _header(self, width: int) -> list[Text]:
        return [heading(columns(self._report, width), width)]

    def on_lazy_list_opened(self, event: LazyList.Opened) -> None:
        group: Group = event.item
        if group.source:
            self.app.go("memory", source=group.source.ref, ref=group.key)
        else:
            self._trail.append((self._question, self.rows.index))
            self._ask(self._question.behind(group.key), 0)

    def action_tab(self, by: By) -> None:
        if by != self._question.by:
            self._ask(replace(self._question, by=by), 0)

    async def action_find(self) -> None:
        await self.ask(f"Filter ({' '.join(f'{name}:' for name in FILTERS)})", self._filter, self._typed)

    def _filter(self, typed: str) -> None:
        filters = parse_filters(typed, FILTERS, self.workspace.clock())
        self._typed = typed
        self._trail.clear()
        self._ask(Question(self._question.by, **filters), 0)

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


def _identity(group: Group) -> tuple[str, str | None]:
    return group.key, group.source.ref if group.source else None


def _narrowing(question: Question) -> list[Text]:
    since, until = (time and f"{time:%Y-%m-%d %H:%M}" for time in (question.since, question.until))
    named = {
        "user": question.user,
        "model": question.model,
        "on": question.day,
        "since": since,
        "before": until,
    }
    return [line(f"{name} {value}") for name, value in named.items() if value is not None]
