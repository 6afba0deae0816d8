"""A message in its place in a conversation."""

from dataclasses import dataclass, field

from stores import jsontext
from stores.models.base import Json, present
from stores.models.generation import Generation
from stores.models.messages import Message
from stores.times import parse_time


def not_loaded(size: int) -> str:
    """The error of a cell that is too large."""
    return f"not loaded: {size:,} bytes is over the limit of {jsontext.MAX_BYTES >> 20} MB"


REWOUND = "rewound"
_FROM_OTHER_ROWS = ("generation", "leftOut", "continues")


@dataclass(slots=True)
class Record:
    """One stored message in its place. Without a `message`, `error` says why."""

    position: int
    role: str
    run_id: str | None = None
    turn: int | None = None
    created_at: str | None = None
    message: Message | None = None
    generation: Generation | None = None
    """The message's, or what the store keeps beside the message. An invalid one may have it too."""
    key: str | None = field(default=None, compare=False)
    """What names its row in the database, for a repair."""
    stored_text: str | None = field(default=None, compare=False)
    """The cell as it is stored. A read without media may leave it out of a large valid record."""
    error: str | None = None
    unloaded_size: int | None = None
    """The bytes of a message that is too large to load. Nothing is then known of it but the role."""
    left_out: str | None = None
    """Why the framework does not send it to the model: `rewound`, `paused run`."""
    continues: bool = False
    """The reply that it is a piece of goes on in a later record, which has the usage of all of it."""
    is_copy: bool = False
    """It was copied from another conversation, and was paid for there."""

    @property
    def is_response(self) -> bool:
        return self.role == "assistant" and not self.continues

    @property
    def is_taken_back(self) -> bool:
        """The user went back to before it, so nothing should remember it."""
        return self.left_out == REWOUND

    def unloaded(self, size: int) -> "Record":
        self.stored_text, self.error, self.unloaded_size = "", not_loaded(size), size
        return self

    def row_body(self) -> Json:
        """Less what other rows tell of it. Its turn's usage, for one, may be saved after it."""
        return {key: value for key, value in self.body().items() if key not in _FROM_OTHER_ROWS}

    def body(self) -> Json:
        bad_time = self.created_at is not None and not parse_time(self.created_at)
        is_beside = self.message is not None and self.generation is not self.message.generation
        return present(
            position=self.position,
            role=self.role,
            runId=self.run_id,
            turn=self.turn,
            createdAt=self.created_at,
            message=self.message and self.message.stored,
            raw=None if self.message else self.stored_text,
            error=self.error or ("createdAt is not a time" if bad_time else None),
            generation=self.generation.body() if self.generation and is_beside else None,
            leftOut=self.left_out,
            continues=self.continues or None,
            isCopy=self.is_copy or None,
        )
