"""Finds Anvia's memory tables by their columns, and says in SQL where each fact is kept."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from stores.db.base import Database, Table, quote

NULL = "NULL"


@dataclass(frozen=True)
class SessionColumns:
    """SQL expressions over the alias `s`."""

    table: Table
    ref: str
    ref_type: str
    session_id: str
    user: str
    agent: str
    metadata: str
    created_at: str
    updated_at: str
    listed: tuple[str, ...]
    """The columns that filters and sorting read."""
    title: str = NULL
    scope_key: str = NULL
    checkpoint: str = NULL


@dataclass(frozen=True)
class MessageColumns:
    """SQL expressions over `source`, in which `table` has the alias `m`."""

    table: Table
    source: str
    owner: str
    position: str
    role: str
    message: str
    created_at: str = NULL
    run_id: str = NULL
    turn: str = NULL


@dataclass(frozen=True)
class FailureColumns:
    """SQL expressions over the alias `f`."""

    table: Table
    owner: str
    run_id: str
    error: str
    created_at: str
    messages: str = NULL
    condition: str = "TRUE"


@dataclass(frozen=True)
class Layout:
    kind: str
    sessions: SessionColumns
    messages: MessageColumns
    failures: FailureColumns | None


_SESSION_KEYS = {"id", "scopekey", "sessionid", "userid", "metadata", "createdat", "updatedat"}
_MESSAGE_KEYS = {"runid", "turn", "position", "role", "message", "createdat"}
_FAILURE_KEYS = {"runid", "error", "messages", "createdat"}


class _Columns:
    """A table's columns by key, so that `metadata_json`, `scopeKey` and `scope_key` need no cases."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.names = {name.lower().removesuffix("_json").replace("_", ""): name for name in table.columns}

    def sql(self, alias: str, key: str) -> str:
        return f"{alias}.{quote(self.names[key])}" if key in self.names else NULL

    def owner(self, sessions: Table) -> str | None:
        """The column that points at `sessions`: by its foreign key, or else by its usual name."""
        for column, parent in self.table.references.items():
            if parent == sessions.label:
                return column
        usual = self.names.get("memorysessionid")
        return None if usual in self.table.references else usual


def find_layouts(db: Database, tables: list[Table]) -> list[Layout]:
    candidates = [_Columns(table) for table in sorted(tables, key=lambda table: table.label)]
    parents = [columns for columns in candidates if columns.names.keys() >= _SESSION_KEYS]
    layouts = []
    for sessions in parents:
        if messages := _child(sessions, parents, candidates, _MESSAGE_KEYS):
            failures = _child(sessions, parents, candidates, _FAILURE_KEYS)
            layouts.append(
                Layout(
                    _adapter(db, sessions),
                    _session_columns(db, sessions),
                    _message_columns(*messages),
                    failures and _failure_columns(*failures),
                )
            )
    return layouts


def _child(
    sessions: _Columns, parents: list[_Columns], candidates: list[_Columns], keys: set[str]
) -> tuple[_Columns, str] | None:
    """Without foreign keys (Prisma can leave them out), a table goes with the parent named most like it."""

    def likeness(child: _Columns, parent: _Columns) -> tuple[bool, float]:
        linked = parent.table.label in child.table.references.values()
        return linked, SequenceMatcher(None, child.table.label, parent.table.label).ratio()

    children = [
        (child, owner)
        for child in candidates
        if child.names.keys() >= keys
        and (owner := child.owner(sessions.table))
        and max(parents, key=lambda parent: likeness(child, parent)) is sessions
    ]
    return max(children, key=lambda found: likeness(found[0], sessions), default=None)


def _adapter(db: Database, sessions: _Columns) -> str:
    table = sessions.table
    if db.kind == "sqlite":
        return "sqlite" if "metadata_json" in table.columns else "prisma"
    if "scope_key" not in table.columns or table.columns[sessions.names["id"]] != "uuid":
        return "prisma"
    return "drizzle" if table.name == "agent_memory_sessions" else "postgres"


def _session_columns(db: Database, columns: _Columns) -> SessionColumns:
    metadata = columns.sql("s", "metadata")
    return SessionColumns(
        table=columns.table,
        ref=columns.sql("s", "id"),
        ref_type=columns.table.columns[columns.names["id"]],
        session_id=columns.sql("s", "sessionid"),
        user=columns.sql("s", "userid"),
        agent=f"NULLIF({db.json_string(metadata, 'agentId')}, '')",
        metadata=metadata,
        created_at=columns.sql("s", "createdat"),
        updated_at=columns.sql("s", "updatedat"),
        listed=tuple(columns.names[key] for key in ("id", "sessionid", "userid", "metadata", "updatedat")),
        scope_key=columns.sql("s", "scopekey"),
        checkpoint=columns.sql("s", "compactionstate"),
    )


def _message_columns(columns: _Columns, owner: str) -> MessageColumns:
    return MessageColumns(
        table=columns.table,
        source=f"{columns.table.sql} AS m",
        owner=f"m.{quote(owner)}",
        position=columns.sql("m", "position"),
        role=columns.sql("m", "role"),
        message=columns.sql("m", "message"),
        created_at=columns.sql("m", "createdat"),
        run_id=columns.sql("m", "runid"),
        turn=columns.sql("m", "turn"),
    )


def _failure_columns(columns: _Columns, owner: str) -> FailureColumns:
    return FailureColumns(
        table=columns.table,
        owner=f"f.{quote(owner)}",
        run_id=columns.sql("f", "runid"),
        error=columns.sql("f", "error"),
        created_at=columns.sql("f", "createdat"),
        messages=columns.sql("f", "messages"),
    )
