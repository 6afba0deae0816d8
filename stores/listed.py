"""A reader for stores that can only list their conversations and load one whole."""

from abc import abstractmethod
from collections.abc import AsyncIterator, Sequence

from stores.models.base import Page
from stores.models.memory import EVERYTHING, Conversation, Filter, History, User
from stores.reader import MAX_CANDIDATES, Match, MemoryReader, Size


class ListedReader(MemoryReader):
    """Subclasses give `listing`, `history` and `version`. The rest is worked out in memory."""

    @abstractmethod
    async def listing(self) -> list[Conversation]:
        """Every conversation, newest first."""

    @abstractmethod
    async def history(self, conversation: Conversation) -> History | None:
        """One of the listing, whole, or None if it is gone."""

    async def stream(self, refs: Sequence[str], *, media: bool = True) -> AsyncIterator[History]:
        for conversation in await self.conversations(refs):
            if history := await self.history(conversation):
                yield history

    async def page(
        self, where: Filter = EVERYTHING, offset: int = 0, limit: int | None = None
    ) -> Page[Conversation]:
        found = await self._matching(where)
        return Page(found[offset:][:limit], len(found))

    async def rank(self, ref: str, where: Filter = EVERYTHING) -> int | None:
        return next((index for index, one in enumerate(await self._matching(where)) if one.ref == ref), None)

    async def updates(self, where: Filter = EVERYTHING) -> dict[str, str]:
        return {one.ref: one.updated_at for one in await self._matching(where)}

    async def users(self, text: str = "", offset: int = 0, limit: int | None = None) -> Page[User]:
        users: dict[str, User] = {}
        for one in await self.listing():
            if text.casefold() in one.user_id.casefold():
                if one.user_id not in users:
                    users[one.user_id] = User(
                        user_id=one.user_id,
                        conversation_count=0,
                        agent_ids=[],
                        last_interaction_at=one.updated_at,
                    )
                user = users[one.user_id]
                user.conversation_count += 1
                user.agent_ids += [agent for agent in one.agent_ids if agent not in user.agent_ids]
        return Page(list(users.values())[offset:][:limit], len(users))

    async def conversations(self, refs: Sequence[str]) -> list[Conversation]:
        by_ref = {one.ref: one for one in await self.listing()}
        return [by_ref[ref] for ref in refs if ref in by_ref]

    async def find(self, name: str) -> list[Match]:
        matches = [
            Match(0 if one.ref == name else 1 if one.session_id == name else 2, one)
            for one in await self.listing()
            if one.session_id == name or one.ref.startswith(name)
        ]
        return sorted(matches, key=lambda match: match.rank)[:MAX_CANDIDATES]

    async def size(self) -> Size:
        listing = await self.listing()
        return Size(len(listing), sum(one.message_count for one in listing), None)

    async def _matching(self, where: Filter) -> list[Conversation]:
        text = where.text.casefold()
        return [
            one
            for one in await self.listing()
            if where.user in (None, one.user_id)
            and where.session_id in (None, one.session_id)
            and (not where.session_ids or one.session_id in where.session_ids)
            and (where.agent is None or where.agent in one.agent_ids)
            and any(
                text in name.casefold() for name in (one.title or "", one.session_id, one.user_id, one.ref)
            )
        ]
