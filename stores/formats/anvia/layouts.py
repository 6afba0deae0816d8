"""Finds Anvia's memory tables by their columns, whatever the adapter has named them."""

from collections import defaultdict
from collections.abc import Sequence

from stores.db.base import Database
from stores.db.query import as_text, quote
from stores.db.table import Table
from stores.sql.layout import NULL, FailureColumns, Layout, MessageColumns, SessionColumns

SESSION_KEYS = {"id", "scopekey", "sessionid", "userid", "metadata", "createdat", "updatedat"}
MESSAGE_KEYS = {"runid", "turn", "position", "role", "message", "createdat"}
FAILURE_KEYS = {"runid", "error", "messages", "createdat"}


def find_layouts(db: Database, tables: Sequence[Table]) -> list[Layout]:
    parents = {table.label: table for table in tables if table.has(SESSION_KEYS)}
    messages, failures = (_children(parents, tables, keys) for keys in (MESSAGE_KEYS, FAILURE_KEYS))
    layouts = []
    for label, sessions in sorted(parents.items()):
        own, errors = (sessions.companion(found[label], in_any_schema=True) for found in (messages, failures))
        if own:
            columns = _session_columns(db, sessions), _message_columns(own, _owner(own, sessions))
            failed = _failure_columns(errors, _owner(errors, sessions)) if errors else None
            layouts.append(Layout(_adapter(db, sessions), *columns, failed))
    return layouts


def _children(parents: dict[str, Table], tables: Sequence[Table], keys: set[str]) -> dict[str, list[Table]]:
    """The tables with these columns, by the label of the sessions table that they belong to."""
    found = defaultdict(list)
    for table in (table for table in tables if table.has(keys)):
        linked = [parents[label] for label in table.references.values() if label in parents]
        usual = table.keys.get("memorysessionid")
        if not linked and usual and usual not in table.references:  # Prisma can leave foreign keys out.
            linked = list(parents.values())
        if parent := table.companion(linked, in_any_schema=True):
            found[parent.label].append(table)
    return found


def _owner(child: Table, sessions: Table) -> str:
    """The column that points at the sessions."""
    linked = (column for column, label in child.references.items() if label == sessions.label)
    return next(linked, None) or child.keys["memorysessionid"]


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
