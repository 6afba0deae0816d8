"""Every finding in every source, errors first."""

from collections.abc import Iterable
from contextlib import aclosing
from itertools import chain

from rich.text import Text
from textual.binding import Binding

from stores.folding import fold
from stores.models.base import Page
from stores.models.memory import Conversation
from studio_tui.core.checks import CheckQuery, Finding, Provider, StoreCheck
from studio_tui.core.conversation.thread import cleared
from studio_tui.core.project.sources import Source
from studio_tui.core.running.pacing import Pace, give_way
from studio_tui.render.checks import COLUMNS, finding_details, finding_row, outcome, tally
from studio_tui.render.progress import cancelled, running, skipped_lines
from studio_tui.render.table import heading
from studio_tui.render.text import MUTED, count, joined, line, number
from studio_tui.render.wrapping import wrap
from studio_tui.ui.base_screen import BaseScreen
from studio_tui.ui.jobs import start_job
from studio_tui.ui.widgets.lazy_list import LazyList
from studio_tui.ui.widgets.panes import Pane, PaneStack, ScreenColumn
from studio_tui.ui.widgets.viewer import Viewer

PROVIDERS: list[str | None] = [None, *Provider]
DETAIL_LINES = 9
SORTED_A_TURN = 3000
PAINT_SECONDS = 0.25


class ChecksScreen(BaseScreen):
    FOLLOWS = False
    ROW_ACTIONS = ("export", "repair")
    BINDINGS = [
        Binding("slash", "find", "filter", tooltip="Filter the findings"),
        Binding("w", "repair", "repair", tooltip="Show the repair of this finding; again, save its script"),
        Binding("P", "provider", "provider", tooltip="Judge every conversation for the next provider"),
        Binding("x", "export", "export", tooltip="Export the finding's conversation to a file"),
        Binding("e", "step(1)", tooltip="Next finding", show=False),
        Binding("E", "step(-1)", tooltip="Previous finding", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.rows = LazyList(
            finding_row, lambda finding: finding, copy=_as_text, header=self._header, id="findings"
        )
        self.details = Viewer(id="finding")
        self._pane = Pane("Findings", self.rows)
        self._check = StoreCheck(self.workspace)
        self._is_scanning = True
        self._filter = ""
        self._findings: list[Finding] = []
        self._errors: list[Finding] = []
        self._warnings: list[Finding] = []
        self._sorted = 0
        """How many of the findings have been filtered into the two lists."""
        self._to_export: tuple[Source, Conversation] | None = None
        self._detailed: Finding | None = None
        self._wanted: Finding | None = None
        """The finding that the cursor was on before `r`, until it turns up again or the user moves."""

    def columns(self) -> Iterable[ScreenColumn]:
        details = Pane("Finding", self.details)
        details.styles.max_height = DETAIL_LINES
        return [PaneStack(self._pane, details)]

    def subject(self) -> tuple[Source, Conversation] | None:
        return self._to_export

    async def reload(self) -> None:
        # In a group of its own: following waits for every `reload`, and this one can take a while.
        start_job(self, "check", self._run)

    async def _run(self) -> None:
        self._wanted = self.rows.current if self.rows.index else None
        self._check, self._is_scanning = (
            StoreCheck(self.workspace, CheckQuery(provider=self.workspace.provider)),
            True,
        )
        self._findings = []
        await self._show(anew=True)
        pace = Pace(PAINT_SECONDS)
        async with aclosing(self._check.steps()) as steps:
            async for found in steps:
                self._findings += found
                is_news = not self._check.checked or bool(found and self.rows.total < self.size.height)
                if pace.is_due(at_once=is_news):
                    await self._show()
        self._is_scanning = False
        await self._show()

    async def _show(self, anew: bool = False) -> None:
        if anew:
            self._errors, self._warnings, self._sorted = [], [], 0
        await self._show_more(0 if anew else self.rows.index)
        while self._sorted < len(self._findings):
            await give_way()
            await self._show_more(self.rows.index)

    async def _show_more(self, index: int) -> None:
        """A cursor at the very top stays there; any other stays on its finding."""
        more = self._findings[self._sorted : self._sorted + SORTED_A_TURN]
        self._sorted += len(more)
        for finding in filter(self._matches, more):
            if finding.severity == "error":
                at = len(self._errors)
                self._errors.append(finding)
            else:
                at = len(self._errors) + len(self._warnings)
                self._warnings.append(finding)
            if self._wanted and finding.id == self._wanted.id:
                index = at
            elif index and at <= index:
                index += 1
        await self.rows.show(self._page, index)
        if not self.rows.total:
            self.rows.say(self._why_empty())
        self._pane.set_title(
            joined(Text("Findings"), self.workspace.provider, self._filter and f"/{self._filter}")
        )
        self._show_details()

    async def _page(self, offset: int, limit: int) -> Page[Finding]:
        errors = self._errors[offset : offset + limit]
        first = max(0, offset - len(self._errors))
        warnings = self._warnings[first : first + limit - len(errors)]
        return Page(errors + warnings, len(self._errors) + len(self._warnings))

    def _matches(self, finding: Finding) -> bool:
        texts = finding.rule, finding.severity, finding.session_id, finding.ref, finding.message
        return not self._filter or fold(self._filter) in fold("\n".join(texts))

    def _status(self) -> list[Text]:
        check, found = self._check, tally(len(self._errors), len(self._warnings))
        if self._filter and self._findings:
            shown = len(self._errors) + len(self._warnings)
            found = Text(f"{number(shown)} of {count(len(self._findings), 'finding')} shown")
        extent = f"{number(check.checked)} of {count(check.total, 'conversation')}"
        if self._is_scanning:
            status = running(check, found, extent)
        elif not check.is_done:
            status = cancelled(f"after {extent}", found)
        else:
            status = outcome(check.checked, found)
        return [status, *skipped_lines(check)]

    def _header(self, width: int) -> list[Text]:
        return [
            *chain.from_iterable(wrap(text, width, 2) for text in self._status()),
            heading(COLUMNS, width),
        ]

    def _why_empty(self) -> Text:
        lines = self._status()
        if self._filter and self._findings:
            lines.append(line(f"Nothing matches “{self._filter}”. Esc clears the filter."))
        elif self._check.is_done and self.workspace.provider is None and self._check.checked:
            lines.append(
                Text("Each was judged for the provider of its latest response. P names another.", MUTED)
            )
        return Text("\n").join(lines)

    def _show_details(self) -> None:
        finding = self.rows.current
        if finding is None:
            self._detailed = None
            self.details.say("")
        elif finding is not self._detailed:
            self._detailed = finding
            self.details.set_pieces(finding_details(finding))

    def on_lazy_list_moved(self) -> None:
        self._wanted = None
        self._show_details()

    def on_lazy_list_opened(self, event: LazyList.Opened) -> None:
        finding: Finding = event.item
        self.app.go("memory", source=finding.source, ref=finding.ref, position=finding.position)

    def action_step(self, step: int) -> None:
        self.rows.action_step(step)

    def action_export(self) -> None:
        async def export(finding: Finding) -> None:
            source = self.workspace.source(finding.source)
            found = await source.reader.conversations([finding.ref])
            if not found:
                raise cleared(finding.ref)
            self._to_export = source, found[0]
            await self.app.run_action("export")

        if finding := self.rows.current:
            start_job(self, "export", export, finding)
        else:
            self.notice("There is no finding whose conversation could be exported.")

    def action_repair(self) -> None:
        """On an error it mends all errors of that conversation, and on a warning that rule."""
        from studio_tui.ui.dialogs.repair import RepairDialog

        if finding := self.rows.current:
            rules = [finding.rule] if finding.severity == "warning" else []
            query = CheckQuery(
                ref=finding.ref, source_ref=finding.source, provider=self.workspace.provider, rules=rules
            )
            self.app.push_screen(RepairDialog(query))
        else:
            self.notice("There is no finding to repair.")

    def action_provider(self) -> None:
        self.workspace.provider = PROVIDERS[(PROVIDERS.index(self.workspace.provider) + 1) % len(PROVIDERS)]
        self.app.read_number += 1  # The other screens' findings are now out of date.
        self.start_reload()

    async def action_find(self) -> None:
        await self.ask("Filter the findings", self._set_filter, self._filter, live=True)

    def _set_filter(self, text: str) -> None:
        self._filter, self._wanted = text.strip(), None
        start_job(self, "filter", self._show, True)

    def action_back(self) -> None:
        if self._is_scanning:
            self.workers.cancel_group(self, "check")
            self._is_scanning = False
            start_job(self, "filter", self._show)
        elif self._filter and not self.zoomed:
            self._set_filter("")
        else:
            super().action_back()


def _as_text(finding: Finding) -> str:
    return "\n".join(piece.plain for piece in finding_details(finding))
