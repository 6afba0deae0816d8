"""How one format's stored values become the model. A bad value marks its own record and never raises."""

from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

from stores import jsontext
from stores.models.generation import Generation
from stores.models.memory import Checkpoint, Failure
from stores.models.messages import Message, ToolCall
from stores.models.record import Record
from stores.times import iso


class Decoder(ABC):
    """A reader's `format`. It needs no database, so that an export or an edited copy is read the same way."""

    name: str
    """As JSON and the rules of `check` have it: `anvia`."""
    title: str
    """As people write it: `Anvia`."""
    sends_unanswered_calls = True
    """False where the framework drops a call without a result before it asks the model."""
    skips_invalid_rows = False
    """The framework passes over a row that is no message, and loads the rest."""
    keeps_memories = False
    """The framework has long-term memories, which `MemoryReader.memories` gives."""
    context_note = ""
    """What else decides what the model gets, which only the application's code knows."""

    @abstractmethod
    def decode(self, stored: Any) -> Message:
        """One message, from its stored form as a JSON value. Raises ValueError with the cause."""

    def rejection(self, message: Message) -> str | None:
        """Why the framework itself would refuse to load a message that we can read."""
        return None

    def dialect(self, message: Message) -> str | None:
        """Which releases of the framework write a message of this shape, where it shows."""
        return None

    def provider_api(self, response: Message) -> str | None:
        """The API that gave a response, as `check --provider` names it, where the store tells."""
        return None

    def as_sent(self, message: Message) -> Message | None:
        """The message less what the framework keeps from the model. None if that leaves nothing."""
        return message

    def without_calls(self, message: Message, ids: set[str]) -> Message | None:
        """The message less these calls, in its stored form too. None if that leaves nothing."""
        if all(isinstance(part, ToolCall) and part.id in ids for part in message.parts):
            return None
        return self.decode(_without_items_naming(message.stored, ids))

    def generation_of_invalid(self, stored: Any) -> Generation | None:
        """What a response used stays true when some other part of its message is invalid."""
        return None

    def checkpoint(self, stored: Any) -> Checkpoint:
        return Checkpoint(stored, error=f"{self.title} keeps no checkpoints")

    def record(
        self,
        position: int,
        stored_text: str,
        role: object = "unknown",
        run_id: object = None,
        turn: object = None,
        created_at: object = None,
        key: object = None,
    ) -> Record:
        """A row whose message is JSON text. `role` is the row's own, and counts if the message is invalid."""
        record = Record(
            position,
            str(role),
            None if run_id is None else str(run_id),
            turn if type(turn) is int else None,
            None if created_at is None else iso(created_at),
            key=None if key is None else str(key),
            stored_text=stored_text,
        )
        if len(stored_text) > jsontext.MAX_BYTES:
            return record.unloaded(len(stored_text))
        try:
            stored = jsontext.loads(stored_text)
        except jsontext.TooDeep as error:
            record.error = f"{error} ({len(stored_text):,} characters)"
        except ValueError as error:
            record.error = str(error)
        else:
            self.fill(record, stored)
        return record

    def fill(self, record: Record, stored: Any) -> Record:
        """Give a record the message of this stored form, or else the reason why that is none."""
        try:
            message = record.message = self.decode(stored)
        except ValueError as error:
            record.error, record.generation = str(error), self.generation_of_invalid(stored)
            record.stored_text = record.stored_text or jsontext.dumps(stored)
        else:
            record.role, record.generation = message.role, message.generation
        return record

    def failure(self, run_id: object, created_at: object, error: Any, stored_messages: Any = None) -> Failure:
        messages = []
        for stored in stored_messages if isinstance(stored_messages, list) else ():
            with suppress(ValueError):  # It stays visible in `stored_messages`.
                messages.append(self.decode(stored))
        run = None if run_id is None else str(run_id)
        return Failure(run, iso(created_at), error, stored_messages, messages)


def _without_items_naming(stored: Any, ids: set[str]) -> Any:
    """Wherever a format keeps a message's calls, each is an item of an array, with its id inside it."""
    if isinstance(stored, dict):
        return {key: _without_items_naming(value, ids) for key, value in stored.items()}
    return [item for item in stored if not _names(item, ids)] if isinstance(stored, list) else stored


def _names(value: Any, ids: set[str]) -> bool:
    if isinstance(value, dict):
        return any(_names(inner, ids) for inner in value.values())
    return isinstance(value, str) and value in ids
