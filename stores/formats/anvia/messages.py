"""Stored JSON to a Message. Each part says which dialect it is in, so one message may mix them."""

from collections.abc import Callable
from typing import Any, TypeVar

from stores.formats.anvia.generation import AnviaGeneration, decode_generation
from stores.models.base import Json
from stores.models.messages import (
    Answers,
    Approval,
    JsonValue,
    Media,
    Message,
    Outcome,
    Part,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
)

T = TypeVar("T")

_KINDS = {str: "text", dict: "an object", list: "an array", bool: "true or false"}
_DIALECT_MARKS = {
    **dict.fromkeys(("tool_call", "tool_result", "document"), "0.x"),
    **dict.fromkeys(("tool-call", "tool-result", "file"), "1.0"),
    **dict.fromkeys(("tool-approval-response", "tool-question-response"), "1.0"),
}
_DIALECT_KEYS = {"image": ("source", "image"), "reasoning": ("content", "details")}
"""The key that only 0.x gives a part of this type, and the one that only 1.x does."""


def decode_message(stored: object) -> Message:
    """Raises ValueError, with the cause, for what is a message in neither dialect."""
    if not isinstance(stored, dict):
        raise ValueError("a message must be an object")
    role, content = stored.get("role"), stored.get("content")
    if type(role) is not str or (decoders := _PARTS_BY_ROLE.get(role)) is None:
        raise ValueError(f"unknown role {_need(stored, 'role', str)[:40]!r}")
    if type(content) is str and role != "tool":
        message = Message(role, [Text(content)], stored)
    elif type(content) is list and role != "system":
        message = Message(role, _decode(content, decoders), stored)
    else:
        raise ValueError(f"'content' has the wrong shape for the role {role!r}")
    if "metadata" in stored:
        message.generation = decode_generation(anvia_note(stored, "generation"))
        if role == "system" and (count := compacted_count(anvia_note(stored, "memoryCompaction"))):
            message.is_summary, message.compacted_count = True, count
    return message


def anvia_note(stored: Any, key: str) -> Any:
    """What Anvia noted in a stored message's metadata, whether or not that is valid."""
    try:
        return stored["metadata"]["anvia"][key]
    except (KeyError, TypeError):
        return None


def compacted_count(note: object) -> int | None:
    """How many messages a summary with this `memoryCompaction` note stands for. None if it is invalid."""
    if isinstance(note, dict) and note.get("version") == 1 and note["version"] is not True:
        count = note.get("compactedMessageCount")
        if type(count) is int and count >= 1:
            return count
    return None


def dialect_of(message: Message) -> str | None:
    """`0.x` or `1.0`, where the message shows it. One part of 0.x is enough for 1.x to reject it."""
    content = message.stored["content"]
    if type(content) is str:
        return None if message.role == "system" else "1.0"
    found = None
    for part in content:
        if (kind := part["type"]) != "text" and (found := _dialect_of_part(kind, part) or found) == "0.x":
            break
    if found is None and isinstance(message.generation, AnviaGeneration):
        return "1.0" if "modelId" in message.generation.stored else "0.x"
    return found


def _dialect_of_part(kind: str, part: Json) -> str | None:
    if keys := _DIALECT_KEYS.get(kind):
        old_key, new_key = keys
        return "0.x" if old_key in part else "1.0" if new_key in part else None
    return _DIALECT_MARKS.get(kind)


def _decode(parts: list[Any], decoders: dict[str, Callable[[Json], T]]) -> list[T]:
    decoded = []
    for part in parts:
        if not isinstance(part, dict):
            raise ValueError("a part must be an object")
        if type(kind := part.get("type")) is not str or kind not in decoders:
            raise ValueError(f"unknown part type {_need(part, 'type', str)[:40]!r} in this place")
        decoded.append(decoders[kind](part))
    return decoded


def _need(owner: Json, key: str, kind: type[T]) -> T:
    value = owner.get(key)
    if type(value) is not kind:
        raise ValueError(f"{key!r} must be {_KINDS[kind]}")
    return value


def _optional(owner: Json, key: str) -> str | None:
    value = owner.get(key)
    return value if type(value) is str else None


def _objects(items: Any) -> list[Json]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _text(part: Json) -> Text:
    return Text(_need(part, "text", str), _optional(part, "signature") if "signature" in part else None)


def _reasoning(part: Json) -> Reasoning:
    items = _objects(part.get("details", part.get("content")))
    return Reasoning(_need(part, "text", str), _optional(part, "id"), items)


def _media(part: Json) -> Media:
    is_image = part["type"] == "image"
    payload = _need(part, "source" if "source" in part else "image" if is_image else "data", dict)
    key = {"url": "url", "base64": "data", "data": "data", "text": "text"}.get(_need(payload, "type", str))
    if key is None:
        raise ValueError(f"unknown payload type {payload['type'][:40]!r}")
    described = payload if "source" in part else part
    media_type, name = _optional(described, "mediaType"), _optional(described, "filename")
    content: Json = {key: _need(payload, key, str)}
    return Media("image" if is_image else "document", media_type, name, **content)


def _call_a(part: Json) -> ToolCall:
    function = _need(part, "function", dict)
    return ToolCall(
        _need(part, "id", str),
        _optional(part, "callId"),
        _need(function, "name", str),
        function.get("arguments"),
        _optional(part, "signature"),
    )


def _result_image_a(item: Json) -> Media:
    return Media("image", _optional(item, "mediaType") or "image/png", data=_need(item, "data", str))


def _result_a(part: Json) -> ToolResult:
    items = _need(part, "content", list)
    content = _decode(items, _RESULT_ITEMS_A)
    # This dialect has no error flag; a tool that threw is known by its text.
    threw = bool(content) and type(content[0]) is Text and content[0].text.startswith("ToolCallError: ")
    names = _need(part, "id", str), _optional(part, "callId"), _optional(part, "toolName")
    return ToolResult(*names, "error" if threw else "ok", content, items)


def _names_b(part: Json) -> tuple[str, str | None, str]:
    return _need(part, "toolCallId", str), _optional(part, "callId"), _need(part, "toolName", str)


def _call_b(part: Json) -> ToolCall:
    return ToolCall(*_names_b(part), part.get("input"), _optional(part, "signature"))


def _result_b(part: Json) -> ToolResult:
    output = _need(part, "output", dict)
    kind, names = _need(output, "type", str), _names_b(part)
    outcome: Outcome = "error" if kind.startswith("error-") else "ok"
    match kind:
        case "json" | "error-json":
            return ToolResult(*names, outcome, [JsonValue(output.get("value"))], None)
        case "text" | "error-text":
            return ToolResult(*names, outcome, [Text(_need(output, "value", str))], None)
        case "content":
            items = _need(output, "value", list)
            return ToolResult(*names, outcome, _decode(items, _RESULT_ITEMS_B), items)
        case "execution-denied":
            reason = _optional(output, "reason")
            return ToolResult(*names, "denied", [] if reason is None else [Text(reason)], None)
    raise ValueError(f"unknown output type {kind[:40]!r}")


def _approval(part: Json) -> Approval:
    verdict = _need(part, "approved", bool), _optional(part, "reason")
    return Approval(*_names_b(part), _need(part, "interactionId", str), *verdict)


def _answers(part: Json) -> Answers:
    return Answers(*_names_b(part), _need(part, "interactionId", str), _objects(_need(part, "answers", list)))


_ResultItems = dict[str, Callable[[Json], Text | JsonValue | Media]]
_RESULT_ITEMS_A: _ResultItems = {"text": _text, "image": _result_image_a}
_RESULT_ITEMS_B: _ResultItems = {"text": _text, "file": _media}
_CONTENT: dict[str, Callable[[Json], Part]] = {
    "text": _text,
    "image": _media,
    "document": _media,
    "file": _media,
}
_PARTS_BY_ROLE: dict[str, dict[str, Callable[[Json], Part]]] = {
    "system": {},
    "user": _CONTENT,
    "assistant": _CONTENT | {"reasoning": _reasoning, "tool_call": _call_a, "tool-call": _call_b},
    "tool": {
        "tool_result": _result_a,
        "tool-result": _result_b,
        "tool-approval-response": _approval,
        "tool-question-response": _answers,
    },
}
