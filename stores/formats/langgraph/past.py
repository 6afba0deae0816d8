"""Every message that a thread once had and has no longer: in forks, in subgraphs, or removed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from stores.decoder import Decoder
from stores.formats.langgraph.ids import is_next_step, time_of
from stores.formats.langgraph.queries import Queries
from stores.formats.langgraph.records import record_of
from stores.formats.langgraph.reducer import as_list, id_of
from stores.formats.langgraph.rows import CheckpointSpan, StoredThread, whole
from stores.formats.langgraph.state import Channels, State
from stores.formats.langgraph.values import Unread
from stores.models.past import Branch, OtherUsage, Past
from stores.models.record import Record

_CHECKPOINTS_A_READ = 64


@dataclass(eq=False)
class CheckpointedMessage:
    """A message, and a checkpoint that took it in."""

    thread: StoredThread
    checkpoint_id: str
    message: Any
    id: str | None
    is_added: bool
    """A write added it. Else it was met in a whole list, and may be older."""


class ThreadPast(NamedTuple):
    past: Past
    first_saved: dict[str | None, str]
    """By its id, the first checkpoint that held each message, even if no write accounts for it."""


async def read_pasts(queries: Queries, format: Decoder, states: Sequence[State]) -> dict[str, ThreadPast]:
    """By ref. The states are those of every namespace of some threads, and are given all their writes."""
    sightings: dict[str, list[CheckpointedMessage]] = defaultdict(list)
    removed_ids: dict[str, set[str | None]] = defaultdict(set)
    spans = [whole(state.thread, state.channel) for state in states]
    writes = await queries.writes(spans)
    for state, span in zip(states, spans, strict=True):
        thread = state.thread
        state.take_writes(span, writes[thread])
        for write in state.writes:
            items, shapes, clears_first = write.update
            for item, shape in zip(items, shapes, strict=True):
                message_id = shape.id if shape else None
                if shape and shape.type == "remove":
                    removed_ids[thread.id].add(message_id)
                else:
                    seen = CheckpointedMessage(
                        thread, thread.saved_in(write), item, message_id, not clears_first
                    )
                    sightings[thread.id].append(seen)
    gaps = [gap for state in states for gap in _gaps(state)]
    for sighting in await _sightings_in(queries, gaps):
        sightings[sighting.thread.id].append(sighting)
    parents = await queries.parents(list({gap.thread for gap in gaps if not gap.thread.namespace}))
    return {
        thread.id: _Sorter(format, state, parents[thread], removed_ids[thread.id]).past(sightings[thread.id])
        for state in states
        if not (thread := state.thread).namespace
    }


def _gaps(state: State) -> list[CheckpointSpan]:
    """The checkpoints whose messages no write may account for, as with `durability="exit"`."""
    return [
        CheckpointSpan(state.thread, checkpoint_id, checkpoint_id, state.channel)
        for previous, checkpoint_id in pairwise([None, *state.thread.checkpoint_ids])
        if checkpoint_id and not is_next_step(previous, checkpoint_id)
    ]


async def _sightings_in(queries: Queries, gaps: list[CheckpointSpan]) -> list[CheckpointedMessage]:
    """Each checkpoint repeats most of the one before it, which is passed over."""
    found: list[CheckpointedMessage] = []
    previous: dict[StoredThread, dict[str | int, Any]] = defaultdict(dict)
    for start in range(0, len(gaps), _CHECKPOINTS_A_READ):
        some = gaps[start : start + _CHECKPOINTS_A_READ]
        rows = await queries.checkpoints(some)
        for thread, checkpoint_id, _, channel in some:
            row, before = rows[thread].get(checkpoint_id), previous[thread]
            previous[thread] = {}
            for index, message in enumerate(as_list(Channels.of(row).values.get(channel)) if row else ()):
                message_id = id_of(message)
                previous[thread][message_id or index] = message
                if before.get(message_id or index) != message:
                    found.append(CheckpointedMessage(thread, checkpoint_id, message, message_id, False))
    return found


class _Sorter:
    """Tells the sightings of one thread's current messages from the others, and puts those in branches."""

    def __init__(
        self, format: Decoder, state: State, parents: dict[str, str | None], removed_ids: set[str | None]
    ) -> None:
        self._format = format
        self._current = [
            CheckpointedMessage(state.thread, state.head.id, message, id_of(message), False)
            for message in state.messages
        ]
        self._positions = {one.id: position for position, one in enumerate(self._current) if one.id}
        self._is_unread = any(isinstance(message, Unread) for message in state.messages)
        """Nobody can then tell which messages the state still holds."""
        self._forks = _forks(state.head.id, parents)
        self._removed_ids = removed_ids
        self._records: dict[CheckpointedMessage, Record] = {}

    def past(self, sightings: list[CheckpointedMessage]) -> ThreadPast:
        sightings = [one for one in sightings if not isinstance(one.message, Unread)]
        sightings.sort(key=lambda one: one.checkpoint_id)
        own = (one for one in reversed(sightings) if one.id and not one.thread.namespace)
        first_saved = {one.id: one.checkpoint_id for one in own}
        branches = self._branches(sightings)
        return ThreadPast(Past(branches, self._other_usage(branches)), first_saved)

    def _branches(self, sightings: list[CheckpointedMessage]) -> list[Branch]:
        left = self._left_behind(sightings)
        if not left:
            return []
        summaries = [one for one in sightings if not one.is_added and self._is_summary(one)]
        last_summary = summaries[-1].checkpoint_id if summaries else ""
        branches: dict[tuple[str, object], Branch] = {}
        after, reached = None, set()
        for one in sightings:
            if one in left:
                name, group = self._fate(one, last_summary)
                branch = branches.setdefault((name, group or after), Branch(name, after, []))
                record = self._record(one)
                record.position, record.created_at = len(branch.records), time_of(one.checkpoint_id) or None
                branch.records.append(record)
            if one.id in self._positions and one.id not in reached and not one.thread.namespace:
                reached.add(one.id)
                after = self._positions[one.id]
        return list(branches.values())

    def _left_behind(self, sightings: list[CheckpointedMessage]) -> set[CheckpointedMessage]:
        """The first sighting of each message, or version of one, that is not current."""
        versions = defaultdict(list)
        for one in self._current:
            versions[one.id].append(one)
        left = set()
        # What a subgraph hands to its parent is the parent's.
        for one in sorted(sightings, key=lambda one: bool(one.thread.namespace)):
            if one.id and not any(self._is_same(one, known) for known in versions[one.id]):
                versions[one.id].append(one)
                left.add(one)
        if nameless := [one for one in sightings if not one.id]:
            added_ids = {one.id for one in sightings if one.is_added and one.id}
            unexplained = [one for one in (*self._current, *left) if one.id not in added_ids]
            left |= self._nameless_left_behind(nameless, Counter(map(self._content, unexplained)))
        return left

    def _nameless_left_behind(
        self, nameless: list[CheckpointedMessage], unexplained: Counter[str]
    ) -> set[CheckpointedMessage]:
        """A message that is written without an id gets one later, so only its content tells which it is."""
        left, known = set(), set(unexplained)
        for one in reversed([one for one in nameless if one.is_added]):
            content = self._content(one)
            known.add(content)
            unexplained[content] -= 1
            if unexplained[content] < 0:
                left.add(one)
        for one in nameless:
            if (content := self._content(one)) not in known:
                known.add(content)
                left.add(one)
        return left

    def _fate(self, one: CheckpointedMessage, last_summary: str) -> tuple[str, str | None]:
        """The name of its branch, and what tells that from others of the name, if not its place."""
        if namespace := one.thread.namespace:
            return (
                f"subgraph {' > '.join(level.partition(':')[0] for level in namespace.split('|'))}",
                namespace,
            )
        if one.checkpoint_id in self._forks:
            return "abandoned fork", self._forks[one.checkpoint_id]
        if one.id in self._positions:
            return "replaced", None
        if self._is_unread:
            return "written by earlier steps", None
        if one.id not in self._removed_ids and one.checkpoint_id < last_summary:
            return "removed by a summary", last_summary
        return "removed", None

    def _other_usage(self, branches: list[Branch]) -> list[OtherUsage]:
        """A response counts once, however often it was edited."""
        found, counted = [], set[str | None]()
        for branch in branches:
            for record in branch.records:
                if record.generation and record.generation.usage and not self._is_counted(record, counted):
                    counted.add(record.key)
                    found.append(
                        OtherUsage(branch.name, record.created_at, record.generation, is_left_behind=True)
                    )
        return found

    def _is_counted(self, record: Record, counted: set[str | None]) -> bool:
        if record.key in self._positions:
            current = self._record(self._current[self._positions[record.key]]).generation
            if current and current.usage:
                return True
        return record.key is not None and record.key in counted

    def _is_same(self, one: CheckpointedMessage, other: CheckpointedMessage) -> bool:
        """Loading and saving a message changes its stored form, but not its content."""
        return bool(one.message == other.message) or self._content(one) == self._content(other)

    def _is_summary(self, one: CheckpointedMessage) -> bool:
        message = self._record(one).message
        return bool(message and message.is_summary)

    def _content(self, one: CheckpointedMessage) -> str:
        record = self._record(one)
        usage = record.generation and record.generation.usage
        return repr((record.role, record.message.parts if record.message else record.stored_text, usage))

    def _record(self, one: CheckpointedMessage) -> Record:
        if one not in self._records:
            self._records[one] = record_of(self._format, 0, one.message)
        return self._records[one]


def _forks(head: str, parents: dict[str, str | None]) -> dict[str, str]:
    """For each checkpoint that is no ancestor of the head, the first checkpoint of its fork."""
    others, first = dict(parents), head
    ancestor: str | None = head
    while ancestor in others:
        first, ancestor = ancestor, others.pop(ancestor)
    forks: dict[str, str] = {}
    continued = set()
    for checkpoint_id in sorted(others):
        parent = others[checkpoint_id]
        # Where an ancestor has been deleted, those before it are no fork.
        if ancestor is None or checkpoint_id > first:
            is_next = parent in forks and parent not in continued
            forks[checkpoint_id] = forks[parent] if parent and is_next else checkpoint_id
            continued.add(parent)
    return forks
