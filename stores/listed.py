"""Readers that keep their list of conversations in memory, as no query can filter or sort it."""

from abc import abstractmethod
from collections.abc import AsyncIterator, Sequence
from typing import Protocol

from stores.folding import fold
from stores.models.base import Page
from stores.models.memory import EVERYTHING, Conversation, Filter, History, User
from stores.reader import MAX_CANDIDATES, Match, MemoryReader, Size, conversation_batches
from stores.scans import ScanPart, SearchHints


class Entry(Protocol):
    """As much of a conversation as filtering and sorting need."""

    @property
    def ref(self) -> str: ...
    @property
    def session_id(self) -> str: ...
    @property
    def user_id(self) -> str: ...
    @property
    def title(self) -> str | None: ...
    @property
    def agent_ids(self) -> Sequence[str]: ...
    @property
    def updated_at(self) -> str: ...


class EntryReader(MemoryReader):
    """Subclasses give `entries`, and describe only the conversations that are asked for."""

    @abstractmethod
    async def entries(self) -> Sequence[Entry]:
        """One for every conversation, newest first."""

    async def page(
        self, where: Filter = EVERYTHING, offset: int = 0, limit: int | None = None
    ) -> Page[Conversation]:
        found = await self.matching(where)
        return Page(await self.conversations([one.ref for one in found[offset:][:limit]]), len(found))

    async def rank(self, ref: str, where: Filter = EVERYTHING) -> int | None:
        return next((index for index, one in enumerate(await self.matching(where)) if one.ref == ref), None)

    async def updates(self, where: Filter = EVERYTHING) -> dict[str, str]:
        return {one.ref: one.updated_at for one in await self.matching(where)}

    async def refs(self, where: Filter = EVERYTHING) -> list[str]:
        return [one.ref for one in await self.matching(where)]

    async def users(self, text: str = "", offset: int = 0, limit: int | None = None) -> Page[User]:
        own: dict[str, list[Entry]] = {}
        for one in await self.entries():
            own.setdefault(one.user_id, []).append(one)
        found = [entries for user, entries in own.items() if fold(text) in fold(user)]
        return Page([self._user(entries) for entries in found[offset:][:limit]], len(found))

    async def find(self, name: str) -> list[Match]:
        if exact := await self.conversations([name]):
            return [Match(0, exact[0])]
        entries = await self.entries()
        refs = [one.ref for one in entries if one.session_id == name]
        refs += [one.ref for one in entries if one.session_id != name and one.ref.startswith(name)]
        found = await self.conversations(refs[:MAX_CANDIDATES])
        return [Match(1 if one.session_id == name else 2, one) for one in found]

    async def search_parts(self, hints: SearchHints) -> Sequence[ScanPart]:
        return conversation_batches([one.ref for one in await self.matching(hints.where)])

    async def matching(self, where: Filter) -> Sequence[Entry]:
        if where == EVERYTHING:
            return await self.entries()
        text = fold(where.text)
        return [
            one
            for one in await self.entries()
            if where.user in (None, one.user_id)
            and where.session_id in (None, one.session_id)
            and (not where.session_ids or one.session_id in where.session_ids)
            and (where.agent is None or where.agent in (one.agent_ids or self.agents))
            and any(text in fold(name) for name in (one.title or "", one.session_id, one.user_id, one.ref))
        ]

    def _user(self, entries: list[Entry]) -> User:
        agents = dict.fromkeys(agent for one in entries for agent in one.agent_ids or self.agents)
        return User(entries[0].user_id, len(entries), list(agents), entries[0].updated_at)


class ListedReader(EntryReader):
    """For stores that can only list their conversations and load one whole."""

    @abstractmethod
    async def listing(self) -> list[Conversation]:
        """Every conversation, newest first."""

    @abstractmethod
    async def history(self, conversation: Conversation) -> History | None:
        """One of the listing, whole, or None if it is gone."""

    async def entries(self) -> Sequence[Entry]:
        return await self.listing()

    async def stream(self, refs: Sequence[str], *, media: bool = True) -> AsyncIterator[History]:
        for conversation in await self.conversations(refs):
            if history := await self.history(conversation):
                yield history

    async def conversations(self, refs: Sequence[str]) -> list[Conversation]:
        by_ref = {one.ref: one for one in await self.listing()}
        return [by_ref[ref] for ref in refs if ref in by_ref]

    async def size(self) -> Size:
        listing = await self.listing()
        return Size(len(listing), sum(one.message_count for one in listing), None)
