"""Anvia's agent memory."""

from collections.abc import Sequence
from typing import Any

from stores.db.base import Database, Table
from stores.formats.anvia import layouts
from stores.formats.anvia.generation import decode_generation
from stores.formats.anvia.messages import anvia_note, decode_message, dialect_of
from stores.formats.base import Format
from stores.models.generation import Generation
from stores.models.memory import Checkpoint
from stores.models.messages import Message
from stores.reader import MemoryReader


class AnviaFormat(Format):
    name = "anvia"
    title = "Anvia"
    marks: Sequence[set[str]] = (layouts.SESSION_KEYS, layouts.MESSAGE_KEYS, layouts.FAILURE_KEYS)
    usual_files: Sequence[str] = ("data/anvia-memory.sqlite",)

    async def find(self, db: Database, tables: Sequence[Table]) -> Sequence[MemoryReader]:
        from stores.formats.anvia.reader import AnviaReader

        return [AnviaReader(db, self, layout) for layout in layouts.find_layouts(db, tables)]

    def decode(self, stored: Any) -> Message:
        return decode_message(stored)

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
                if not summary.is_summary:
                    return Checkpoint(stored, error="its summary is not marked as a compaction summary")
                return Checkpoint(stored, summary, through, generation)
        return Checkpoint(
            stored, error="it is not a version 1 checkpoint with a generation, summary and position"
        )
