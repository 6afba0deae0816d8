"""Conversations and what is stored in them."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from stores import jsontext
from stores.models.base import Json, Model, present
from stores.models.messages import Message
from stores.models.past import Past
from stores.models.record import Record

DEFAULT_USER = "default"


@dataclass(kw_only=True)
class Conversation(Model):
    ref: str
    session_id: str
    user_id: str
    agent_ids: list[str]
    created_at: str
    updated_at: str
    """Both times are empty where the store keeps none."""
    message_count: int
    title: str | None = None
    metadata: Any = None
    scope_key: str | None = None
    anonymous: bool | None = None
    """True when no user is stored: a real user can be called `default` too."""
    preview: str | None = None
    unplaced_count: int | None = None
    """Messages whose position is no integer, and which therefore cannot be shown."""
    raw_metadata: str | None = None
    error: str | None = None
    """What is wrong with the metadata or the times, which are then given as stored."""

    @property
    def name(self) -> str:
        return self.title or self.session_id


@dataclass
class User(Model):
    user_id: str
    conversation_count: int
    agent_ids: list[str]
    last_interaction_at: str


@dataclass(frozen=True, slots=True)
class Filter:
    """Which conversations. `text` is looked for in the title, session id, ref and user."""

    user: str | None = None
    agent: str | None = None
    session_id: str | None = None
    text: str = ""
    session_ids: tuple[str, ...] = ()
    """Any of these, which takes one pass where asking for each would take many."""


EVERYTHING = Filter()


@dataclass(slots=True)
class Failure:
    """A failed run: whatever was thrown, and the run's messages so far, prompt first."""

    run_id: str | None
    created_at: str
    error: Any
    stored_messages: Any = None
    messages: list[Message] = field(default_factory=list)
    """Those of `stored_messages` that are valid."""
    is_cancelled: bool = False
    """Only from `MemoryReader.cancelled_runs`: it is no error, so no JSON and no check has it."""

    @property
    def reason(self) -> str:
        if isinstance(self.error, dict) and isinstance(message := self.error.get("message"), str):
            return message
        return self.error if isinstance(self.error, str) else jsontext.dumps(self.error)

    def body(self) -> Json:
        stored = present(runId=self.run_id, createdAt=self.created_at, messages=self.stored_messages)
        return stored | {"error": self.error}


@dataclass(slots=True)
class Checkpoint:
    """A compaction that keeps its rows: `summary` stands for those up to `through`. Else see `error`."""

    stored: Any
    summary: Message | None = None
    through: int = -1
    generation: int = 0
    error: str | None = None

    def problem(self, positions: Sequence[int]) -> str | None:
        """Why it cannot be used, given the conversation's positions in order. None if it is valid."""
        if self.summary is None:
            return f"The checkpoint is invalid: {self.error}."
        index = bisect_left(positions, self.through)
        if index == len(positions) or positions[index] != self.through:
            return f"The checkpoint summarises the rows up to #{self.through}, and there is no such row."
        return None


@dataclass(slots=True)
class History:
    """A whole conversation."""

    conversation: Conversation
    records: list[Record]
    failures: list[Failure] = field(default_factory=list)
    checkpoint: Checkpoint | None = None
    past: Past | None = None
    """None where it has not been read: see `MemoryReader.pasts`."""


@dataclass(slots=True)
class Outline:
    """A conversation without its messages: enough to read any window of them."""

    conversation: Conversation
    positions: Sequence[int]
    failures: list[Failure]
    checkpoint: Checkpoint | None


class Ends(NamedTuple):
    """The positions from a conversation's first record to its last, and its failed runs."""

    span: range
    failures: list[Failure]


class Stamp(NamedTuple):
    """When a record was written, and by which run."""

    position: int
    run_id: str | None
    created_at: str | None
