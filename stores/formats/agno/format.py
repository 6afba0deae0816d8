"""Agno keeps its messages inside runs, in the shape of OpenAI's Chat Completions."""

from collections.abc import Iterator, Sequence
from typing import Any

from stores.db.base import Database
from stores.db.table import Table
from stores.formats.agno.reader import MARKS, find_readers
from stores.formats.agno.runs import usage_in
from stores.formats.base import Format
from stores.formats.values import media_from, objects_in, parsed_arguments, result_content, text_or_none
from stores.models.base import Json, text_at, value_at
from stores.models.generation import Generation
from stores.models.messages import Media, Message, Part, Reasoning, Text, ToolCall, ToolResult, Unknown
from stores.reader import MemoryReader


class AgnoFormat(Format):
    name = "agno"
    title = "Agno"
    marks = MARKS
    usual_files = ("agno.db", "tmp/agno.db")
    sends_unanswered_calls = False
    keeps_memories = True
    context_note = (
        "The model gets no history unless the application sets add_history_to_context, and then only the"
        " last runs: 3, unless it sets another number."
    )

    async def find(self, db: Database, tables: Sequence[Table]) -> Sequence[MemoryReader]:
        return find_readers(db, self, tables)

    def decode(self, stored: Any) -> Message:
        """The stored form is one message of a run, or the session's `summary`."""
        match stored:
            case {"role": "tool"}:
                return Message("tool", [_result(stored)], stored)
            case {"role": str(role)}:
                usage = usage_in(stored.get("metrics")) if role == "assistant" else None
                generation = Generation(None, None, usage) if usage else None
                return Message(
                    "system" if role == "developer" else role, [*_parts(stored)], stored, generation
                )
            case {"summary": str(text)}:
                return Message("system", [Text(text)], stored, is_summary=True)
        raise ValueError("a message must be an object with a 'role'")


def _parts(message: Json) -> Iterator[Part]:
    if thought := text_or_none(message.get("reasoning_content")):
        yield Reasoning(thought, None, [])
    content = message.get("content")
    for part in content if type(content) is list else [] if content is None else [content]:
        text = part if type(part) is str else text_at(part, "text")
        yield Unknown("content", part) if text is None else Text(text)
    yield from _media(message)
    for call in objects_in(message.get("tool_calls")):
        name, arguments = text_at(call, "function", "name"), value_at(call, "function", "arguments")
        yield ToolCall(text_at(call, "id") or "", None, name or "", parsed_arguments(arguments), None)


def _result(message: Json) -> ToolResult:
    id, name = text_at(message, "tool_call_id") or "", text_at(message, "tool_name")
    content = [*result_content(message.get("content", "")), *_media(message)]
    return ToolResult(id, None, name, "error" if message.get("tool_call_error") else "ok", content, None)


def _media(message: Json) -> Iterator[Media]:
    for key in ("images", "files", "audio", "videos"):
        for one in objects_in(message.get(key)):
            name = one.get("filename") or one.get("filepath")
            yield media_from(
                one.get("content") or one.get("url"), one.get("mime_type"), name, key == "images"
            )
