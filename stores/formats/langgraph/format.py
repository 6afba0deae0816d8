"""LangGraph keeps snapshots of a graph's state. By convention, the conversation is one channel of it."""

from collections.abc import Sequence
from typing import Any

from stores.db.base import Database
from stores.db.table import Table
from stores.formats.base import Format
from stores.formats.langchain.messages import decode_generation, decode_message
from stores.formats.langgraph.tables import (
    BLOB_KEYS,
    CHECKPOINT_KEYS,
    JS_STORE_KEYS,
    STORE_KEYS,
    WRITE_KEYS,
    find_tables,
)
from stores.formats.langgraph.values import PLACEHOLDER
from stores.models.generation import Generation
from stores.models.memory import Checkpoint
from stores.models.messages import PLACEHOLDER_ROLE, Message, Unknown
from stores.reader import MemoryReader


class LangGraphFormat(Format):
    name = "langgraph"
    title = "LangGraph"
    marks = (CHECKPOINT_KEYS, WRITE_KEYS, BLOB_KEYS, STORE_KEYS, JS_STORE_KEYS)
    usual_files = ("checkpoints.sqlite", "checkpoints.db", "checkpoint.sqlite", "checkpoint.db")
    keeps_memories = True
    context_note = "The system prompt is not stored, and middleware may change a request without a trace."

    async def find(self, db: Database, tables: Sequence[Table]) -> Sequence[MemoryReader]:
        from stores.formats.langgraph.reader import LangGraphReader, StoreOnlyReader

        if found := find_tables(tables, needs_blobs=db.kind == "postgres"):
            return [LangGraphReader(db, self, one) for one in found]
        # An application's own table may well have these columns, so without checkpoints the name counts too.
        stores = [table for table in tables if table.name == "store" and "key" in table.keys]
        return [StoreOnlyReader(db, self, store) for store in stores]

    def decode(self, stored: Any) -> Message:
        if type(stored) is dict and type(reason := stored.get(PLACEHOLDER)) is str:
            return Message(PLACEHOLDER_ROLE, [Unknown(f"{PLACEHOLDER}: {reason}", None)], stored)
        return decode_message(stored)

    def generation_of_invalid(self, stored: Any) -> Generation | None:
        return decode_generation(stored)

    def checkpoint(self, stored: Any) -> Checkpoint:
        """Deep Agents keeps every message, and sends a summary in the place of those before a cutoff."""
        match stored:
            case {"cutoff_index": int(cutoff), "summary_message": stored_summary} | {
                "cutoffIndex": int(cutoff),
                "summaryMessage": stored_summary,
            }:
                try:
                    summary = decode_message(stored_summary)
                except ValueError as error:
                    return Checkpoint(stored, error=f"its summary is invalid: {error}")
                summary.is_summary = True
                return Checkpoint(stored, summary, cutoff - 1)
        return Checkpoint(stored, error="it has no cutoff index and summary message")
