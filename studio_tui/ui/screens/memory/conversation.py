"""The pane of the open conversation: its tabs, and the place in it."""

import asyncio
from dataclasses import dataclass, replace
from importlib import import_module
from time import monotonic

from rich.text import Text
from textual.message import Message

from stores import StoreError
from stores.models.memory import Conversation
from studio_tui.core.conversation.thread import Thread
from studio_tui.core.project.sources import Source
from studio_tui.core.workspace import Workspace
from studio_tui.render.lists import user_name
from studio_tui.render.text import count, joined, line
from studio_tui.ui.base_app import BaseApp
from studio_tui.ui.jobs import start_job
from studio_tui.ui.screens.memory.tab import ConversationTab, OpenConversation, Target
from studio_tui.ui.widgets.panes import Pane
from studio_tui.ui.widgets.tab_bar import TabBar
from studio_tui.ui.widgets.viewer import END, START, Viewer
from studio_tui.ui.widgets.wrapped_document import LineAddress

TABS = {
    "Transcript": "transcript_tab",
    "Messages": "stored_tabs",
    "Records": "stored_tabs",
    "Ledger": "ledger_tab",
    "Context": "context_tab",
    "Info": "info_tab",
}
"""Each title's module, which holds `<Title>Tab` and is imported on first use."""

SURVEY_DELAY = 0.05
"""The conversation is painted first, and those that the cursor only passes are never read whole."""
GONE = "That message is no longer stored: it has been compacted or deleted. This is the nearest place."


class ConversationPane(Pane):
    app: BaseApp

    @dataclass
    class Surveyed(Message):
        opened: OpenConversation

    def __init__(self, workspace: Workspace) -> None:
        self.viewer, self._tabs = Viewer(id="conversation"), TabBar()
        super().__init__("Conversation", self._tabs, self.viewer, width=50)
        self.opened: OpenConversation | None = None
        self._workspace = workspace
        self._position: int | None = None
        """The message that the user is at; None at the end."""
        self._left_at: LineAddress | None = None
        self._wants_cost = False
        """The prices take a while to load, so they wait for the first visit to the Ledger."""
        self._is_surveying = False
        self._set_tab("Transcript")

    @property
    def tab(self) -> ConversationTab | None:
        document = self.viewer.document
        return document if self.opened and isinstance(document, ConversationTab) else None

    def shows(self, source: Source, ref: str) -> bool:
        thread = self.opened.thread if self.opened else None
        return thread is not None and (thread.source.ref, thread.conversation.ref) == (source.ref, ref)

    def open(self, source: Source, ref: str, delay: float = 0) -> None:
        """Open a conversation at its end. The one that is open already is read again in place."""
        self._start_opening(source, ref, Target(), delay)

    def open_at(self, source: Source, ref: str, target: Target) -> None:
        """Open a conversation in the transcript."""
        self.opened = None
        self._set_tab("Transcript")
        self._start_opening(source, ref, target, 0)

    def _start_opening(self, source: Source, ref: str, target: Target, delay: float) -> None:
        if not self.shows(source, ref):
            self.workers.cancel_group(self, "survey")
        start_job(self, "open", self._open, source, ref, target, delay=delay, failed=self.close)

    def close(self, reason: str | StoreError) -> None:
        self.workers.cancel_node(self)
        self.opened = None
        self.set_title("Conversation")
        self.viewer.say(reason)

    def switch_tab(self, title: str) -> None:
        self._set_tab(title)
        start_job(self, "tab", self._show)
        if title == "Ledger" and not self._wants_cost:
            self._wants_cost = True
            if self.opened:
                start_job(self, "survey", self._survey, False, background=True)

    async def next_mark(self, step: int) -> bool:
        """Step through the findings and failed runs, which the transcript shows."""
        while any(one.node is self and one.group == "open" and not one.is_finished for one in self.workers):
            await asyncio.sleep(0.005)  # else the answer would be about the conversation just left
        if self.opened is None:
            return False
        if self.opened.survey is None:
            await self._survey(is_following=False)
        marked = {*self.opened.findings_at, *(max(0, index) for index in self.opened.thread.failures_after)}
        if marked and self.tab_title != "Transcript":
            self._set_tab("Transcript")
            await self._show()
        return bool(marked) and await self.viewer.next_mark(sorted(marked), step)

    async def _open(self, source: Source, ref: str, target: Target) -> None:
        position = target.position
        followed = self.opened if self.shows(source, ref) and not self.app.read_by_hand else None
        earlier = followed.thread if followed else None
        thread = await Thread.open(source, ref, at_end=position is None, earlier=earlier)
        again = self.shows(source, ref)
        # Until the new survey arrives the old one stays, so that nothing flickers.
        opened = OpenConversation(
            self._workspace, thread, self.opened.survey if self.opened and again else None
        )
        if again:
            await self._reshow(opened)
        else:
            self.opened, self._position, self._left_at = opened, position, None
            await self._show()
        self._show_title()
        if target.find:
            await self.viewer.find(target.find, here=position is not None)
        if await self._is_gone(target):
            self.app.notice(GONE)
        is_following = followed is not None
        if not (is_following and self._is_surveying):  # else the survey under way goes on to the new records
            start_job(self, "survey", self._survey, is_following, delay=SURVEY_DELAY, background=True)

    async def _is_gone(self, target: Target) -> bool:
        """Whether what the user came to see has been compacted or deleted since it was found."""
        tab = self.tab
        if tab is None or target == Target():
            return False
        if target.position is None:
            return await tab.find(target.find, 0, 1) is None
        thread = tab.thread
        if thread.checkpoint and thread.checkpoint.through == target.position:
            return False
        index = thread.index_of(target.position)
        return not any(
            record.position == target.position
            and (target.written_at is None or record.created_at in (None, target.written_at))
            for record in await thread.read(index, index + 1)
        )

    async def _survey(self, is_following: bool) -> None:
        """While following, only new records are read at once, and the whole conversation now and then."""
        from studio_tui.core.views.survey import survey

        self._is_surveying, thread = True, None
        try:
            while self.opened and self.opened.thread is not thread:
                thread = self.opened.thread
                earlier = self.opened.survey if is_following else None
                found = await survey(self._workspace, thread, self._wants_cost, earlier)
                if not self.shows(thread.source, thread.conversation.ref):
                    return
                await self._reshow(replace(self.opened, survey=found))
                self._show_title()
                self.post_message(self.Surveyed(self.opened))
                is_following = True
        finally:
            self._is_surveying = False
        if thread is not None and not found.is_whole:
            delay = max(SURVEY_DELAY, found.renew_at - monotonic())
            start_job(self, "survey", self._survey, False, delay=delay, background=True)

    async def _show(self) -> None:
        """Show a new tab or conversation, at the message that the user is at."""
        while self.opened:
            tab = await self._make_tab(self.opened)
            at = await self._place_in(tab)
            await tab.load(min(at.item, len(tab) - 1))
            if self._is_current(tab):
                self.viewer.empty = tab.empty
                await self.viewer.show(tab, at)
                self._left_at = self.viewer.cursor
                return

    async def _place_in(self, tab: ConversationTab) -> LineAddress:
        index = tab.index_of(self._position or 0)
        if index is None:
            return START
        return END if self._position is None else LineAddress(await tab.item_showing(index))

    async def _reshow(self, opened: OpenConversation) -> None:
        """Show the same tab from newer data. The cursor stays on its message, or at the end."""
        old, self.opened = self.tab, opened
        tab = await self._make_tab(opened)
        await tab.load(min(self._same_place(old, tab).item, len(tab) - 1))
        if type(self.viewer.document) is not type(tab):
            await self._show()
        elif self._is_current(tab):
            unmoved = self._left_at == self.viewer.cursor
            await self.viewer.show(tab, self._same_place(self.tab, tab), keep=True)
            self._left_at = self.viewer.cursor if unmoved else None

    def _same_place(self, old: ConversationTab | None, new: ConversationTab) -> LineAddress:
        cursor = self.viewer.cursor
        if old is None or old.index_of(0) is None:
            return cursor
        if self.viewer.at_end:
            return END
        position = old.position_at(self.viewer.item)
        return cursor if position is None else cursor._replace(item=new.index_of(position) or 0)

    def _note_place(self) -> None:
        """A tab that lacks the message, and in which the user has not moved, does not change the place."""
        tab = self.tab
        if tab and tab.index_of(0) is not None and self.viewer.cursor != self._left_at:
            self._position = None if self.viewer.at_end else tab.position_at(self.viewer.item) or 0

    async def _make_tab(self, opened: OpenConversation) -> ConversationTab:
        module = import_module(f"{__package__}.{TABS[self.tab_title]}")
        tab: ConversationTab = getattr(module, f"{self.tab_title}Tab")(opened)
        await tab.prepare()
        return tab

    def _is_current(self, tab: ConversationTab) -> bool:
        return tab.opened is self.opened and type(tab).__name__ == f"{self.tab_title}Tab"

    def _set_tab(self, title: str) -> None:
        self._note_place()
        self.tab_title = title
        self._tabs.show(TABS, list(TABS).index(title))

    def _show_title(self) -> None:
        if self.opened:
            self.set_title(_title(self.opened, self.opened.thread.conversation))


def _title(opened: OpenConversation, conversation: Conversation) -> Text:
    totals = opened.survey and opened.survey.ledger.totals
    tokens = None
    if totals and totals.responses > totals.without_usage:
        is_floor = totals.incomplete or totals.without_usage
        tokens = f"{'≥ ' if is_floor else ''}{count(totals.counters['totalTokens'], 'token')}"
    name = line(conversation.name)
    name.truncate(40, overflow="ellipsis")
    user = None if conversation.anonymous else user_name(conversation.user_id).plain
    about = user, count(conversation.message_count, "message"), tokens
    return joined(name, *about, style="not bold")
