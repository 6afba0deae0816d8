"""The Recall screen. Looking at it creates no index: only `i` does."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from rich.text import Text
from textual.binding import Binding
from textual.widget import Widget

from stores import StoreError
from stores.folding import fold
from stores.models.base import Page
from studio_tui.recall.index.catalog import Chunk, Selection, UserChunks
from studio_tui.recall.passages import NOTHING
from studio_tui.recall.scope import Scope
from studio_tui.recall.searching.hits import DEFAULT_MODEL
from studio_tui.recall.service import Recall
from studio_tui.render import recall as render
from studio_tui.render.progress import gauge
from studio_tui.render.text import ACCENT, count, joined, number
from studio_tui.ui.base_screen import BaseScreen
from studio_tui.ui.jobs import DEBOUNCE, start_job
from studio_tui.ui.screens.recall.dialogs import ChunkDialog
from studio_tui.ui.screens.recall.forgetting import ForgetFlow
from studio_tui.ui.screens.recall.panes import (
    TABS,
    Item,
    RecallPane,
    SourceChoice,
    choice_row,
    choices_of,
    user_row,
)
from studio_tui.ui.widgets.lazy_list import LazyList
from studio_tui.ui.widgets.panes import PaneStack, ScreenColumn
from studio_tui.ui.widgets.rail import Rail
from studio_tui.ui.widgets.tab_bar import tab_bindings
from studio_tui.ui.widgets.viewer import Viewer

EMPTY = {
    "Chunks": "No chunks here. i indexes what is new.",
    "Forgotten": "Nothing is forgotten. d forgets a chunk, and for 45 days it can be restored here.",
    "Activity": "No queries in the last 45 days. Agents ask through `anvia-studio mcp`.",
}
NEEDS_USER = "Recall is always for one user. {} leads to the Users rail: choose one there."


class RecallScreen(BaseScreen):
    ROW_ACTIONS = ("forget", "restore")
    BINDINGS = [
        *tab_bindings(TABS),
        Binding("slash", "find", "query", tooltip="Try a query, filter the users, or find in the briefing"),
        Binding("d", "forget", "forget", tooltip="Forget the chunk"),
        Binding("U", "restore", "restore", tooltip="Restore the forgotten chunk"),
        Binding("i", "index", "index", tooltip="Index what is new"),
        Binding("o", "conversation", tooltip="Open the chunk's conversation", show=False),
        Binding("M", "meaning", tooltip="Query by meaning too (as --semantic), or stop", show=False),
    ]

    def columns(self) -> Iterable[ScreenColumn]:
        self.recall = Recall(self.workspace)
        self._agents: LazyList[SourceChoice] = LazyList(
            choice_row, lambda one: one.agent or one.source, id="agents"
        )
        self._users: LazyList[UserChunks] = LazyList(user_row, lambda one: (one.user, one.tenant), id="users")
        self._agents_pane = Rail("Agents", self._agents, name_of=lambda one: one.agent or one.label)
        self._agents_pane.styles.max_height = "40%"
        self._users_rail = Rail("Users", self._users, name_of=lambda one: one.user or "all")
        self._main = RecallPane(self.workspace.clock)
        self._all_users: list[UserChunks] = []
        self._users_of: SourceChoice | None = None
        self._asked = ""
        self._is_indexing = False
        return PaneStack(self._agents_pane, self._users_rail, width=26, share=0.2), self._main

    def first_focus(self) -> Widget:
        return self._main.content

    async def on_unmount(self) -> None:
        await self.recall.close()

    # Reading.

    async def reload(self) -> None:
        choices = choices_of(self.workspace.sources)
        self._agents.set_items(choices)
        self._agents_pane.styles.height = len(choices) + 2
        self._load(users=True)

    def _load(self, *, users: bool = False, from_top: bool = False, delay: float = 0) -> None:
        if users:
            self._users_of = None
        start_job(self, "open", self._read, from_top, delay=delay, failed=self._main.content.say)

    async def _read(self, from_top: bool) -> None:
        choice, main = self._agents.current, self._main
        if choice is None or not self.recall.index.exists:
            self._users.say("None indexed.")
            main.content.say(render.no_index(self.recall.index.path))
            return
        if self._users_of != choice:
            try:
                self._all_users = await self.recall.users(agent=choice.agent, source=choice.source)
            except StoreError:
                self._all_users = []
                self._users.say("Not read.")
                raise
            self._users_of = choice
            self._show_users()
        who = self._users.current or self._all_users[0]
        selection = await self.recall.select(
            user=who.user, tenant=who.tenant, agent=choice.agent, source=choice.source, exact=True
        )
        activity = await self.recall.activity(selection, choice.source)
        main.set_title(
            joined(
                count(who.chunks, "active chunk"),
                choice.agent or choice.label,
                who.user,
                who.tenant,
                style="",
            )
        )
        if not self._is_indexing:
            main.show_activity(activity, self.recall.is_semantic)
        main.rows.empty = EMPTY.get(main.tab, "")
        scope = Scope(who.user, who.tenant, choice.agent, choice.source) if who.user else None
        top = 0 if from_top else None
        if main.tab in ("Chunks", "Forgotten"):
            await main.rows.show(partial(self._page, selection, main.tab == "Forgotten"), top)
        elif main.tab == "Activity":
            main.rows.set_items(activity.queries, top)
        elif scope is None:
            main.content.say(NEEDS_USER.format("h (after Esc, while typing)" if main.tab == "Query" else "h"))
        elif main.tab == "Briefing":
            newest = await self.recall.chunks(selection, limit=1)
            briefing = await self.recall.briefing(
                scope, newest.items[0].ref if newest.items else None, may_be_new=True
            )
            main.viewer.set_pieces(render.briefing_pieces(briefing), keep=not from_top)
        elif self._asked.strip():
            hits = await self.recall.search(self._asked, scope, log=False)
            why = await self.recall.tenant_notice(scope, hits)
            main.rows.empty = f"{NOTHING.removesuffix('.')} for {scope.user}. h leads to the other users."
            main.rows.empty += f" Note that {why}." if why else ""
            main.rows.set_items(hits, top)
        else:
            main.rows.say(f"This tries recall for {scope.user}. Esc and then h lead to the other users.")

    async def _page(self, selection: Selection, forgotten: bool, offset: int, limit: int) -> Page[Item]:
        page = await self.recall.chunks(selection, offset, limit, forgotten=forgotten)
        return Page([*page.items], page.total)

    def _show_users(self) -> None:
        wanted = fold(self._users_rail.filter)
        shown = [one for one in self._all_users if wanted in fold(f"{one.user or ''} {one.tenant or ''}")]
        self._users.empty = "No user matches."
        self._users.set_items(shown)
        self._users_rail.show_total(sum(bool(one.user) for one in shown))

    def on_lazy_list_moved(self, event: LazyList.Moved) -> None:
        if event.rows is not self._main.rows:
            self._load(from_top=True, delay=DEBOUNCE)

    def on_lazy_list_opened(self, event: LazyList.Opened) -> None:
        if event.rows is not self._main.rows:
            self.activate(self._main.content)
        elif chunk := self._main.chunk:
            actions = {"forget": self._forget, "restore": self._restore, "conversation": self._visit}
            dialog = ChunkDialog(chunk, self.workspace.clock())
            self.app.push_screen(dialog, lambda name: actions[name](chunk) if name else None)

    def on_input_submitted(self) -> None:
        if self.focused is self._main.field:
            self._asked = self._main.field.value
            self.activate(self._main.rows)
            self._load(from_top=True)

    def on_text_field_left(self) -> None:
        self.activate(self._main.content)

    # Moving about.

    def action_tab(self, tab: str) -> None:
        if tab in ("Query", "Briefing"):
            self._choose_user_of(self._main.chunk)
        self._main.switch_tab(tab)
        self.activate(self._main.field if tab == "Query" else self._main.content)
        self._load(from_top=True)

    def action_pane(self, step: int) -> None:
        widgets: list[Widget] = [self._agents, self._users, self._main.content]
        at = widgets.index(self.active) if self.active in widgets else len(widgets) - 1
        self.activate(widgets[(at + step) % len(widgets)])

    async def action_find(self) -> None:
        if self.active in (self._users, self._main.viewer):
            await super().action_find()
        else:
            self.action_tab("Query")

    def rail_to_filter(self) -> Rail[Any] | None:
        return self._users_rail if self.active is self._users else None

    def viewer_in_use(self) -> Viewer | None:
        return self._main.viewer if self._main.viewer.display else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        tabs = {"forget": ("Chunks", "Query"), "restore": ("Forgotten",)}.get(action, TABS)
        return self._main.tab in tabs

    def filter_changed(self, rail: Rail[Any], undone: bool) -> None:
        self._show_users()
        self._load(from_top=True, delay=DEBOUNCE)

    def _choose_user_of(self, chunk: Chunk | None) -> None:
        """These tabs are for one user: if none is chosen, the one whose chunk is under the cursor."""
        if chunk and chunk.user and not self._users_rail.filter and self._users.index == 0:
            owners = [(one.user, one.tenant) for one in self._all_users]
            if (chunk.user, chunk.tenant) in owners:
                self._users.set_items(self._all_users, owners.index((chunk.user, chunk.tenant)))

    # Changing things.

    def action_forget(self) -> None:
        self._with_chunk(self._forget)

    def action_restore(self) -> None:
        self._with_chunk(self._restore)

    def action_conversation(self) -> None:
        self._with_chunk(self._visit)

    def _with_chunk(self, act: Callable[[Chunk], None]) -> None:
        if chunk := self._main.chunk:
            act(chunk)
        else:
            self.notice("There is no chunk under the cursor.")

    def _visit(self, chunk: Chunk) -> None:
        if chunk.role == "knowledge":
            self.notice(f"This chunk is from the file {chunk.ref}.")
        elif choice := self._agents.current:
            self.app.go("memory", source=choice.source, ref=chunk.ref, position=chunk.position)

    def _forget(self, chunk: Chunk) -> None:
        if chunk.state != "forgotten":
            ForgetFlow(self, self.recall, chunk, partial(self._load, users=True)).start()

    def _restore(self, chunk: Chunk) -> None:
        async def restore() -> None:
            restored = await self.recall.restore(chunk.id)
            held = (
                "" if restored.text else " It stays withheld while another chunk with its text is forgotten."
            )
            self.notice(
                f"Chunk {chunk.id} was deleted at its source. Its repeats are restored."
                if restored.gone
                else f"Chunk {chunk.id} is restored.{held}"
            )
            self._load(users=True)

        if chunk.state == "forgotten":
            start_job(self, chunk.id, restore)

    def action_index(self) -> None:
        def progress(what: str, done: int, total: int) -> None:
            self._main.set_notes(gauge(done / total, f"{what}: {number(done)} of {number(total)}"))

        async def index() -> None:
            try:
                await self.workspace.refresh()
                # Where a database has several sets of tables, the one under the cursor is the one chosen.
                is_ambiguous = any(one.is_ambiguous for one in self.workspace.sources)
                only = self._agents.current if is_ambiguous else None
                report = await self.recall.update(source=only.source if only else None, progress=progress)
                what = only.label if only else "All sources and knowledge files"
                done = f"{what}: {render.report_words(report)}"
                self.notice(" ".join([done, *(f"Skipped {one}" for one in report.skipped)]))
            finally:
                self._is_indexing = False
                self._main.set_notes()
                if self.is_attached and self.app.is_running:  # also after a failure, to show what was indexed
                    await self.reload()

        if not self._is_indexing:
            self._is_indexing = True
            self._main.set_notes(Text("Indexing…", ACCENT))
            if not self.recall.index.exists:
                self._main.content.say("The chunks appear when it is done. r shows those so far.")
            start_job(self, "index", index)

    def action_back(self) -> None:
        if self._is_indexing:
            self.workers.cancel_group(self, "index")
            self.notice("Indexing is stopped. i goes on from here.")
        else:
            super().action_back()

    def action_meaning(self) -> None:
        async def switch() -> None:
            self.notice("" if self.recall.is_semantic else f"Loading {DEFAULT_MODEL}…")
            await self.recall.use_model(None if self.recall.is_semantic else DEFAULT_MODEL)
            self.notice(f"Queries go by {'meaning and words' if self.recall.is_semantic else 'words alone'}.")
            self._load()

        start_job(self, "meaning", switch)
