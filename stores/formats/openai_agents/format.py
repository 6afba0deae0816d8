"""Each row of an OpenAI Agents session is one item of the Responses API."""

from collections.abc import Sequence
from typing import Any

from stores.db.base import Database
from stores.db.table import Table
from stores.formats.base import Format
from stores.formats.openai_agents.reader import MESSAGES, SESSIONS, STRUCTURE, TURN_USAGE, find_readers
from stores.formats.values import media_from, objects_in, parsed_arguments, result_content, text_or_none
from stores.models.base import Json
from stores.models.generation import Generation
from stores.models.messages import (
    PLACEHOLDER_ROLE,
    Media,
    Message,
    Part,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
    Unknown,
)
from stores.reader import MemoryReader

_TOOL_FAILED = "An error occurred while running the tool."
_BUILT_IN_CALLS = (
    *("shell_call", "local_shell_call", "apply_patch_call", "computer_call"),
    *("program", "tool_search_call"),
)
_ITEM_KEYS = ("type", "id", "call_id", "status", "provider_data")


class OpenAiAgentsFormat(Format):
    name = "openai-agents"
    title = "OpenAI Agents"
    marks = (MESSAGES, SESSIONS, STRUCTURE, TURN_USAGE)
    sends_unanswered_calls = False
    skips_invalid_rows = True
    context_note = (
        "The application may limit the model to the last few items. Its instructions are not stored."
    )

    async def find(self, db: Database, tables: Sequence[Table]) -> Sequence[MemoryReader]:
        return find_readers(db, self, tables)

    def decode(self, stored: Any) -> Message:
        if type(stored) is not dict:
            raise ValueError("an item must be an object")
        if "__enc__" in stored:
            return Message(PLACEHOLDER_ROLE, [Unknown("encrypted by the application", stored)], stored)
        kind = text_or_none(stored.get("type", "message")) or "item"
        if kind == "compaction":
            return Message("system", [Unknown("encrypted summary", stored)], stored, is_summary=True)
        role, parts = _message(stored) if kind == "message" else _other_item(kind, stored)
        message = Message(role, parts, stored)
        if type(about := stored.get("provider_data")) is dict and (model := text_or_none(about.get("model"))):
            message.generation = Generation(None, model, {})
        return message

    def without_calls(self, message: Message, ids: set[str]) -> None:
        """A row is the call itself, or reasoning that the API would refuse without it."""


def _message(item: Json) -> tuple[str, list[Part]]:
    role, content = item.get("role"), item.get("content")
    if type(role) is not str or type(content) not in (str, list):
        raise ValueError("a message needs a 'role', and 'content' that is text or an array")
    parts = [_content(part) for part in content] if type(content) is list else [Text(str(content))]
    return "system" if role == "developer" else role, [*parts]


def _other_item(kind: str, item: Json) -> tuple[str, list[Part]]:
    call_id = text_or_none(item.get("call_id")) or ""
    if kind == "reasoning":
        pieces = objects_in(item.get("summary")) + objects_in(item.get("content"))
        text = "\n".join(piece["text"] for piece in pieces if type(piece.get("text")) is str)
        hidden = [{"type": "encrypted"}] if item.get("encrypted_content") else []
        return "assistant", [Reasoning(text, text_or_none(item.get("id")), hidden)]
    if kind in ("function_call", "custom_tool_call"):
        arguments = parsed_arguments(item.get("arguments")) if kind == "function_call" else item.get("input")
        return "assistant", [ToolCall(call_id, None, text_or_none(item.get("name")) or kind, arguments, None)]
    details = {key: value for key, value in item.items() if key not in _ITEM_KEYS}
    if kind in _BUILT_IN_CALLS:
        return "assistant", [ToolCall(call_id, None, kind.removesuffix("_call"), details, None)]
    if kind.endswith("_output"):
        return "tool", [_result(call_id, item.get("output", details))]
    return "assistant", [Unknown(kind, item)]


def _result(call_id: str, output: Any) -> ToolResult:
    """No flag marks a failed tool, but the SDK's own words do."""
    failed = type(output) is str and output.startswith(_TOOL_FAILED)
    parts = [_content(part) for part in output] if type(output) is list else []
    known = [part for part in parts if not isinstance(part, Unknown)]
    content = known if parts and len(known) == len(parts) else result_content(output)
    return ToolResult(call_id, None, None, "error" if failed else "ok", [*content], None)


def _content(part: Any) -> Text | Media | Unknown:
    match part:
        case {"type": "input_text" | "output_text" | "text", "text": str(text)} | {"refusal": str(text)}:
            return Text(text)
        case {"type": "input_image"}:
            return media_from(part.get("image_url"), name=part.get("file_id"), is_image=True)
        case {"type": "input_file"}:
            name = part.get("filename") or part.get("file_id")
            return media_from(part.get("file_data") or part.get("file_url"), name=name)
        case {"type": str(kind)}:
            return Unknown(kind, part)
    return Unknown("part", part)
