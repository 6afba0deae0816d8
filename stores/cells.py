"""A conversation from the cells of its row. A bad cell marks the conversation and never raises."""

from collections.abc import Iterable, Sequence

from stores import jsontext
from stores.models.memory import DEFAULT_USER, Conversation
from stores.models.record import Record
from stores.times import iso, parse_time

PREVIEW_CHARS = 200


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
    problems = [
        f"{name} is not a time"
        for name, value in times.items()
        if value is not None and not parse_time(value)
    ]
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


def preview_of(records: Iterable[Record]) -> str | None:
    """The start of the first prompt."""
    prompt = next((one.message for one in records if one.message and one.role == "user"), None)
    return prompt_preview({"content": prompt.text or None}) if prompt else None


def prompt_preview(message: object) -> str | None:
    """The first text in the `content` of a stored prompt, which may be cut off."""
    content = message.get("content") if isinstance(message, dict) else None
    if isinstance(content, list):
        texts = (part.get("text") for part in content if isinstance(part, dict))
        content = next(filter(None, texts), None)
    return " ".join(content.split())[:PREVIEW_CHARS] if isinstance(content, str) else None
