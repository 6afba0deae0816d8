"""Stored cells to models. A bad cell marks its own item and never raises."""

from collections.abc import Callable, Sequence
from typing import Any

from stores import jsontext
from stores.formats.anvia.messages import decode_message
from stores.models.memory import DEFAULT_USER, Checkpoint, Conversation, Failure, Record, not_loaded
from stores.times import iso, parse_time

PREVIEW_CHARS = 200


def make_record(
    position: int,
    role: object,
    run_id: object,
    turn: object,
    created_at: object,
    stored: str,
    reshape: Callable[[Any], Any] | None = None,
) -> Record:
    record = Record(
        position,
        str(role),
        None if run_id is None else str(run_id),
        turn if type(turn) is int else None,
        None if created_at is None else iso(created_at),
        None,
    )
    try:
        if len(stored) > jsontext.MAX_BYTES:
            return oversized(record, len(stored))
        value = jsontext.loads(stored)
        record.message = decode_message(reshape(value) if reshape else value)
        record.role = record.message.role
    except jsontext.TooDeep as error:
        record.raw, record.error = stored, f"{error} ({len(stored):,} characters)"
    except ValueError as error:
        record.raw, record.error = stored, str(error)
    return record


def oversized(record: Record, size: int) -> Record:
    """A placeholder for a message that is too large to load."""
    record.raw, record.error = "", not_loaded(size)
    return record


def make_conversation(
    ref: object,
    session_id: object,
    user_id: object,
    title: str | None,
    scope_key: object,
    metadata: str | None,
    created_at: object,
    updated_at: object,
    agent_ids: Sequence[str],
    message_count: int,
    preview: str | None = None,
) -> Conversation:
    times = {"createdAt": created_at, "updatedAt": updated_at}
    problems = [f"{name} is not a time" for name, value in times.items() if not parse_time(value)]
    parsed = raw_metadata = None
    try:
        parsed = None if metadata is None else jsontext.loads(metadata)
    except ValueError as error:
        raw_metadata = metadata
        problems.append(f"metadata is {error}")
    return Conversation(
        ref=str(ref),
        session_id=str(session_id),
        user_id=DEFAULT_USER if user_id is None else str(user_id),
        agent_ids=list(agent_ids),
        created_at=iso(created_at),
        updated_at=iso(updated_at),
        message_count=message_count,
        title=title,
        metadata=parsed,
        scope_key=None if scope_key is None else str(scope_key),
        anonymous=user_id is None or None,
        preview=preview,
        raw_metadata=raw_metadata,
        error="; ".join(problems) or None,
    )


def make_failure(run_id: object, created_at: object, *cells: str | None) -> Failure:
    error, messages = (cell and jsontext.loads_or_text(cell) for cell in cells)
    return Failure(None if run_id is None else str(run_id), iso(created_at), error, messages)


def make_checkpoint(stored: str | None) -> Checkpoint | None:
    raw = None if stored is None else jsontext.loads_or_text(stored)
    return None if raw is None else Checkpoint.decode(raw)


def prompt_preview(message: object) -> str | None:
    """The first text of a user message, which may have been cut off before it was parsed."""
    content = message.get("content") if isinstance(message, dict) else None
    if isinstance(content, list):
        texts = (part.get("text") for part in content if isinstance(part, dict))
        content = next(filter(None, texts), None)
    return " ".join(content.split())[:PREVIEW_CHARS] if isinstance(content, str) else None
