"""The three rails. Each knows its filter, and how to load and draw its rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Self

from rich.text import Text

from stores.models.base import Page
from stores.models.memory import Conversation, Filter, User
from studio_tui import render
from studio_tui.core.project.sources import Source
from studio_tui.core.running.head_start import PAGE
from studio_tui.core.views.lists import list_conversations, list_sources, list_users
from studio_tui.core.workspace import Workspace
from studio_tui.render import lists
from studio_tui.render.table import sides
from studio_tui.render.text import ACCENT, MUTED, number
from studio_tui.ui.widgets.lazy_list import LazyList
from studio_tui.ui.widgets.rail import Rail

if TYPE_CHECKING:
    from studio_tui.core.checks import Finding, Severity


MAX_SOURCES_SHOWN = 4
LONGEST_CHECKED_UNOPENED = 2000
"""A longer conversation gets its mark when it is opened."""


class SourcesRail(Rail[Source]):
    def __init__(self, workspace: Workspace) -> None:
        rows = LazyList(
            lists.source_rows, lambda one: one.ref, lines=2, empty="No source matches.", id="sources"
        )
        super().__init__("Sources", rows, name_of=lambda one: one.label)
        self._workspace = workspace
        self._fit()

    def load(self, selected: Source) -> None:
        found = list_sources(self._workspace, text=self.filter).items
        self.rows.set_items(found, next((at for at, one in enumerate(found) if one is selected), 0))
        self.show_total(len(found))
        self._fit()

    def _fit(self) -> None:
        self.styles.height = 2 + 2 * max(1, min(len(self._workspace.sources), MAX_SOURCES_SHOWN))


@dataclass
class Everyone:
    conversation_count: int
    user_id: None = None


class UsersRail(Rail[User | Everyone]):
    def __init__(self, workspace: Workspace) -> None:
        rows = LazyList(self._draw, lambda one: one.user_id or "", id="users")
        super().__init__("Users", rows, name_of=lambda one: "all" if one.user_id is None else one.user_id)
        self._workspace = workspace

    async def load(self, source: Source, selected: str | None) -> str | None:
        """List the users, and give the selected one: None, for everyone, if `selected` is not listed."""
        text = self.filter

        async def page(offset: int, limit: int) -> Page[User | Everyone]:
            users = await self._workspace.head_start.ask(
                list_users, source, text, max(0, offset - 1), limit - (not offset)
            )
            if not offset:  # a second line, where there are agents to name
                self.rows.row_lines = 1 + any(user.agent_ids for user in users.items)
            first = [] if offset else [Everyone((await list_conversations(source, limit=0)).total)]
            return Page([*first, *users.items], users.total + 1)

        await self.rows.show(page, None if selected is not None else 0)
        if self.selected != selected and selected is not None:
            await self.rows.show(page, await self._index_of(source, selected))
        self.show_total(self.rows.total - 1)
        return self.selected

    @property
    def selected(self) -> str | None:
        return self.rows.current.user_id if self.rows.current else None

    async def _index_of(self, source: Source, user_id: str) -> int:
        offset, limit = 0, PAGE
        while users := (await list_users(source, self.filter, offset, limit)).items:
            for index, user in enumerate(users, offset + 1):
                if user.user_id == user_id:
                    return index
            offset, limit = offset + limit, 100 * PAGE
        return 0

    def _draw(self, user: User | Everyone, width: int) -> list[Text]:
        if isinstance(user, Everyone):
            return [
                sides("All users", Text(f"{number(user.conversation_count)}     ", MUTED), width),
                Text(" of any agent", MUTED),
            ]
        return lists.user_rows(user, self._workspace.clock(), width)


class _Version(NamedTuple):
    """A conversation as it was when it was checked. Another source may have one with the same ref."""

    source: str
    ref: str
    updated_at: str

    @classmethod
    def of(cls, source: Source, conversation: Conversation) -> Self:
        return cls(source.reader.identity, conversation.ref, conversation.updated_at)


class ConversationsRail(Rail[Conversation]):
    def __init__(self, workspace: Workspace) -> None:
        rows = LazyList(self._draw, lambda one: one.ref, lines=2, id="conversations")
        super().__init__("Conversations", rows, 30, 0.23)
        self._workspace = workspace
        self._worst: dict[_Version, Severity | None] = {}
        """The worst finding of each conversation that has been checked."""
        self._source: Source | None = None
        self._compared: Conversation | None = None

    @property
    def current_has_error(self) -> bool:
        return self.rows.current is not None and self._worst_of(self.rows.current) == "error"

    def set_compared(self, conversation: Conversation | None) -> None:
        """Show which one waits to be compared with another."""
        self._compared = conversation
        self.rows.restyle()

    async def load(self, source: Source, user: str | None, selected: str | None) -> None:
        """Select the conversation with this ref if it is listed, or without one the newest."""
        where, self._source = Filter(user=user, text=self.filter), source
        self.rows.empty = (
            f"No name, user or ref holds “{self.filter}”. Esc clears this; f searches the messages."
            if self.filter
            else "No conversations yet. Run the agent, then press r, or F to follow."
        )
        index = await source.reader.rank(selected, where) if selected else 0
        await self.rows.show(
            partial(self._workspace.head_start.ask, list_conversations, source, where), index
        )
        self.show_total(self.rows.total)

    async def check_rows_in_view(self, source: Source) -> None:
        """Mark the conversations in view. The open one gets its mark from its survey."""
        from studio_tui.core.checks import check_conversations

        new = [one for one in self.rows.in_view if _Version.of(source, one) not in self._worst]
        short = [
            one
            for one in new
            if one.message_count <= LONGEST_CHECKED_UNOPENED and one is not self.rows.current
        ]
        if short:
            refs, provider = [one.ref for one in short], self._workspace.provider
            self.mark(source, short, await check_conversations(self._workspace, source, refs, provider))

    def mark(
        self, source: Source, conversations: Sequence[Conversation], findings: Sequence["Finding"]
    ) -> None:
        from studio_tui.core.checks import worst

        for one in conversations:
            own = [finding for finding in findings if finding.ref == one.ref]
            self._worst[_Version.of(source, one)] = worst(own)
        self.rows.restyle()

    def forget_marks(self) -> None:
        self._worst.clear()

    def _worst_of(self, conversation: Conversation) -> "Severity | None":
        return self._worst.get(_Version.of(self._source, conversation)) if self._source else None

    def _draw(self, conversation: Conversation, width: int) -> list[Text]:
        severity = self._worst_of(conversation)
        mark = render.checks.severity_mark(severity) if severity else Text()
        if self._compared and self._compared.ref == conversation.ref:
            mark = Text.assemble(("◆ diff", ACCENT), " " if mark else "", mark)
        return lists.conversation_rows(conversation, mark, self._workspace.clock(), width)
