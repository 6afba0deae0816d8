"""LangGraph's long-term store. It knows no users: by convention, a user's id is a part of the namespace."""

from collections.abc import Collection

from stores import jsontext
from stores.db.base import Database
from stores.db.query import Query, as_text
from stores.db.table import Table
from stores.formats.langgraph.values import PLACEHOLDER
from stores.models.past import LongTermMemory
from stores.models.record import not_loaded
from stores.times import iso


async def read_memories(
    db: Database, table: Table, known_users: Collection[str], user: str | None
) -> list[LongTermMemory]:
    """A namespace that names no known user may yet be somebody's, so it is never shown as another's."""
    column, separator = ("prefix", ".") if "prefix" in table.keys else ("namespace_path", ":")  # Python, JS

    def query(part: range) -> Query:
        q = Query()
        size = db.byte_length("t.value")
        named = "TRUE" if user is None else db.contains(f"t.{column}", user, q)
        return q.of(f"""
            SELECT t.{column}, t.key, t.updated_at, {size},
                   CASE WHEN {size} <= {jsontext.MAX_BYTES} THEN {as_text("t.value")} END
            FROM {table.sql} AS t WHERE {db.within("t", part, q)} AND {named}""")

    memories = []
    for prefix, key, updated_at, size, text in await db.scan(table, query):
        labels = str(prefix).split(separator)
        if user is None or user in labels:
            owner = user or next((label for label in labels if label in known_users), None)
            value = jsontext.loads_or_text(text) if text is not None else {PLACEHOLDER: not_loaded(size or 0)}
            memories.append(
                LongTermMemory(f"store {prefix}", owner, str(key), value, iso(updated_at) or None)
            )
    return sorted(memories, key=lambda memory: (memory.kind, memory.key or ""))
