"""Conversations and what is stored in them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from stores import jsontext
from stores.formats.anvia.messages import decode_message
from stores.models.base import Json, Model, present
from stores.models.generation import Generation, decode_generation
from stores.models.messages import Message, anvia_metadata
from stores.times import parse_time

DEFAULT_USER = "default"
_NOT_LOADED = "not loaded"


def not_loaded(size: int) -> str:
    """The error of a cell that is too large."""
    return f"{_NOT_LOADED}: {size:,} bytes is over the limit of {jsontext.MAX_BYTES >> 20} MB"


@dataclass(kw_only=True)
class Conversation(Model):
    ref: str
    session_id: str
    user_id: str
    agent_ids: list[str]
    created_at: str
    updated_at: str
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


EVERYTHING = Filter()


@dataclass(slots=True)
class Record:
    """One stored row. It has a `message`, or else the `raw` text and the `error` in it."""

    position: int
    role: str
    run_id: str | None
    turn: int | None
    created_at: str | None
    message: Message | None
    raw: str | None = None
    error: str | None = None

    @property
    def is_too_large(self) -> bool:
        """Nothing is known of its message but the role. The error tells, as only that is in an export."""
        return self.error is not None and self.error.startswith(_NOT_LOADED)

    @property
    def generation(self) -> Generation | None:
        """What was spent stays true when some other part of the message is invalid."""
        stored = self.message.raw if self.message else jsontext.loads_or_text(self.raw or "")
        return decode_generation(anvia_metadata(stored, "generation"))

    def body(self) -> Json:
        bad_time = self.created_at is not None and not parse_time(self.created_at)
        return present(
            position=self.position,
            role=self.role,
            runId=self.run_id,
            turn=self.turn,
            createdAt=self.created_at,
            message=self.message and self.message.raw,
            raw=self.raw,
            error=self.error or ("createdAt is not a time" if bad_time else None),
        )


@dataclass(slots=True)
class Failure:
    """A failed run: whatever was thrown, and the run's messages so far, prompt first."""

    run_id: str | None
    created_at: str
    error: Any
    raw_messages: Any
    is_cancelled: bool = False
    """Only from `MemoryReader.cancelled_runs`: it is no error, so no JSON and no check has it."""

    @property
    def messages(self) -> list[Message]:
        decoded = []
        for raw in self.raw_messages if isinstance(self.raw_messages, list) else ():
            with suppress(ValueError):  # it stays visible in `raw_messages`
                decoded.append(decode_message(raw))
        return decoded

    @property
    def reason(self) -> str:
        if isinstance(self.error, dict) and isinstance(message := self.error.get("message"), str):
            return message
        return self.error if isinstance(self.error, str) else jsontext.dumps(self.error)

    def body(self) -> Json:
        stored = present(runId=self.run_id, createdAt=self.created_at, messages=self.raw_messages)
        return stored | {"error": self.error}


@dataclass(slots=True)
class Checkpoint:
    """Later 1.x compaction: `summary` stands for the rows up to `through`. Without one, see `error`."""

    raw: Any
    summary: Message | None = None
    through: int = -1
    generation: int = 0
    error: str | None = None

    @classmethod
    def decode(cls, raw: Any) -> "Checkpoint":
        match raw:
            case {
                "version": 1,
                "generation": int(generation),
                "summarizedThroughPosition": int(through),
                "summary": stored,
            } if generation >= 1 and through >= 0:
                try:
                    summary = decode_message(stored)
                except ValueError as error:
                    return cls(raw, error=f"its summary is invalid: {error}")
                if summary.compacted_count is None:
                    return cls(raw, error="its summary is not marked as a compaction summary")
                return cls(raw, summary, through, generation)
        return cls(raw, error="it is not a version 1 checkpoint with a generation, summary and position")


@dataclass(slots=True)
class History:
    """A whole conversation."""

    conversation: Conversation
    records: list[Record]
    failures: list[Failure] = field(default_factory=list)
    checkpoint: Checkpoint | None = None


@dataclass(slots=True)
class Outline:
    """A conversation without its messages: enough to read any window of them."""

    conversation: Conversation
    positions: Sequence[int]
    failures: list[Failure]
    checkpoint: Checkpoint | None


class Stamp(NamedTuple):
    """When a record was written, and by which run."""

    position: int
    run_id: str | None
    created_at: str | None
