"""A stored LangChain message to a Message. LangGraph and the history tables share this."""

from stores.formats.langchain.blocks import decode_call, decode_content, decode_reasoning, decode_result
from stores.formats.langchain.shapes import object_at, shape_of, shape_or_none
from stores.formats.values import (
    objects_in,
    text_or_none,
    token_counts,
)
from stores.models.base import Json
from stores.models.generation import Generation
from stores.models.messages import Message, Part, Reasoning, ToolCall

_ROLES = {"human": "user", "ai": "assistant"}


def decode_message(stored: object) -> Message:
    """Raises ValueError with the cause."""
    shape = shape_of(stored)
    kind, fields = shape.type, shape.fields
    if "content" not in fields and kind not in ("ai", "remove"):
        raise ValueError("a message must have 'content'")
    if kind == "ai":
        return Message("assistant", _response_parts(fields), stored, _generation(fields))
    if kind == "tool":
        call_id = text_or_none(fields.get("tool_call_id"))
        if call_id is None:
            raise ValueError("'tool_call_id' must be text")
        has_failed = fields.get("status") == "error"
        return Message(
            "tool",
            [decode_result(call_id, text_or_none(fields.get("name")), fields["content"], has_failed)],
            stored,
        )
    role = text_or_none(fields.get("role")) or kind if kind == "chat" else kind
    parts = decode_content(fields.get("content"))
    return Message(_ROLES.get(role, role), parts, stored, is_summary=shape.is_summary)


def decode_generation(stored: object) -> Generation | None:
    """What a response used, whether or not the rest of it is valid."""
    shape = shape_or_none(stored)
    return _generation(shape.fields) if shape and shape.type == "ai" else None


def _response_parts(fields: Json) -> list[Part]:
    """Calls and reasoning may each be stored in several places, and count once."""
    parts, extra = decode_content(fields.get("content")), object_at(fields, "additional_kwargs")
    if extra and not any(type(part) is Reasoning for part in parts):
        if text := text_or_none(extra.get("reasoning_content")) or text_or_none(extra.get("reasoning")):
            parts.insert(0, Reasoning(text, None, []))
        elif (reasoning := decode_reasoning(object_at(extra, "reasoning"))).text:
            parts.insert(0, reasoning)
    calls = objects_in(fields.get("tool_calls")) + objects_in(fields.get("invalid_tool_calls"))
    if calls := calls or objects_in(extra.get("tool_calls")):
        parts = [part for part in parts if type(part) is not ToolCall]
        parts += map(decode_call, calls)
    return parts


def _generation(fields: Json) -> Generation | None:
    about = object_at(fields, "response_metadata")
    usage = _usage(object_at(fields, "usage_metadata"), about)
    model = (
        text_or_none(about.get("model_name"))
        or text_or_none(about.get("model"))
        or text_or_none(about.get("model_id"))
    )
    return Generation(text_or_none(about.get("model_provider")), model, usage) if usage or model else None


def _usage(usage: Json, about: Json) -> dict[str, float]:
    """Messages from before `usage_metadata` have only the provider's own figures."""
    if "input_tokens" in usage:
        cache = object_at(usage, "input_token_details")
        counts = usage["input_tokens"], usage.get("output_tokens"), usage.get("total_tokens")
        return token_counts(*counts, cache.get("cache_read"), cache.get("cache_creation"))
    if old := object_at(about, "token_usage"):
        cached = object_at(old, "prompt_tokens_details").get("cached_tokens")
        return token_counts(old.get("prompt_tokens"), old.get("completion_tokens"), cached=cached)
    old = object_at(about, "tokenUsage")
    return token_counts(old.get("promptTokens"), old.get("completionTokens"))
