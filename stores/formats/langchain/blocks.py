"""A message's `content`. Its blocks are in LangChain's standard form, or in the provider's own."""

from typing import Any

from stores.formats.langchain.shapes import object_at
from stores.formats.values import (
    media_from,
    objects_in,
    parsed_arguments,
    result_content,
    text_or_none,
)
from stores.models.base import Json
from stores.models.messages import JsonValue, Media, Part, Reasoning, Text, ToolCall, ToolResult, Unknown

_IMAGES = ("image", "image_url", "input_image")
_FILES = ("file", "input_file", "document", "audio", "video", "media", "text-plain")
_UNDEFINED = {"lc": 2, "type": "undefined"}


def decode_content(content: object) -> list[Part]:
    if type(content) is str:
        return [Text(content)] if content else []
    if type(content) is list:
        return [_decode_block(block) for block in content]
    if content is None or content == _UNDEFINED:
        return []
    raise ValueError("'content' must be text or an array")


def decode_result(call_id: str, name: str | None, content: object, has_failed: bool) -> ToolResult:
    pieces: list[Text | JsonValue | Media]
    if type(content) is list:
        decoded = (_decode_block(block, is_in_result=True) for block in content)
        pieces = [
            part if isinstance(part, Text | Media) else JsonValue(block)
            for part, block in zip(decoded, content, strict=True)
        ]
    else:
        pieces = result_content(content)
    return ToolResult(call_id, None, name, "error" if has_failed else "ok", pieces, None)


def decode_call(call: Json) -> ToolCall:
    """LangChain's own form, OpenAI's two, or Anthropic's. Arguments that are no JSON stay as text."""
    function = object_at(call, "function") or call
    arguments: Any = function.get("args", function.get("input"))
    if "arguments" in function:
        arguments = parsed_arguments(function["arguments"])
    call_id = _first_text(call, "call_id", "id") or ""
    return ToolCall(call_id, None, text_or_none(function.get("name")) or "", arguments, None)


def _decode_block(block: object, is_in_result: bool = False) -> Part:
    if type(block) is str:
        return Text(block)
    if type(block) is not dict:
        return Unknown("block", block)
    kind = text_or_none(block.get("type")) or "block"
    if kind in ("text", "input_text", "output_text") and type(text := block.get("text")) is str:
        return Text(text)
    if kind in ("thinking", "redacted_thinking", "reasoning", "reasoning_content"):
        return decode_reasoning(block)
    if kind in ("tool_use", "tool_call", "function_call"):
        return decode_call(block)
    if kind == "tool_result" and not is_in_result and (call_id := text_or_none(block.get("tool_use_id"))):
        return decode_result(call_id, None, block.get("content", ""), block.get("is_error") is True)
    if kind in _IMAGES or kind in _FILES:
        return _media(block)
    return Unknown(kind, block)


def decode_reasoning(block: Json) -> Reasoning:
    text = _first_text(block, "thinking", "reasoning", "text")
    items = [*objects_in(block.get("summary")), *objects_in(block.get("content"))]
    items += [bedrock] if (bedrock := object_at(block, "reasoning_content")) else []
    joined = "\n".join(filter(None, (text_or_none(item.get("text")) for item in items)))
    hidden = [{"type": "encrypted"}] if _first_text(block, "encrypted_content", "data") else []
    return Reasoning(text or joined, text_or_none(block.get("id")), hidden)


def _media(block: Json) -> Media:
    fields = block | object_at(block, "source") | object_at(block, "image_url") | object_at(block, "file")
    media_type = _first_text(fields, "mime_type", "mimeType", "media_type")
    name = _first_text(fields, "filename", "title", "file_id")
    if fields.get("type") in ("text", "text-plain") and (text := _first_text(fields, "text", "data")):
        return Media("document", media_type, name, text=text)
    source = _first_text(fields, "base64", "data", "file_data", "url", "image_url")
    return media_from(source, media_type, name, is_image=block["type"] in _IMAGES)


def _first_text(owner: Json, *keys: str) -> str | None:
    return next(filter(None, (text_or_none(owner.get(key)) for key in keys)), None)
