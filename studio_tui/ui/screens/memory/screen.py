"""Wires the rails to each other and to the open conversation."""

import asyncio
from collections.abc import Iterable
from typing import Any

from textual.binding import Binding
from textual.widget import Widget

from stores import StoreError
from stores.models.memory import Conversation, Filter
from studio_tui import render
from studio_tui.core.project.sources import Source
from studio_tui.render.lists import user_name
from studio_tui.render.transcript import removal_notice
from studio_tui.ui.base_screen import BaseScreen
from studio_tui.ui.jobs import DEBOUNCE, start_job
from studio_tui.ui.screens.memory.conversation import TABS, ConversationPane
from studio_tui.ui.screens.memory.rails import ConversationsRail, SourcesRail, UsersRail
from studio_tui.ui.screens.memory.tab import Target
from studio_tui.ui.widgets.lazy_list import LazyList
from studio_tui.ui.widgets.panes import PaneStack, ScreenColumn
from studio_tui.ui.widgets.rail import Rail
from studio_tui.ui.widgets.tab_bar import tab_bindings
from studio_tui.ui.widgets.viewer import Viewer

MARKS_DELAY = 0.15
NO_SOURCES = "Give `Studio` agents with a memory, or a database as `db=`."
MEMORIES_SHOWN = 500


class MemoryScreen(BaseScreen):
    ROW_ACTIONS = ("next_mark(1)",)
    BINDINGS = [
        Binding("e", "next_mark(1)", "faults", tooltip="Next finding or failed run"),
        Binding("E", "next_mark(-1)", tooltip="Previous finding or failed run", show=False),
        Binding("w", "repair", "repair", tooltip="Show the repair of its errors; again, save the script"),
        Binding("d", "diff", tooltip="Diff: mark it, or compare it with the marked one", show=False),
        Binding("M", "memories", "memories", tooltip="Long-term memories of the selected user"),
        *tab_bindings(TABS),
        Binding("o", "studio('sessions')", tooltip="Open its session in Studio's store", show=False),
        Binding("O", "studio('traces')", tooltip="Open its traces", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.sources, self.users = SourcesRail(self.workspace), UsersRail(self.workspace)
        self.conversations, self.pane = ConversationsRail(self.workspace), ConversationPane(self.workspace)
        self.user: str | None = None
        self._chosen: Source | None = None
        self._selected: Conversation | None = None
        """The selected conversation, which is remembered while its source is unavailable."""
        self._before_filter: tuple[Conversation | None, str | None] = None, None
        self._users_are_stale = True
        self._provider = self.workspace.provider
        self._marked: tuple[Source, Conversation] | None = None
        """The first of the two conversations that `d` compares."""

    @property
    def source(self) -> Source:
        """The chosen source as it is now. A store that cannot be read may be listed under another ref."""
        sources, chosen = self.workspace.sources, self._chosen
        if not sources:
            raise StoreError("no sources", "no agent or database was given", NO_SOURCES)
        if chosen is None:
            return next((one for one in sources if one.available), sources[0])
        return max(sources, key=lambda one: (one.store is chosen.store, one.ref == chosen.ref))

    def columns(self) -> Iterable[ScreenColumn]:
        return PaneStack(self.sources, self.users, width=26, share=0.17), self.conversations, self.pane

    def first_focus(self) -> Widget:
        return self.conversations.rows

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.workspace.sources) and super().check_action(action, parameters)

    def offers(self, action: str) -> bool:
        if action == "repair":
            return self.conversations.current_has_error
        if action == "memories":
            return self.source.available and self.source.reader.format.keeps_memories
        return super().offers(action)

    def subject(self) -> tuple[Source, Conversation | Filter] | None:
        if not self.workspace.sources:
            return None
        conversation = self.conversations.rows.current
        if self.active in (self.sources.rows, self.users.rows) or conversation is None:
            return (self.source, Filter(user=self.user)) if self.source.available else None
        return self.source, conversation

    async def reload(self) -> None:
        reread = self._take_provider() or self.app.read_by_hand
        if reread:
            self.conversations.forget_marks()
        self._users_are_stale = True
        before = self._selected
        await self._load(before.ref if before else None, reread=reread)
        if before and self.source.available and not await self.source.reader.conversations([before.ref]):
            self.notice(f"{before.name} has been cleared.")

    async def visit(
        self,
        *_: Any,
        source: str | None = None,
        user: str | None = None,
        ref: str | None = None,
        position: int | None = None,
        find: str = "",
        written_at: str | None = None,
        focus: bool = True,
        **__: Any,
    ) -> None:
        """Open a source, a user's conversations, or a conversation at a message with `find` highlighted."""
        if reread := self._take_provider():
            self.conversations.forget_marks()
        self._chosen = self.workspace.source(source) if source else None
        self.user, self._users_are_stale = user, True
        for rail in self._rails:
            rail.filter = ""
        if focus:
            self.activate(self.pane.viewer if ref else self.conversations.rows)
        if ref:
            self.pane.open_at(self.source, ref, Target(position, find, written_at))
        await self._load(ref, reread, already_open=ref)
        if user is not None and self.user is None:
            self.notice(f"{user} has no conversations in this source, so all users are shown.")
        elif ref and self.source.available and not (self._selected and self._selected.ref == ref):
            self.notice("That conversation has been cleared since it was listed.")

    def reload_failed(self, error: StoreError) -> None:
        """What is on show stays, for it may be all that the user can get."""
        super().reload_failed(error)
        if not self.workspace.sources:
            for rail in self._rails:
                rail.rows.say("None.")
        if self.pane.opened is None:
            self.pane.close(error)

    def _take_provider(self) -> bool:
        """Whether the user has chosen another provider since the marks were made."""
        before, self._provider = self._provider, self.workspace.provider
        return before != self._provider

    @property
    def _rails(self) -> tuple[Rail[Any], ...]:
        return self.sources, self.users, self.conversations

    async def _load(self, ref: str | None, reread: bool = False, already_open: str | None = None) -> None:
        source, user = self.source, self.user
        self._chosen = source
        self.sources.load(source)
        if isinstance(source.state, StoreError):
            return self._show_unavailable(source, source.state)
        # The users take longest to count, and nothing waits for them.
        await asyncio.gather(
            self._load_conversations(source, ref, reread, already_open), self._load_users(source)
        )
        if self.user != user:
            await self._load_conversations(source, ref, reread, already_open)
        return None

    async def _load_users(self, source: Source) -> None:
        if self._users_are_stale:
            self.user = await self.users.load(source, self.user)
            self._users_are_stale = False

    async def _load_conversations(
        self, source: Source, ref: str | None, reread: bool, already_open: str | None
    ) -> None:
        shown = self.pane.opened.thread if self.pane.opened and self.pane.shows(source, ref or "") else None
        outdated = await shown.outdated_positions() if shown else {}
        replaced = sorted(position for position, is_replaced in outdated.items() if is_replaced)
        await self.conversations.load(source, self.user, ref)
        current, opened = self.conversations.rows.current, self.pane.opened
        if current or not self.conversations.filter:  # a filter that matches nothing does not lose the place
            self._selected = current
        if current is None:
            self.pane.close("Nothing to show.")
        elif current.ref != already_open:
            thread = opened.thread if opened and self.pane.shows(source, current.ref) else None
            if replaced and thread is shown and not self.workspace.notices:  # Those tell the cause.
                self.notice(removal_notice(replaced))
            if reread or outdated or not thread or thread.conversation != current:
                self.pane.open(source, current.ref)
        self._check_soon()

    def _show_unavailable(self, source: Source, error: StoreError) -> None:
        if self.pane.opened and self.pane.opened.thread.source.store is source.store:
            self.notice(error)  # it was readable: keep what is on show, and the place in it
            return
        for rail in (self.users, self.conversations):
            rail.rows.say("This source is unavailable.")
            rail.set_title(rail.heading)
        self.pane.close(error)

    def _reload_soon(self, ref: str | None = None) -> None:
        start_job(self, "reload", self._load, ref, delay=DEBOUNCE, failed=self.reload_failed)

    def _check_soon(self) -> None:
        start_job(
            self,
            "marks",
            self.conversations.check_rows_in_view,
            self.source,
            delay=MARKS_DELAY,
            background=True,
        )

    def on_lazy_list_moved(self, event: LazyList.Moved) -> None:
        if event.rows is self.conversations.rows:
            self._selected = event.item
            self.pane.open(self.source, event.item.ref, delay=DEBOUNCE)
            self._check_soon()
            return
        if event.rows is self.sources.rows:
            self._chosen, self._selected, self.user, self._users_are_stale = event.item, None, None, True
        else:
            self.user = event.item.user_id
        self._reload_soon()

    def on_lazy_list_opened(self) -> None:
        self.action_pane(1)

    def on_conversation_pane_surveyed(self, event: ConversationPane.Surveyed) -> None:
        if survey := event.opened.survey:
            thread = event.opened.thread
            self.conversations.mark(thread.source, [thread.conversation], survey.findings)
            self.show_keys()

    def on_viewer_followed(self, event: Viewer.Followed) -> None:
        self.start_reload(source=self.source.ref, ref=event.link)

    async def action_find(self) -> None:
        self._before_filter = self._selected, self.user
        await super().action_find()

    def action_back(self) -> None:
        self._before_filter = self._selected, self.user
        super().action_back()

    def rail_to_filter(self) -> Rail[Any] | None:
        return next((one for one in self._rails if one.rows is self.active), None)

    def filter_changed(self, rail: Rail[Any], undone: bool) -> None:
        if undone:
            self._selected, self.user = self._before_filter
        if rail is self.sources:
            self.sources.load(self.source)
            if self.sources.rows.current not in (None, self.source):
                self.on_lazy_list_moved(LazyList.Moved(self.sources.rows, self.sources.rows.current))
        else:
            self._users_are_stale |= rail is self.users
            self._reload_soon(self._selected.ref if self._selected and undone else None)

    def action_tab(self, title: str) -> None:
        self.pane.switch_tab(title)
        if not self.pane.display:
            self.activate(self.pane.viewer)

    def action_next_mark(self, step: int) -> None:
        async def go() -> None:
            if await self.pane.next_mark(step):
                self.activate(self.pane.viewer)
            else:
                self.notice("No findings or failed runs in this conversation. c checks all of them.")

        start_job(self.pane.viewer, "jump", go)

    def action_memories(self) -> None:
        """Show the memories of the user in the rail if that is active, or else of the conversation's."""
        from studio_tui.core.views.memories import list_memories
        from studio_tui.ui.screens.memory.memories_dialog import MemoriesDialog

        source, user, subject = self.source, self.user, self.subject()
        if subject and isinstance(subject[1], Conversation) and not subject[1].anonymous:
            user = subject[1].user_id

        async def show() -> None:
            found = await list_memories(source, user, limit=MEMORIES_SHOWN)
            pieces = render.memories.memories_pieces(
                found, source.reader.format, user, self.workspace.clock()
            )
            self.app.push_screen(MemoriesDialog(None if user is None else user_name(user), pieces))

        start_job(self, "memories", show)

    def action_repair(self) -> None:
        from studio_tui.core.checks import CheckQuery
        from studio_tui.ui.dialogs.repair import RepairDialog

        if conversation := self.conversations.rows.current:
            query = CheckQuery(ref=conversation.ref, source_ref=self.source.ref, provider=self._provider)
            self.app.push_screen(RepairDialog(query))
        else:
            self.notice("There is no conversation to repair.")

    def action_diff(self) -> None:
        from studio_tui.core.views.diff import DiffSide
        from studio_tui.ui.dialogs.diff import DiffDialog

        current, marked = self.conversations.rows.current, self._marked
        if current is None:
            self.notice("There is no conversation to compare.")
        elif marked is None:
            self._marked = self.source, current
            self.notice(f"Marked {current.name}. Press d on another conversation to compare them.")
        elif (marked[0].ref, marked[1].ref) == (self.source.ref, current.ref):
            self._marked = None
            self.notice("The mark is cleared.")
        else:
            self._marked = None
            self.app.push_screen(DiffDialog(DiffSide(*marked), DiffSide(self.source, current)))
        self.conversations.set_compared(self._marked and self._marked[1])

    def action_studio(self, name: str) -> None:
        if conversation := self.conversations.rows.current:
            self.app.go(name, session_id=conversation.session_id)
