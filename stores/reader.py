"""What every source of conversations can answer."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Collection, Hashable, Sequence
from typing import NamedTuple

from stores.models.base import Page
from stores.models.memory import (
    EVERYTHING,
    Conversation,
    Failure,
    Filter,
    History,
    Outline,
    Record,
    Stamp,
    User,
)

MAX_CANDIDATES = 20


class Size(NamedTuple):
    conversations: int
    messages: int
    bytes: int | None


class Match(NamedTuple):
    """`rank` is 0 for a ref, 1 for a session id and 2 for the start of a ref."""

    rank: int
    conversation: Conversation


class MemoryReader(ABC):
    """Conversations come newest first. Every failure is a StoreError."""

    kind: str
    """The adapter: `sqlite`, `postgres`, `drizzle`, `prisma`, or a custom store's name."""
    identity: str
    """Stable across runs and spellings: the resolved path, or server and database, and the table."""
    agents: Sequence[str] = ()
    """Whose memory this is. Empty when nobody has said."""

    @abstractmethod
    async def page(
        self, where: Filter = EVERYTHING, offset: int = 0, limit: int | None = None
    ) -> Page[Conversation]: ...

    @abstractmethod
    async def rank(self, ref: str, where: Filter = EVERYTHING) -> int | None:
        """The conversation's index in `page(where)`."""

    @abstractmethod
    async def updates(self, where: Filter = EVERYTHING) -> dict[str, str]:
        """Every ref with its update time: the cheap way to list a whole store."""

    async def refs(self) -> list[str]:
        """As `updates`, less the times, which take half of its memory."""
        return list(await self.updates())

    async def named_agents(self) -> set[str]:
        return {agent for user in (await self.users()).items for agent in user.agent_ids}

    @abstractmethod
    async def users(self, text: str = "", offset: int = 0, limit: int | None = None) -> Page[User]: ...

    @abstractmethod
    async def conversations(self, refs: Sequence[str]) -> list[Conversation]:
        """In the order asked for, less those that are gone."""

    @abstractmethod
    async def find(self, name: str) -> list[Match]:
        """What a user may mean by `name`, up to MAX_CANDIDATES."""

    @abstractmethod
    def stream(self, refs: Sequence[str], *, media: bool = True) -> AsyncIterator[History]:
        """Conversations in the order asked for, less those that are gone, in bounded memory.

        A long one comes as several histories in a row, which share all but their records.
        Without `media`, large base64 may be left out (see `Message.shed_media`).
        """

    async def histories(self, refs: Sequence[str], *, media: bool = True) -> list[History]:
        """As `stream`, with each conversation whole."""
        whole: list[History] = []
        async for part in self.stream(refs, media=media):
            if whole and whole[-1].conversation is part.conversation:
                whole[-1].records += part.records
            else:
                whole.append(part)
        return whole

    @abstractmethod
    async def outline(self, ref: str) -> Outline | None: ...

    @abstractmethod
    async def records(self, ref: str, positions: range, *, media: bool = True) -> list[Record]: ...

    async def positions_with(self, ref: str, positions: range, text: str) -> Collection[int]:
        """Those whose record may hold the text, where that is quicker to tell than to read them."""
        return positions

    @abstractmethod
    async def stamps(self, ref: str, positions: range) -> list[Stamp]: ...

    @abstractmethod
    async def version(self) -> Hashable:
        """A cheap value that changes whenever the conversations may have."""

    @abstractmethod
    async def size(self) -> Size: ...

    async def generation(self) -> str | None:
        """Which releases of Anvia wrote this, as far as that can be told."""
        return None

    async def cancelled_runs(self, ref: str) -> list[Failure]:
        """Oldest first. Only Studio keeps them."""
        return []

    def agents_of(self, named: str | None) -> list[str]:
        """A conversation that names its agent belongs to that one; any other, to all of the store's."""
        return [named] if named else list(self.agents)
