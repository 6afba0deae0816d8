"""Finds the tables of Studio's session store, in all its versions."""

from collections.abc import Sequence
from dataclasses import dataclass

from stores.db.base import Database
from stores.db.query import as_text
from stores.db.table import Table
from stores.sql.layout import NULL, FailureColumns, Layout, MessageColumns, SessionColumns

_SESSION_COLUMNS = ("id", "agent_id", "title", "metadata_json", "updated_at", "created_at")
_BLANKS = "char(9, 10, 11, 12, 13, 32, 160, 8232, 8233, 12288, 65279)"


@dataclass(frozen=True)
class StudioTables:
    """One set of tables. Older versions lack some."""

    prefix: str
    sessions: Table
    session_messages: Table | None
    session_message_parts: Table | None
    session_runs: Table | None
    session_logs: Table | None
    traces: Table | None
    pipeline_runs: Table | None
    pipeline_logs: Table | None


def find_studio_tables(tables: Sequence[Table]) -> list[StudioTables]:
    """The current set comes before a `runner_` set that was left beside it."""
    by_name = {table.name: table for table in tables}
    others = list(StudioTables.__annotations__)[2:]
    found = []
    for name, table in sorted(by_name.items()):
        if name.endswith("sessions") and table.columns.keys() >= set(_SESSION_COLUMNS):
            prefix = name.removesuffix("sessions")
            studio = StudioTables(prefix, table, *(by_name.get(prefix + other) for other in others))
            if "messages_json" in table.columns or (studio.session_messages and studio.session_message_parts):
                found.append(studio)
    return found


def studio_layout(db: Database, tables: StudioTables) -> Layout:
    user = db.json_string("s.metadata_json", "userId")
    sessions = SessionColumns(
        table=tables.sessions,
        ref="s.id",
        ref_type="text",
        session_id="s.id",
        user=f"CASE WHEN trim({user}, {_BLANKS}) <> '' THEN {user} END",
        agent=as_text("s.agent_id"),
        metadata="s.metadata_json",
        created_at="s.created_at",
        updated_at="s.updated_at",
        listed=_SESSION_COLUMNS[:-1],
        title=as_text("s.title"),
        checkpoint="s.compaction_state_json" if "compaction_state_json" in tables.sessions.columns else NULL,
    )
    runs = tables.session_runs
    return Layout(db.kind, sessions, _message_columns(tables), _failure_columns(runs) if runs else None)


def _failure_columns(runs: Table) -> FailureColumns:
    return FailureColumns(
        table=runs,
        owner="f.session_id",
        run_id="f.run_id",
        error="f.error_json",
        created_at="f.updated_at",
        condition="f.status = 'error'",
    )


def _message_columns(tables: StudioTables) -> MessageColumns:
    messages, parts = tables.session_messages, tables.session_message_parts
    if "messages_json" in tables.sessions.columns or not (messages and parts):
        return _legacy_message_columns(tables.sessions)
    metadata = "m.metadata_json" if "metadata_json" in messages.columns else NULL
    # Joined as text, not by json_object(), so that a broken part spoils only its own message.
    message = f"""(
        '{{"role":' || json_quote({as_text("m.role")}) || ',"content":[' || coalesce((
            SELECT group_concat(part_json) FROM (
                SELECT part_json FROM {parts.sql} AS p
                WHERE p.session_id = m.session_id AND p.message_index = m.message_index ORDER BY part_index)
        ), '') || ']'
        || CASE WHEN m.role = 'assistant' AND m.message_id IS NOT NULL
                THEN ',"id":' || json_quote({as_text("m.message_id")}) ELSE '' END
        || coalesce(',"metadata":' || {metadata}, '') || '}}')"""
    source = f"{messages.sql} AS m"
    return MessageColumns(
        messages, source, "m.session_id", "m.message_index", "m.role", message, "m.created_at"
    )


def _legacy_message_columns(sessions: Table) -> MessageColumns:
    """All messages are one array, and have no times. A cell that is no array is one invalid message."""
    array = """CASE WHEN json_valid(m.messages_json) AND ltrim(m.messages_json) LIKE '[%'
                    THEN m.messages_json ELSE json_array(m.messages_json || '') END"""
    role = "coalesce(CASE e.type WHEN 'object' THEN json_extract(e.value, '$.role') END, 'unknown')"
    source = f"{sessions.sql} AS m, json_each({array}) AS e"
    return MessageColumns(sessions, source, "m.id", "e.key", role, "e.value")
