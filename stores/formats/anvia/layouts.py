"""Finds Anvia's memory tables by their columns, whatever the adapter has named them."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from operator import eq

from stores.db.base import Database, Table, as_text, quote
from stores.sql.layout import NULL, FailureColumns, Layout, MessageColumns, SessionColumns

SESSION_KEYS = {"id", "scopekey", "sessionid", "userid", "metadata", "createdat", "updatedat"}
MESSAGE_KEYS = {"runid", "turn", "position", "role", "message", "createdat"}
FAILURE_KEYS = {"runid", "error", "messages", "createdat"}


def find_layouts(db: Database, tables: Sequence[Table]) -> list[Layout]:
    parents = {table.label: table for table in tables if table.keys.keys() >= SESSION_KEYS}
    messages, failures = (_children(parents, tables, keys) for keys in (MESSAGE_KEYS, FAILURE_KEYS))
    return [
        Layout(
            _adapter(db, parents[label]),
            _session_columns(db, parents[label]),
            _message_columns(*messages[label]),
            _failure_columns(*failures[label]) if label in failures else None,
        )
        for label in sorted(messages)
    ]


def _children(
    parents: dict[str, Table], tables: Sequence[Table], keys: set[str]
) -> dict[str, tuple[Table, str]]:
    """By the label of each sessions table: its table with these columns, and the column that points at it."""
    found = defaultdict(list)
    for table in (table for table in tables if table.keys.keys() >= keys):
        owner = next((column for column, label in table.references.items() if label in parents), None)
        usual = table.keys.get("memorysessionid")
        if owner:
            found[table.references[owner]].append((table, owner))
        elif usual and usual not in table.references and parents:  # Prisma can leave foreign keys out.
            found[max(parents, key=lambda label: _likeness(label, table.label))].append((table, usual))
    return {
        label: max(
            children, key=lambda child: (child[1] in child[0].references, _likeness(label, child[0].label))
        )
        for label, children in found.items()
    }


def _likeness(one: str, other: str) -> tuple[int, int, int]:
    """The tables of a set share a schema and a prefix, or a suffix. A backup's longer name comes second."""
    return _shared_start(one, other), _shared_start(one[::-1], other[::-1]), -len(one + other)


def _shared_start(one: str, other: str) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def _column(table: Table, alias: str, key: str) -> str:
    return f"{alias}.{quote(table.keys[key])}" if key in table.keys else NULL


def _adapter(db: Database, sessions: Table) -> str:
    if db.kind == "sqlite":
        return "sqlite" if "metadata_json" in sessions.columns else "prisma"
    if "scope_key" not in sessions.columns or sessions.columns[sessions.keys["id"]] != "uuid":
        return "prisma"
    return "drizzle" if sessions.name == "agent_memory_sessions" else "postgres"


def _session_columns(db: Database, table: Table) -> SessionColumns:
    metadata = _column(table, "s", "metadata")
    return SessionColumns(
        table=table,
        ref=_column(table, "s", "id"),
        ref_type=table.columns[table.keys["id"]],
        session_id=_column(table, "s", "sessionid"),
        user=_column(table, "s", "userid"),
        agent=f"NULLIF({db.json_string(metadata, 'agentId')}, '')",
        metadata=metadata,
        created_at=_column(table, "s", "createdat"),
        updated_at=_column(table, "s", "updatedat"),
        listed=tuple(table.keys[key] for key in ("id", "sessionid", "userid", "metadata", "updatedat")),
        scope_key=_column(table, "s", "scopekey"),
        checkpoint=_column(table, "s", "compactionstate"),
    )


def _message_columns(table: Table, owner: str) -> MessageColumns:
    return MessageColumns(
        table=table,
        source=f"{table.sql} AS m",
        owner=f"m.{quote(owner)}",
        position=_column(table, "m", "position"),
        role=_column(table, "m", "role"),
        message=_column(table, "m", "message"),
        created_at=_column(table, "m", "createdat"),
        run_id=_column(table, "m", "runid"),
        turn=_column(table, "m", "turn"),
        key=as_text(_column(table, "m", "id")),
    )


def _failure_columns(table: Table, owner: str) -> FailureColumns:
    return FailureColumns(
        table=table,
        owner=f"f.{quote(owner)}",
        run_id=_column(table, "f", "runid"),
        error=_column(table, "f", "error"),
        created_at=_column(table, "f", "createdat"),
        messages=_column(table, "f", "messages"),
    )
