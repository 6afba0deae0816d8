"""The chat history tables of LangChain and n8n: a row for each message, with no user and no time."""

from collections.abc import Sequence
from typing import Any

from stores import jsontext
from stores.db.base import Database
from stores.db.query import Query, as_text, quote
from stores.db.table import Table
from stores.formats.base import Format
from stores.formats.langchain.messages import decode_generation, decode_message
from stores.models.generation import Generation
from stores.models.messages import Message
from stores.reader import MemoryReader

_KEYS = {"id", "sessionid", "message"}
_USUAL_NAMES = ("message_store", "n8n_chat_histories", "langchain_chat_histories")
_TYPES = ("human", "ai", "system", "tool", "function", "chat", "generic", "AIMessageChunk")
_SAMPLED_ROWS, _SAMPLED_CHARACTERS = 20, 100_000


class ChatHistoryFormat(Format):
    name = "langchain"
    title = "LangChain or n8n chat history"
    marks = (_KEYS,)
    usual_files = ("sqlite.db", "chat_history.db", "memory.db")
    context_note = (
        "The application may limit the model to the last few messages, as n8n does. "
        "The system prompt is not stored."
    )

    async def find(self, db: Database, tables: Sequence[Table]) -> Sequence[MemoryReader]:
        from stores.formats.langchain.reader import ChatHistoryReader

        return [ChatHistoryReader(db, self, table) for table in tables if await _is_history(db, table)]

    def decode(self, stored: Any) -> Message:
        if type(stored) is not dict:
            raise ValueError("a message must be an object")
        return decode_message(stored)

    def generation_of_invalid(self, stored: Any) -> Generation | None:
        return decode_generation(stored)


async def _is_history(db: Database, table: Table) -> bool:
    """These columns are common ones, so a row must look like a message too. An empty table goes by name."""
    if "int" not in table.columns[table.keys["id"]]:
        return False
    start = f"substr({as_text(quote(table.keys['message']))}, 1, {_SAMPLED_CHARACTERS})"
    rows = await db.fetch(Query(f"SELECT {start} FROM {table.sql} LIMIT {_SAMPLED_ROWS}"))
    for (text,) in rows:
        match jsontext.loads_start(text or ""):
            case {"type": str(kind), "data": dict()} | {"type": str(kind), "content": _} if kind in _TYPES:
                return True
    return not rows and table.name in _USUAL_NAMES
