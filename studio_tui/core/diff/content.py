"""What makes two messages the same."""

import json
from collections.abc import Hashable

from stores.models.messages import (
    Answers,
    Approval,
    JsonValue,
    Media,
    Part,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
    Unknown,
)
from stores.models.record import Record

# Postgres stores keys in an order of its own.
_canonical = json.JSONEncoder(sort_keys=True, check_circular=False).encode


def content_of(record: Record) -> Hashable:
    """What a message says, without its ids, times, usage, signatures and other metadata."""
    if record.message is None:
        return record.role, record.stored_text, record.unloaded_size
    return record.role, tuple(map(_content_of_part, record.message.parts))


def stored_form_of(record: Record) -> Hashable:
    """All that is stored of a message, so that a renamed id is a difference."""
    return _canonical(record.message.stored) if record.message else content_of(record)


def _content_of_part(part: Part | JsonValue) -> Hashable:
    match part:
        case Text():
            return part.text
        case ToolCall():
            return "call", part.name, _canonical(part.input)
        case ToolResult():  # Its name is that of its call, and old rows lack it.
            return "result", part.outcome, tuple(map(_content_of_part, part.content))
        case JsonValue():
            return "json", _canonical(part.value)
        case Reasoning():
            return "reasoning", part.readable
        case Media():
            return part.kind, part.media_type, part.name, part.data, part.url, part.text
        case Approval():
            return "approval", part.approved, part.reason
        case Answers():
            return "answers", _canonical([one.get("value") for one in part.answers])
        case Unknown():
            return "unknown", part.kind, _canonical(part.value)
