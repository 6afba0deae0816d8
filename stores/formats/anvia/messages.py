"""Stored JSON to a Message. Each part says which dialect it is in, so one message may mix them."""

from collections.abc import Callable
from typing import Any, TypeVar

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


def decode_message(raw: object) -> Message:
    """Raises ValueError, with the cause, for what is a message in neither dialect."""
    if not isinstance(raw, dict):
        raise ValueError("a message must be an object")
    role, content = _need(raw, "role", str), raw.get("content")
    decoders = _PARTS_BY_ROLE.get(role)
    if decoders is None:
        raise ValueError(f"unknown role {role[:40]!r}")
    if type(content) is str and role != "tool":
        return Message(role, [Text(content)], raw)
    if type(content) is not list or role == "system":
        raise ValueError(f"'content' has the wrong shape for the role {role!r}")
    return Message(role, [_decode(part, decoders) for part in content], raw)


def _decode(part: object, decoders: dict[str, Callable[[Json], T]]) -> T:
    if not isinstance(part, dict):
        raise ValueError("a part must be an object")
    kind = _need(part, "type", str)
    if kind not in decoders:
        raise ValueError(f"unknown part type {kind[:40]!r} in this place")
    return decoders[kind](part)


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
    return Text(_need(part, "text", str), _optional(part, "signature"))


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
    content = [_decode(item, _RESULT_ITEMS_A) for item in items]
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
            return ToolResult(*names, outcome, [_decode(item, _RESULT_ITEMS_B) for item in items], items)
        case "execution-denied":
            reason = _optional(output, "reason")
            return ToolResult(
                *names, "denied", [Text("Execution denied" if reason is None else reason)], None
            )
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
