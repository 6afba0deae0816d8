"""Parts of the model to stored JSON. An edit keeps its message's dialect: the agent may still run 0.x."""

import mimetypes
import re
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from stores import jsontext
from stores.editing import CannotRepair, MessageEditor
from stores.formats.anvia.messages import dialect_of
from stores.models.base import Json, present
from stores.models.memory import Checkpoint
from stores.models.messages import (
    Answers,
    Approval,
    JsonValue,
    Media,
    Message,
    Part,
    Reasoning,
    Text,
    ToolCall,
    ToolPart,
    ToolResult,
)

_DATA_URL = re.compile(r"data:([^;,]*)[^,]*,")
_MEDIA_TYPE = re.compile(r"[^\s/]+/[^\s/]+(?:\s*;.*)?")
_URL_SAFE_DIGITS = str.maketrans("-_", "+/")
_REASONING_KEYS = {
    "text": ("text", "signature"),
    "summary": ("text",),
    "encrypted": ("data",),
    "redacted": ("data",),
}
_KEYS_OUTSIDE_THE_MODEL = ("detail", "additionalParams")


class AnviaEditor(MessageEditor):
    results_share_a_message = True

    def splice(self, message: Message, start: int, stop: int, parts: Sequence[Part]) -> Json:
        content = message.stored["content"]
        if type(content) is str:
            match [*message.parts[:start], *parts, *message.parts[stop:]]:
                case [Text(text, None)]:
                    return {**message.stored, "content": text}
            content = [{"type": "text", "text": content}]
        written = [_encode(part, beside=message) for part in parts]
        for new, old in zip(written, content[start:stop], strict=False):
            if new["type"] == old["type"]:
                new |= {key: old[key] for key in _KEYS_OUTSIDE_THE_MODEL if key in old}
        return {**message.stored, "content": [*content[:start], *written, *content[stop:]]}

    def new_message(self, role: str, part: Part, beside: Message) -> Json:
        return {"role": role, "content": [_encode(part, beside)]}

    def loadable(self, message: Message) -> Json:
        stored = message.stored
        content, id, metadata = stored["content"], stored.get("id"), stored.get("metadata")
        if type(content) is list:
            content = [
                _with_detail(_encode_new(part), old) for part, old in zip(message.parts, content, strict=True)
            ]
        return present(
            role=message.role,
            id=id if message.role == "assistant" and type(id) is str else None,
            content=content,
            metadata=metadata if metadata is None or type(metadata) is dict else {"value": metadata},
        )

    def moved_checkpoint(self, checkpoint: Checkpoint, through: int, more_messages: int) -> Any:
        stored = deepcopy(checkpoint.stored) | {"summarizedThroughPosition": through}
        note = stored["summary"]["metadata"]["anvia"]["memoryCompaction"]
        note["compactedMessageCount"] = max(1, note["compactedMessageCount"] + more_messages)
        return stored


def _with_detail(new: Json, old: Json) -> Json:
    has_detail = new["type"] == "image" and old.get("detail") in ("auto", "low", "high")
    return new | {"detail": old["detail"]} if has_detail else new


def _encode(part: Part, beside: Message) -> Json:
    return _encode_old(part) if dialect_of(beside) == "0.x" else _encode_new(part)


def _encode_new(part: Part | JsonValue) -> Json:
    """As 1.x writes it."""
    match part:
        case Text():
            return present(type="text", text=part.text, signature=part.signature)
        case Reasoning():
            details = [_reasoning_item(item) for item in part.items]
            return present(type="reasoning", text=part.text, id=part.id, details=details or None)
        case Media(kind="image", text=None):
            return present(type="image", image=_payload(part), mediaType=_media_type(part))
        case Media():
            return _file(part)
        case ToolCall():
            arguments = {} if part.input is None else part.input
            return _tool_part("tool-call", part) | {"input": arguments} | present(signature=part.signature)
        case ToolResult():
            return _tool_part("tool-result", part) | {"output": _output(part)}
        case Approval():
            verdict = present(interactionId=part.interaction_id, approved=part.approved, reason=part.reason)
            return _tool_part("tool-approval-response", part) | verdict
        case Answers():
            answers = [{key: one.get(key) for key in ("questionId", "value")} for one in part.answers]
            response = {"interactionId": part.interaction_id, "answers": answers}
            return _tool_part("tool-question-response", part) | response
    raise CannotRepair("The row holds a kind of part that Anvia does not have.")


def _encode_old(part: Part | JsonValue) -> Json:
    """As 0.x writes it."""
    match part:
        case Reasoning():
            return present(type="reasoning", text=part.text, id=part.id, content=part.items or None)
        case Media():
            source = _payload(part) | present(mediaType=_media_type(part), filename=part.name)
            return {"type": part.kind, "source": source if part.data is None else source | {"type": "base64"}}
        case ToolCall():
            function = {"name": part.name, "arguments": part.input}
            ids = present(id=part.id, callId=part.call_id)
            return present(type="tool_call", **ids, function=function, signature=part.signature)
        case ToolResult():
            ids = present(id=part.id, callId=part.call_id, toolName=part.name)
            return {"type": "tool_result", **ids, "content": [_old_result_item(one) for one in part.content]}
    return _encode_new(part)


def _old_result_item(item: Text | JsonValue | Media) -> Json:
    if isinstance(item, Media):
        return present(type="image", data=item.data, mediaType=item.media_type)
    return {"type": "text", "text": item.text if isinstance(item, Text) else jsontext.dumps(item.value)}


def _tool_part(kind: str, part: ToolPart) -> Json:
    id = part.id or part.call_id
    return present(type=kind, toolCallId=id, callId=part.call_id, toolName=part.name or "unknown")


def _output(result: ToolResult) -> Json:
    prefix = "error-" if result.outcome == "error" else ""
    texts = [one.text for one in result.content if isinstance(one, Text)]
    match result.content:
        case _ if result.outcome == "denied":
            return present(type="execution-denied", reason=texts[0] if texts else None)
        case [JsonValue(value)]:
            return {"type": f"{prefix}json", "value": value}
        case content if len(texts) == len(content) and (prefix or len(texts) <= 1):
            return {"type": f"{prefix}text", "value": "\n".join(texts)}
    items = [_file(one) if isinstance(one, Media) else _encode_new(one) for one in result.content]
    return {"type": "content", "value": items}


def _reasoning_item(item: Json) -> Json:
    keys = _REASONING_KEYS.get(str(item.get("type")))
    return present(type=item["type"], **{key: item.get(key) for key in keys}) if keys else item


def _file(media: Media) -> Json:
    fallback = "application/octet-stream" if media.text is None else "text/plain"
    media_type = _media_type(media) or mimetypes.guess_type(media.name or media.url or "")[0] or fallback
    return present(type="file", data=_payload(media), mediaType=media_type, filename=media.name)


def _payload(media: Media) -> Json:
    if media.data is None:
        return (
            {"type": "text", "text": media.text} if media.url is None else {"type": "url", "url": media.url}
        )
    prefix = _DATA_URL.match(media.data)
    digits = "".join(media.data[prefix.end() if prefix else 0 :].split()).translate(_URL_SAFE_DIGITS)
    return {"type": "data", "data": digits}


def _media_type(media: Media) -> str | None:
    prefix = _DATA_URL.match(media.data or "")
    candidates = media.media_type, prefix[1] if prefix else None
    return next((one for one in candidates if one and _MEDIA_TYPE.fullmatch(one)), None)
