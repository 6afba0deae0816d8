"""What the tables hold: threads, their checkpoints, and the writes that lead from one to the next."""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import NamedTuple

from stores.formats.langgraph.reducer import Update, update_of
from stores.formats.langgraph.values import Cell, unpack

MESSAGES = "messages"
SUMMARY_EVENT = "_summarization_event"
INTERRUPT = "__interrupt__"
DELTA_COUNTERS = "counters_since_delta_snapshot"
"""In a checkpoint's metadata: the delta channels that have no snapshot in it."""


@dataclass(eq=False)
class StoredThread:
    """The checkpoints of one thread in one namespace. A subgraph has a namespace of its own."""

    id: str
    namespace: str
    checkpoint_ids: list[str]
    """In order. The last is the head."""
    user: str | None = None

    def saved_in(self, write: "Write") -> str:
        """The id of the checkpoint that took in a write: the next one, if its step has finished."""
        ids = self.checkpoint_ids
        return ids[min(bisect_right(ids, write.checkpoint_id), len(ids) - 1)]

    def span_to(self, last: str, length: int, channel: str = MESSAGES) -> "CheckpointSpan":
        """So many checkpoints, of which this is the last."""
        ids = self.checkpoint_ids
        return CheckpointSpan(self, min(last, ids[max(0, bisect_right(ids, last) - length)]), last, channel)


class CheckpointSpan(NamedTuple):
    """A thread's checkpoints between two ids, both included."""

    thread: StoredThread
    first: str
    last: str
    channel: str = MESSAGES


@dataclass(slots=True)
class CheckpointRow:
    id: str
    parent: str | None
    metadata: str | None
    cell: Cell
    blobs: dict[str, Cell] = field(default_factory=dict)
    """By channel, on Postgres."""


@dataclass(slots=True)
class Write:
    """What a task wrote in the step after a checkpoint."""

    checkpoint_id: str
    task_path: str
    task_id: str
    idx: int
    channel: str
    cell: Cell
    _update: Update | None = None

    @property
    def update(self) -> Update:
        """For a write to the messages."""
        self._update = self._update or update_of(unpack(self.cell))
        return self._update


def whole(thread: StoredThread, channel: str = MESSAGES) -> CheckpointSpan:
    return CheckpointSpan(thread, thread.checkpoint_ids[0], thread.checkpoint_ids[-1], channel)
