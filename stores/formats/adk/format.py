"""ADK stores events. Most hold a message; some only change the state, rewind, or summarise."""

from collections.abc import Sequence
from typing import Any

from stores.db.base import Database
from stores.db.table import Table
from stores.formats.adk.reader import MARKS, find_readers
from stores.formats.base import Format
from stores.formats.values import media_from, text_or_none, token_counts
from stores.models.base import Json, is_count, present, text_at, value_at
from stores.models.generation import Generation
from stores.models.messages import JsonValue, Message, Part, Reasoning, Text, ToolCall, ToolResult, Unknown
from stores.reader import MemoryReader


class AdkFormat(Format):
    name = "adk"
    title = "Google ADK"
    marks = MARKS
    usual_files = (".adk/session.db", "*/.adk/session.db")
    sends_unanswered_calls = False
    keeps_memories = True
    context_note = "Instructions are not stored. With several agents, each may get only a part of this."

    async def find(self, db: Database, tables: Sequence[Table]) -> Sequence[MemoryReader]:
        return find_readers(db, self, tables)

    def decode(self, stored: Any) -> Message:
        if type(stored) is not dict:
            raise ValueError("an event must be an object")
        generation = _generation(stored)
        if summary := _parts(value_at(stored, "actions", "compaction", "compacted_content")):
            return Message("system", summary, stored, generation, is_summary=True)
        parts = _parts(stored.get("content"))
        if error := present(code=stored.get("error_code"), message=stored.get("error_message")):
            return Message("assistant", [*parts, Unknown("model error", error)], stored, generation)
        if not parts:
            actions = stored.get("actions")
            done = (
                {name: value for name, value in actions.items() if value}
                if type(actions) is dict
                else actions
            )
            return Message("system", [Unknown("actions", done)], stored, generation)
        if all(type(part) is ToolResult for part in parts):
            return Message("tool", parts, stored, generation)
        is_prompt = stored.get("author", stored["content"].get("role")) == "user"
        return Message("user" if is_prompt else "assistant", parts, stored, generation)


def _parts(content: Any) -> list[Part]:
    stored = value_at(content, "parts")
    return [_part(part) for part in stored] if type(stored) is list else []


def _part(part: Any) -> Part:
    match part:
        case {"text": str(text)}:
            return Reasoning(text, None, []) if part.get("thought") else Text(text)
        case {"function_call": {"name": str(name)} as call}:
            signature = text_or_none(part.get("thought_signature"))
            return ToolCall(text_at(call, "id") or name, None, name, value_at(call, "args") or {}, signature)
        case {"function_response": {"name": str(name)} as result}:
            response = value_at(result, "response")
            failed = value_at(response, "error")  # This key is only a convention.
            id = text_at(result, "id") or name
            return ToolResult(id, None, name, "error" if failed else "ok", [JsonValue(response)], None)
        case {"inline_data": dict(media)} | {"file_data": dict(media)}:
            source = media.get("data") or media.get("file_uri")
            return media_from(source, media.get("mime_type"), media.get("display_name"))
    return Unknown(next(iter(part), "part") if type(part) is dict else "part", part)


def _generation(event: Json) -> Generation | None:
    counts, model = event.get("usage_metadata"), text_or_none(event.get("model_version"))
    if type(counts) is not dict:
        return Generation(None, model, {}) if model else None
    # Gemini counts thinking apart from the answer, and bills both as output.
    written = [counts.get("candidates_token_count"), counts.get("thoughts_token_count")]
    prompt, total = counts.get("prompt_token_count"), counts.get("total_token_count")
    output = sum(filter(is_count, written)) if any(map(is_count, written)) else None
    if is_count(prompt) and is_count(total) and output and prompt + output > total >= prompt:
        output = total - prompt  # Other providers' answers include their thinking.
    return Generation(
        None, model, token_counts(prompt, output, total, counts.get("cached_content_token_count"))
    )
