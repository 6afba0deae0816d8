"""What every source of conversations can answer."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from stores.decoder import Decoder
from stores.editing import CannotRepair, WriteBack
from stores.models.base import Page
from stores.models.generation import COUNTERS, UNKNOWN_MODEL
from stores.models.memory import (
    EVERYTHING,
    Conversation,
    Ends,
    Failure,
    Filter,
    History,
    Outline,
    Stamp,
    User,
)
from stores.models.past import LongTermMemory, OtherUsage, Past
from stores.models.record import Record
from stores.scans import (
    Candidate,
    ConversationBatch,
    Deletion,
    Owner,
    PartUsage,
    Responses,
    ScanPart,
    SearchHints,
    UsageFilter,
)
from stores.times import is_within, parse_time, quarter_of

MAX_CANDIDATES = 20
FIRST_BATCH, LARGEST_BATCH = 16, 500
"""Conversations in a part of a scan. The parts start small, so that a first answer comes soon."""


class Size(NamedTuple):
    conversations: int
    messages: int
    bytes: int | None


class Match(NamedTuple):
    """`rank` is 0 for a ref, 1 for a session id and 2 for the start of a ref."""

    rank: int
    conversation: Conversation


class MemoryReader(ABC):
    """Conversations come newest first. Every failure is a StoreError.

    Whatever is not abstract is worked out from `stream`: slow but right, and there to be overridden.
    """

    format: Decoder
    kind: str
    """The adapter: `sqlite`, `postgres`, `drizzle`, `prisma`, or a custom store's name."""
    identity: str
    """Stable across runs and spellings: the resolved path, or server and database, and the table."""
    tables_name = ""
    """Names its set of tables among the others of a database: `acme.anvia_memory_sessions`."""
    is_redacted = False
    """It reads an export in which secrets were masked."""
    agents: Sequence[str] = ()
    """Whose memory this is. Empty when nobody has said."""
    _open: tuple[Hashable, list[History]] | None = None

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

    async def refs(self, where: Filter = EVERYTHING) -> list[str]:
        """As `updates`, less the times, which take half of its memory."""
        return list(await self.updates(where))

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

    async def pasts(self, refs: Sequence[str]) -> dict[str, Past]:
        """By ref, what was left behind and what else was paid for. Opening never waits for it."""
        return {}

    async def past(self, ref: str) -> Past:
        return (await self.pasts([ref])).get(ref) or Past()

    async def stream_with_past(self, refs: Sequence[str], *, media: bool = True) -> AsyncIterator[History]:
        """As `stream`, with `past` filled in."""
        for start in range(0, len(refs), LARGEST_BATCH):
            some, pasts = refs[start : start + LARGEST_BATCH], None
            async for history in self.stream(some, media=media):
                if history.past is None:
                    pasts = await self.pasts(some) if pasts is None else pasts
                    if past := pasts.get(history.conversation.ref):
                        history = replace(history, records=[*map(past.charged, history.records)], past=past)
                yield history

    async def memories(self, user: str | None = None) -> list[LongTermMemory]:
        """What the framework remembers across conversations: this user's and nobody's, or else all."""
        return []

    async def outline(self, ref: str) -> Outline | None:
        for history in await self._open_history(ref):
            positions = [record.position for record in history.records]
            return Outline(history.conversation, positions, history.failures, history.checkpoint)
        return None

    async def outline_and_tail(self, ref: str, count: int) -> tuple[Outline | None, list[Record]]:
        """The outline, with up to `count` last records, less media, if that saves a trip to a server."""
        return await self.outline(ref), []

    async def ends(self, ref: str) -> Ends | None:
        """A follower asks this after every change, so it should not cost more as a conversation grows."""
        if outline := await self.outline(ref):
            positions = outline.positions
            return Ends(range(positions[0], positions[-1] + 1) if positions else range(0), outline.failures)
        return None

    async def records(self, ref: str, positions: range, *, media: bool = True) -> list[Record]:
        histories = await self._open_history(ref)
        return [record for history in histories for record in history.records if record.position in positions]

    async def tail(self, ref: str, start: int, limit: int) -> History | None:
        """The first record and those from `start` on, at a cost that does not grow with the conversation.

        Its messages are not counted, and its failures not read. None if the store cannot do that, or if
        there may be more than `limit` such records.
        """
        return None

    async def positions_with(self, ref: str, positions: range, text: str) -> Collection[int]:
        """Those whose record may hold the text, where that is quicker to tell than to read them."""
        return positions

    async def stamps(self, ref: str, positions: range) -> list[Stamp]:
        return [Stamp(one.position, one.run_id, one.created_at) for one in await self.records(ref, positions)]

    async def search_parts(self, hints: SearchHints) -> Sequence[ScanPart]:
        """The source cut into parts for `candidates`, the newest first."""
        return conversation_batches(await self.refs(hints.where))

    async def candidates(self, hints: SearchHints, part: ScanPart) -> AsyncIterator[Iterable[Candidate]]:
        """All in this part that may be a hit, a bounded number at a time."""
        assert isinstance(part, ConversationBatch)
        previous = None
        async for history in self.stream(part.refs, media=False):
            updated = parse_time(history.conversation.updated_at)
            if hints.has_enough and updated and hints.since and updated < hints.since:
                return
            yield candidates_of(history, only_records=history.conversation is previous)
            previous = history.conversation

    async def usage_parts(self, counted: UsageFilter) -> Sequence[ScanPart]:
        """The source cut into parts for `usage`."""
        return conversation_batches(await self.refs(counted.where))

    async def usage(self, counted: UsageFilter, part: ScanPart) -> PartUsage:
        assert isinstance(part, ConversationBatch)
        groups, deletions, users, previous = defaultdict(list), [], {}, None
        async for history in self.stream_with_past(part.refs, media=False):
            about = history.conversation
            paid: list[Record | OtherUsage] = [record for record in history.records if record.is_response]
            if about is not previous and history.past:
                paid += history.past.other_usage
            previous, users[about.ref] = about, about.user_id
            for one in paid:
                moment = parse_time(one.created_at or about.updated_at)
                if not one.is_copy and is_within(moment, counted.since, counted.until):
                    used = one.generation if one.generation and one.generation.usage else None
                    model = (used.model or UNKNOWN_MODEL) if used else None
                    counters = tuple(used.usage.get(name, 0) for name in COUNTERS) if used else ()
                    groups[about.ref, quarter_of(moment), used.provider if used else None, model].append(
                        counters
                    )
            deletions += [
                Deletion(about.ref, quarter_of(parse_time(record.created_at or about.updated_at)))
                for record in history.records
                if record.message and record.message.compacted_count
            ]
        responses = [Responses(*group, counters) for group, counters in groups.items()]
        return PartUsage(responses, deletions, users)

    async def late_deletions(self, counted: UsageFilter) -> list[Deletion]:
        """Asked if the source changed during a usage scan, whose parts may then have missed a compaction."""
        return []

    @abstractmethod
    async def version(self) -> Hashable:
        """A cheap value that changes whenever the conversations may have."""

    @abstractmethod
    async def size(self) -> Size: ...

    async def generation(self) -> str | None:
        """Which releases of the framework wrote this, as far as that can be told."""
        return None

    async def cancelled_runs(self, ref: str) -> list[Failure]:
        """Oldest first. Only Studio keeps them."""
        return []

    def write_back(self) -> WriteBack:
        """How a repair of its conversations is written as a script. Raises CannotRepair with the reason."""
        raise CannotRepair("No script can be written for this kind of source. Repair the database behind it.")

    @property
    def schema(self) -> str:
        """The Postgres schema of its tables."""
        return self.tables_name.rpartition(".")[0]

    def is_named(self, name: str) -> bool:
        return name in (self.tables_name, self.schema)

    def agents_of(self, named: str | None) -> list[str]:
        """A conversation that names its agent belongs to that one; any other, to all of the store's."""
        return [named] if named else list(self.agents)

    async def _open_history(self, ref: str) -> list[History]:
        """The conversation that is being paged through is kept, and read again only after a change."""
        key = ref, await self.version()
        if self._open is None or self._open[0] != key:
            self._open = key, await self.histories([ref])
        return self._open[1]


def candidates_of(history: History, only_records: bool = False) -> list[Candidate]:
    owner = Owner.of(history.conversation)
    found = [Candidate(owner, record) for record in history.records]
    if not only_records:
        found += [Candidate(owner), *(Candidate(owner, failure) for failure in history.failures)]
        found += [Candidate(owner, history.checkpoint)] if history.checkpoint else []
    return found


def conversation_batches(refs: list[str]) -> list[ConversationBatch]:
    batches, start, size = [], 0, FIRST_BATCH
    while some := refs[start : start + size]:
        batches.append(ConversationBatch(len(some), some))
        start, size = start + size, min(4 * size, LARGEST_BATCH)
    return batches
