"""What makes two messages the same."""

import json
from collections import Counter
from collections.abc import Hashable, Sequence

from stores import jsontext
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
from studio_tui.core.conversation.pairing import OpenCalls

# Postgres stores keys in an order of its own.
_sorted_json = json.JSONEncoder(sort_keys=True, check_circular=False).encode


def content_of(record: Record) -> Hashable:
    """What a message says, without its ids, times, usage, signatures and other metadata."""
    if record.message is None:
        return record.role, record.stored_text, record.unloaded_size
    return record.role, tuple(map(_content_of_part, record.message.parts))


def contents_of(records: Sequence[Record]) -> list[Hashable]:
    """The content of each, with the calls that it answers, so that swapped results are a difference."""
    waiting, contents = OpenCalls[Hashable](), list[Hashable]()
    for record in records:
        parts, answered = record.message.parts if record.message else (), []
        names = Counter(part.name for part in parts if type(part) is ToolCall)
        for part in parts:
            if type(part) is ToolCall:
                waiting.open(part, _content_of_part(part) if names[part.name] > 1 else part.name)
            elif type(part) is ToolResult:
                answered.append(waiting.answer(part) or part.name)
        contents.append((content_of(record), *answered))
    return contents


def stored_forms_of(records: Sequence[Record]) -> list[Hashable]:
    """All that is stored of each, so that a renamed id is a difference."""
    return [_sorted_json(one.message.stored) if one.message else content_of(one) for one in records]


def _canonical(value: object) -> str:
    """Python writes 2.0 where JavaScript writes 2."""
    text = _sorted_json(value)
    return _sorted_json(json.loads(text, parse_float=_number)) if ".0" in text else text


def _number(text: str) -> float:
    return int(text[:-2]) if text.endswith(".0") else float(text)


def _content_of_output(piece: Part | JsonValue) -> Hashable:
    """One store keeps a tool's JSON as a value, and another as text. The model gets the same."""
    if isinstance(piece, Text) and not isinstance(value := jsontext.loads_or_text(piece.text), str):
        return _content_of_part(JsonValue(value))
    return _content_of_part(piece)


def _content_of_part(part: Part | JsonValue) -> Hashable:
    match part:
        case Text():
            return part.text
        case ToolCall():
            return "call", part.name, _canonical(part.input)
        case ToolResult():  # Its name is that of its call, and old rows lack it.
            return "result", part.outcome, tuple(map(_content_of_output, part.content))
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
