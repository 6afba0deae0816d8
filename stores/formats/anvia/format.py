"""Anvia's agent memory."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from stores.db.base import Database
from stores.db.table import Table
from stores.formats.anvia import layouts
from stores.formats.anvia.generation import decode_generation
from stores.formats.anvia.loader import rejection_of
from stores.formats.anvia.messages import anvia_note, decode_message, dialect_of
from stores.formats.base import Format
from stores.models.generation import Generation
from stores.models.memory import Checkpoint
from stores.models.messages import Message, ToolResult
from stores.reader import MemoryReader


class AnviaFormat(Format):
    name = "anvia"
    title = "Anvia"
    marks: Sequence[set[str]] = (layouts.SESSION_KEYS, layouts.MESSAGE_KEYS, layouts.FAILURE_KEYS)
    usual_files: Sequence[str] = ("data/anvia-memory.sqlite",)
    context_note = (
        "Compaction may still run before the next request: its threshold is in the application's code."
    )

    async def find(self, db: Database, tables: Sequence[Table]) -> Sequence[MemoryReader]:
        from stores.formats.anvia.reader import AnviaReader

        return [AnviaReader(db, self, layout) for layout in layouts.find_layouts(db, tables)]

    def decode(self, stored: Any) -> Message:
        return decode_message(stored)

    def rejection(self, message: Message) -> str | None:
        return rejection_of(message)

    def provider_api(self, response: Message) -> str | None:
        """1.x stores `openai` for both of OpenAI's APIs, but the response's id tells them apart."""
        provider = response.generation.provider if response.generation else None
        is_chat = provider == "openai" and str(response.stored.get("id")).startswith("chatcmpl")
        return "openai-chat" if is_chat else provider

    def as_sent(self, message: Message) -> Message | None:
        """Of a tool message the model gets only the results, and no approval or question response."""
        if message.role != "tool":
            return message
        kept = [index for index, part in enumerate(message.parts) if type(part) is ToolResult]
        if len(kept) == len(message.parts):
            return message if kept else None
        stored = message.stored | {"content": [message.stored["content"][index] for index in kept]}
        return (
            replace(message, parts=[message.parts[index] for index in kept], stored=stored) if kept else None
        )

    def dialect(self, message: Message) -> str | None:
        return dialect_of(message)

    def generation_of_invalid(self, stored: Any) -> Generation | None:
        return decode_generation(anvia_note(stored, "generation"))

    def checkpoint(self, stored: Any) -> Checkpoint:
        match stored:
            case {
                "version": 1,
                "generation": int(generation),
                "summarizedThroughPosition": int(through),
                "summary": stored_summary,
            } if generation >= 1 and through >= 0:
                try:
                    summary = decode_message(stored_summary)
                except ValueError as error:
                    return Checkpoint(stored, error=f"its summary is invalid: {error}")
                if cause := rejection_of(summary):
                    return Checkpoint(stored, error=f"its summary is invalid: {cause}")
                if not summary.is_summary:
                    return Checkpoint(stored, error="its summary is not marked as a compaction summary")
                return Checkpoint(stored, summary, through, generation)
        return Checkpoint(
            stored, error="it is not a version 1 checkpoint with a generation, summary and position"
        )
