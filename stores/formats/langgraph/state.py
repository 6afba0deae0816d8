"""A thread's messages as LangGraph's `get_state` gives them, for ordinary and delta channels alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from stores import jsontext
from stores.formats.langchain.shapes import object_at, shape_or_none
from stores.formats.langgraph.queries import Queries
from stores.formats.langgraph.reducer import Update, as_list, id_of, reduce
from stores.formats.langgraph.rows import (
    DELTA_COUNTERS,
    INTERRUPT,
    MESSAGES,
    SUMMARY_EVENT,
    CheckpointRow,
    CheckpointSpan,
    StoredThread,
    Write,
)
from stores.formats.langgraph.values import Unread, unpack
from stores.models.base import Json

_LONGEST_READ = 256
"""Checkpoints of one thread that are read at a time, on the way back to a delta channel's snapshot."""


@dataclass
class Channels:
    """What one checkpoint holds."""

    values: Json
    written: Json
    """By name, the channels that have been written to, whether or not they have a value here."""

    @classmethod
    def of(cls, row: CheckpointRow) -> "Channels":
        stored = unpack(row.cell)
        if not isinstance(stored, dict | Unread):
            stored = Unread("the checkpoint is no object", is_damaged=True)
        if isinstance(stored, Unread):
            return cls({MESSAGES: stored}, {})
        values = object_at(stored, "channel_values") | {name: unpack(one) for name, one in row.blobs.items()}
        if values.get(MESSAGES) is True:  # On Postgres this stands for a snapshot among the blobs.
            values[MESSAGES] = Unread("its snapshot of the messages is missing", is_damaged=True)
        return cls(values, object_at(stored, "channel_versions"))


@dataclass
class State:
    thread: StoredThread
    head: CheckpointRow
    channel: str = MESSAGES
    messages: list[Any] = field(default_factory=list)
    """Unpacked. One that cannot be read is an Unread."""
    unfinished: list[Any] = field(default_factory=list)
    """Those of the messages that a step added which has not finished."""
    summary_event: Any = None
    interrupts: list[Any] = field(default_factory=list)
    is_incomplete: bool = False
    """Checkpoints that hold a part of the messages have been deleted."""
    chain: list[str] = field(default_factory=list)
    """The ids of the checkpoints from the head back to the one that holds the messages."""
    writes: list[Write] = field(default_factory=list)
    writes_from: str = ""
    """`writes` has all those to the channel, from the checkpoint with this id on."""

    def take_writes(self, span: CheckpointSpan, writes: list[Write]) -> None:
        self.writes = [write for write in writes if write.channel == self.channel]
        self.writes_from = span.first

    @property
    def span(self) -> CheckpointSpan:
        return CheckpointSpan(self.thread, min(self.chain), max(self.chain), self.channel)


async def read_states(queries: Queries, threads: Sequence[StoredThread]) -> list[State]:
    """In the order given, less those that have been deleted meanwhile."""
    heads = await queries.checkpoints([thread.span_to(thread.checkpoint_ids[-1], 1) for thread in threads])
    states, wanted = [], []
    for thread in threads:
        for head in heads[thread].values():
            state = State(thread, head)
            states.append(state)
            if parent := _begin(state):
                wanted.append((state, parent))
    length = 32
    while wanted:
        rows = await queries.checkpoints([state.thread.span_to(parent, length) for state, parent in wanted])
        walked = [(state, _walk_back(state, parent, rows[state.thread])) for state, parent in wanted]
        wanted = [(state, parent) for state, parent in walked if parent]
        length = min(2 * length, _LONGEST_READ)
    writes = await queries.writes([state.span for state in states])
    for state in states:
        _apply(state, writes[state.thread])
    return states


def _begin(state: State) -> str | None:
    """Take what the head holds. Gives the parent's id if the messages lie further back."""
    channels = Channels.of(state.head)
    state.channel = _channel_of_messages(channels, state.head)
    state.summary_event = channels.values.get(SUMMARY_EVENT)
    state.chain = [state.head.id]
    state.messages = as_list(channels.values.get(state.channel))
    is_delta = state.channel not in channels.values and state.channel in channels.written
    return state.head.parent if is_delta else None


def _walk_back(state: State, wanted: str, rows: dict[str, CheckpointRow]) -> str | None:
    """Follow the parents to a snapshot. Gives the id to go on from, if these rows hold none."""
    state.is_incomplete = wanted not in rows
    seen = set(state.chain)
    while wanted in rows and wanted not in seen:
        row = rows[wanted]
        seen.add(wanted)
        state.chain.append(wanted)
        values = Channels.of(row).values
        if state.channel in values or row.parent is None:
            state.messages = as_list(values.get(state.channel))
            return None
        wanted = row.parent
    return None if state.is_incomplete or wanted in seen else wanted


def _apply(state: State, writes: list[Write]) -> None:
    state.take_writes(state.span, writes)
    for write in writes:
        if write.channel == INTERRUPT and write.checkpoint_id == state.head.id:
            state.interrupts += as_list(unpack(write.cell))
    steps: dict[str, list[Update]] = {checkpoint_id: [] for checkpoint_id in reversed(state.chain)}
    for write in state.writes:
        if write.checkpoint_id in steps:
            steps[write.checkpoint_id].append(write.update)
    pending = steps.pop(state.head.id)
    state.messages = reduce(state.messages, [update for step in steps.values() for update in step])
    if pending:
        saved_ids = {id_of(message) for message in state.messages} - {None}
        added = (item for update in pending if not update.clears_first for item in update.items)
        state.unfinished = [item for item in added if id_of(item) not in saved_ids]
        state.messages = reduce(state.messages, pending)


def _channel_of_messages(channels: Channels, head: CheckpointRow) -> str:
    """By convention that is `messages`. In a graph without it, it is the longest list of messages."""
    if MESSAGES in channels.written or MESSAGES in channels.values:
        return MESSAGES
    lists = {
        name: len(items)
        for name, value in channels.values.items()
        if isinstance(name, str) and (items := as_list(value)) and all(map(_is_clearly_a_message, items))
    }
    if lists:
        return max(lists, key=lambda name: lists[name])
    # A delta channel has no value to judge by.
    metadata = jsontext.loads_or_text(head.metadata or "")
    deltas = object_at(metadata, DELTA_COUNTERS) if isinstance(metadata, dict) else {}
    return next((name for name in deltas if "message" in name or "history" in name), MESSAGES)


def _is_clearly_a_message(item: Any) -> bool:
    shape = shape_or_none(item) if isinstance(item, dict) else None
    return shape is not None and "content" in shape.fields
