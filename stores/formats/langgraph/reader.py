"""Reads LangGraph's checkpoints. A thread is a conversation, and its id is the ref."""

import asyncio
from collections.abc import AsyncIterator, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from sys import intern

from stores.db.base import Database
from stores.db.table import Table
from stores.decoder import Decoder
from stores.editing import WriteBack
from stores.formats.langgraph.dating import read_times
from stores.formats.langgraph.ids import time_of
from stores.formats.langgraph.memories import read_memories
from stores.formats.langgraph.past import ThreadPast, read_pasts
from stores.formats.langgraph.queries import Queries
from stores.formats.langgraph.records import checkpoint_of, conversation_of, failure_of, records_of
from stores.formats.langgraph.state import State, read_states
from stores.formats.langgraph.tables import Tables
from stores.formats.langgraph.values import json_text
from stores.listed import EntryReader, ListedReader
from stores.models.memory import DEFAULT_USER, EVERYTHING, Conversation, Filter, History
from stores.models.past import LongTermMemory, Past
from stores.reader import Size, candidates_of
from stores.scans import Candidate, ConversationBatch, ScanPart, SearchHints
from stores.times import parse_time

_FIRST_THREADS, _MOST_THREADS = 16, 64
_BYTES_A_READ = 4_000_000


@dataclass(slots=True)
class _Head:
    """A thread in the list."""

    ref: str
    checkpoint_id: str
    user_id: str
    title = None
    agent_ids = ()

    @property
    def session_id(self) -> str:
        return self.ref

    @property
    def updated_at(self) -> str:
        return time_of(self.checkpoint_id)


class LangGraphReader(EntryReader):
    def __init__(self, db: Database, format: Decoder, tables: Tables) -> None:
        self.db = db
        self.format = format
        self.kind = db.kind
        self.tables = tables
        self.tables_name = tables.checkpoints.label
        self.identity = f"{db.identity}#{self.tables_name}"
        self.queries = Queries(db, tables)
        self._listed: tuple[Hashable, list[_Head]] | None = None
        self._listing = asyncio.Lock()

    async def version(self) -> Hashable:
        return await self.db.version()

    async def entries(self) -> Sequence[_Head]:
        async with self._listing:  # Those who ask at the same time share one read.
            version = await self.version()
            if self._listed is None or self._listed[0] != version:
                rows = await self.queries.heads()
                self._listed = (
                    version,
                    [_Head(ref, head, intern(user or DEFAULT_USER)) for ref, head, user in rows],
                )
            return self._listed[1]

    async def updates(self, where: Filter = EVERYTHING) -> dict[str, str]:
        """A step in progress adds messages without a new checkpoint, so its thread has no time to go by."""
        unfinished = await self.queries.unfinished()
        return {
            ref: "" if ref in unfinished else time for ref, time in (await super().updates(where)).items()
        }

    async def conversations(self, refs: Sequence[str]) -> list[Conversation]:
        return [self._conversation(state) async for states in self._states(refs) for state in states]

    async def stream(self, refs: Sequence[str], *, media: bool = True) -> AsyncIterator[History]:
        async for states in self._states(refs):
            async for history in self._histories(states):
                yield history

    async def candidates(self, hints: SearchHints, part: ScanPart) -> AsyncIterator[Iterable[Candidate]]:
        """Most of the work is in dating and decoding messages, which only threads with the text need."""
        from stores.db.prefilter import Prefilter

        assert isinstance(part, ConversationBatch)
        tests = [Prefilter(text).test() for text in (hints.text, *hints.also) if text]
        async for states in self._states(part.refs):
            newest = parse_time(time_of(states[0].head.id)) if states else None
            if hints.has_enough and newest and hints.since and newest < hints.since:
                return
            for state in states:
                with suppress(ValueError):  # It is too deep to tell.
                    text = json_text(state.messages).encode(errors="backslashreplace").decode()
                    if not all(test(text) for test in tests):
                        state.messages, state.unfinished = [], []
            yield [one async for history in self._histories(states) for one in candidates_of(history)]

    async def pasts(self, refs: Sequence[str]) -> dict[str, Past]:
        return {ref: one.past async for _, found in self._pasts(refs) for ref, one in found.items()}

    async def stream_with_past(self, refs: Sequence[str], *, media: bool = True) -> AsyncIterator[History]:
        """The past also dates the messages of runs that saved only their end, so usage gets the right day."""
        async for states, found in self._pasts(refs):
            async for history in self._histories([state for state in states if not state.thread.namespace]):
                history.past, first_saved = found[history.conversation.ref]
                for record in history.records:
                    record.created_at = record.created_at or time_of(first_saved.get(record.key, "")) or None
                yield history

    async def memories(self, user: str | None = None) -> list[LongTermMemory]:
        if self.tables.store is None:
            return []
        known = {head.user_id for head in await self.entries()} - {DEFAULT_USER} if user is None else ()
        return await read_memories(self.db, self.tables.store, known, user)

    async def size(self) -> Size:
        """No table counts the messages, so every head is read."""
        refs, tables = await self.refs(), self.tables
        counts = [len(state.messages) async for states in self._states(refs) for state in states]
        own = [table for table in (tables.checkpoints, tables.writes, tables.blobs, tables.store) if table]
        return Size(len(counts), sum(counts), await self.db.size(own))

    async def generation(self) -> str:
        return self.format.title

    def write_back(self) -> WriteBack:
        from stores.formats.langgraph.write_back import LangGraphWriteBack

        return LangGraphWriteBack(self.format)

    async def _histories(self, states: list[State]) -> AsyncIterator[History]:
        threads = [state.thread for state in states]
        errors, times = await asyncio.gather(self.queries.errors(threads), read_times(self.queries, states))
        for state, own_times in zip(states, times, strict=True):
            yield History(
                self._conversation(state),
                records_of(self.format, state, own_times),
                [failure_of(self.format, error) for error in errors[state.thread]],
                checkpoint_of(self.format, state),
            )

    def _conversation(self, state: State) -> Conversation:
        return conversation_of(self.format, state, self.agents_of(None))

    async def _states(self, refs: Sequence[str]) -> AsyncIterator[list[State]]:
        for some in self._batches(refs):
            yield await read_states(self.queries, await self.queries.threads(some))

    async def _pasts(self, refs: Sequence[str]) -> AsyncIterator[tuple[list[State], dict[str, ThreadPast]]]:
        for some in self._batches(refs):
            states = await read_states(self.queries, await self.queries.threads(some, with_subgraphs=True))
            yield states, await read_pasts(self.queries, self.format, states)

    def _batches(self, refs: Sequence[str]) -> Iterator[Sequence[str]]:
        """No index tells a thread's size, so each batch is sized by how much the one before it read."""
        start, size = 0, _FIRST_THREADS
        while some := refs[start : start + size]:
            before = self.queries.bytes_read
            yield some
            fitting = len(some) * _BYTES_A_READ // max(1, self.queries.bytes_read - before)
            start, size = start + size, max(1, min(fitting, 4 * size, _MOST_THREADS))


class StoreOnlyReader(ListedReader):
    """A long-term store without checkpoints beside it: memories, and no conversations."""

    def __init__(self, db: Database, format: Decoder, store: Table) -> None:
        self.db = db
        self.format = format
        self.kind = db.kind
        self.tables_name = store.label
        self.identity = f"{db.identity}#{self.tables_name}"
        self._store = store

    async def version(self) -> Hashable:
        return await self.db.version()

    async def listing(self) -> list[Conversation]:
        return []

    async def history(self, conversation: Conversation) -> None:
        return None

    async def memories(self, user: str | None = None) -> list[LongTermMemory]:
        return await read_memories(self.db, self._store, (), user)
