"""One of Mastra's assistant rows holds a whole turn: every step, with its calls and their results."""

from collections.abc import Iterator, Sequence
from typing import Any

from stores.db.base import Database
from stores.db.table import Table
from stores.formats.base import Format
from stores.formats.mastra.reader import MARKS, find_readers
from stores.formats.values import media_from, objects_in, result_content, text_or_none
from stores.models.base import Json, text_at
from stores.models.generation import Generation
from stores.models.memory import Checkpoint
from stores.models.messages import Message, Part, Reasoning, Text, ToolCall, ToolResult, Unknown
from stores.reader import MemoryReader


class MastraFormat(Format):
    name = "mastra"
    title = "Mastra"
    marks = MARKS
    usual_files = ("mastra.db", ".mastra/mastra.db", "src/mastra/public/mastra.db")
    sends_unanswered_calls = False
    skips_invalid_rows = True
    keeps_memories = True
    context_note = (
        "Without observational memory the model gets only the last rows: 10, unless the application sets"
        " another number. Working memory and semantic recall may add more."
    )

    async def find(self, db: Database, tables: Sequence[Table]) -> Sequence[MemoryReader]:
        return find_readers(db, self, tables)

    def decode(self, stored: Any) -> Message:
        """The stored form is the row's `role` and `content`."""
        match stored:
            case {"role": str(role), "content": {"parts": list(parts)} as content}:
                message = Message(role, [*_parts(parts)], stored)
                if model := text_at(content, "metadata", "modelId"):
                    message.generation = Generation(text_at(content, "metadata", "provider"), model, {})
                return message
            case {"role": str(role), "content": list(parts)}:
                return Message(role, [*_parts(parts)], stored)
            case {"role": str(role), "content": str(text) | {"content": str(text)}}:
                return Message(role, [Text(text)], stored)
        raise ValueError("'content' has no 'parts'")

    def checkpoint(self, stored: Any) -> Checkpoint:
        match stored:
            case {
                "activeObservations": str(text),
                "throughPosition": int(through),
                "generationCount": int(count),
            }:
                return Checkpoint(
                    stored, Message("system", [Text(text)], stored, is_summary=True), through, count + 1
                )
        return Checkpoint(stored, error="it holds no observations")


def _parts(stored: list[Any]) -> Iterator[Part]:
    """Within a step, the results come after all of the calls."""
    results: list[ToolResult] = []
    for part in stored:
        match part:
            case {"type": "text", "text": str(text)}:
                yield Text(text)
            case {"type": "step-start"}:
                yield from results
                results = []
            case {
                "type": "tool-invocation",
                "toolInvocation": {"toolCallId": str(id), "toolName": str(name)},
            }:
                yield ToolCall(id, None, name, part["toolInvocation"].get("args"), None)
                results += _results(id, name, part["toolInvocation"])
            case {"type": "reasoning"}:
                details = (text_or_none(one.get("text")) or "" for one in objects_in(part.get("details")))
                yield Reasoning(
                    text_at(part, "reasoning") or text_at(part, "text") or "".join(details), None, []
                )
            case {"type": "file", "data": str(data)}:
                yield media_from(data, part.get("mimeType"), part.get("filename"))
            case {"type": str(kind)} if kind.startswith("data-om-"):
                continue  # These only log the work of observational memory.
            case _:
                yield Unknown(text_at(part, "type") or "part", part)
    yield from results


def _results(id: str, name: str, call: Json) -> list[ToolResult]:
    match call.get("state"):
        case "result":
            return [ToolResult(id, None, name, "ok", result_content(call.get("result")), None)]
        case "output-error":
            return [ToolResult(id, None, name, "error", result_content(call.get("errorText", "")), None)]
        case "output-denied":
            reason = text_at(call, "approval", "reason")
            return [ToolResult(id, None, name, "denied", [Text(reason)] if reason else [], None)]
    return []
