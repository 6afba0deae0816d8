"""Writes conversations, and rows of the other tables, into Anvia Studio's session store."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sample_data.conversation import Cell, Conversation
from sample_data.messages import Json, parts_of, present
from sample_data.writing import cell, has_table, iso

TableRow = tuple[str, Json]  # a table without its prefix, and values by column

_LOG = """id TEXT PRIMARY KEY, {owner} TEXT NOT NULL, run_id TEXT, sequence INTEGER NOT NULL,
    timestamp TEXT NOT NULL, level TEXT NOT NULL, category TEXT NOT NULL, event TEXT NOT NULL,
    message TEXT NOT NULL, metadata_json TEXT, UNIQUE ({owner}, sequence)"""
_OF_SESSION = "FOREIGN KEY (session_id) REFERENCES {prefix}sessions (id) ON DELETE CASCADE"
_TABLES = {
    "sessions": """id TEXT PRIMARY KEY, agent_id TEXT NOT NULL, title TEXT, metadata_json TEXT, {inline}
        created_at TEXT NOT NULL, updated_at TEXT NOT NULL""",
    "session_runs": """run_id TEXT PRIMARY KEY, session_id TEXT NOT NULL, status TEXT NOT NULL, title TEXT,
        transcript_json TEXT NOT NULL, error_json TEXT, created_at TEXT NOT NULL,
        updated_at TEXT NOT NULL, """
    + _OF_SESSION,
    "traces": """id TEXT PRIMARY KEY, session_id TEXT NOT NULL, name TEXT, status TEXT NOT NULL,
        trace_json TEXT, input_json TEXT, output TEXT, error_json TEXT, usage_json TEXT, metadata_json TEXT,
        observations_json TEXT NOT NULL, started_at TEXT NOT NULL, ended_at TEXT, duration_ms INTEGER""",
    "session_messages": """session_id TEXT NOT NULL, message_index INTEGER NOT NULL, role TEXT NOT NULL,
        message_id TEXT, {metadata} created_at TEXT NOT NULL, PRIMARY KEY (session_id, message_index), """
    + _OF_SESSION,
    "session_message_parts": """session_id TEXT NOT NULL, message_index INTEGER NOT NULL,
        part_index INTEGER NOT NULL, type TEXT NOT NULL, part_json TEXT NOT NULL,
        PRIMARY KEY (session_id, message_index, part_index), FOREIGN KEY (session_id, message_index)
        REFERENCES {prefix}session_messages (session_id, message_index) ON DELETE CASCADE""",
    "session_logs": f"{_LOG.format(owner='session_id')}, {_OF_SESSION}",
    "pipeline_runs": """run_id TEXT PRIMARY KEY, pipeline_id TEXT NOT NULL, status TEXT NOT NULL,
        input_json TEXT NOT NULL, output_json TEXT, error_json TEXT, metadata_json TEXT,
        started_at TEXT NOT NULL, ended_at TEXT, duration_ms INTEGER""",
    "pipeline_logs": _LOG.format(owner="pipeline_id"),
}
_EARLIEST_TABLES = ("sessions", "session_runs", "traces")
_INDEXES = {
    "sessions": "agent_id, updated_at DESC",
    "session_runs": "session_id, created_at",
    "traces": "session_id, started_at DESC",
    "pipeline_runs": "pipeline_id, started_at DESC",
}


@dataclass(frozen=True)
class StudioLayout:
    prefix: str = "anvia_studio_"
    has_message_metadata: bool = True
    has_inline_messages: bool = False  # the earliest versions keep them in one cell of the session

    def schema(self) -> Iterator[str]:
        inline = "messages_json TEXT NOT NULL, transcript_json TEXT NOT NULL,"
        gaps = {
            "prefix": self.prefix,
            "inline": inline if self.has_inline_messages else "",
            "metadata": "metadata_json TEXT," if self.has_message_metadata else "",
        }
        for name in _EARLIEST_TABLES if self.has_inline_messages else _TABLES:
            columns = " ".join(_TABLES[name].format(**gaps).split())
            yield f"CREATE TABLE {self.prefix}{name} ({columns}) STRICT"
            if name in _INDEXES:
                yield f"CREATE INDEX {self.prefix}{name}_idx ON {self.prefix}{name} ({_INDEXES[name]})"

    def rows(self, conversation: Conversation) -> Iterator[TableRow]:
        """Studio's ref is the session id. It keeps no scope key, run id, turn, checkpoint or failure."""
        records, metadata = conversation.records(), conversation.metadata
        if isinstance(metadata, dict):
            metadata = present(userId=conversation.user_id) | metadata
        session: Json = {
            "id": conversation.session_id,
            "agent_id": conversation.agent_id,
            "title": conversation.title,
            "metadata_json": metadata or None,
            "created_at": conversation.at,
            "updated_at": conversation.last_update(records),
        }
        if self.has_inline_messages:
            inline = {"messages_json": [record.message for record in records], "transcript_json": []}
            yield "sessions", session | inline
            return
        yield "sessions", session
        for index, record in enumerate(records):
            key = {"session_id": conversation.session_id, "message_index": index}
            message = {} if isinstance(record.message, str) else record.message
            head = key | {"role": record.role, "message_id": message.get("id"), "created_at": record.at}
            if self.has_message_metadata:
                head["metadata_json"] = message.get("metadata")
            yield "session_messages", head
            parts: Sequence[Cell] = parts_of(message["content"]) if message else [record.message]
            for number, part in enumerate(parts):
                kind = "text" if isinstance(part, str) else part["type"]
                yield "session_message_parts", key | {"part_index": number, "type": kind, "part_json": part}


CURRENT_STUDIO = StudioLayout()


def write_studio(
    path: Path,
    conversations: Iterable[Conversation] = (),
    rows: Iterable[TableRow] = (),
    layout: StudioLayout = CURRENT_STUDIO,
) -> Path:
    """Add sessions, then other `rows` such as `("traces", {"id": ...})`, making the store if need be."""
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        if not has_table(db, f"{layout.prefix}sessions"):
            db.executescript(";".join(layout.schema()))
        for conversation in conversations:
            _insert(db, layout.prefix, layout.rows(conversation))
        _insert(db, layout.prefix, rows)
    return path


def _insert(db: sqlite3.Connection, prefix: str, rows: Iterable[tuple[str, Mapping[str, object]]]) -> None:
    for table, row in rows:
        marks = ", ".join("?" * len(row))
        values = [_stored(column, value) for column, value in row.items()]
        db.execute(f"INSERT INTO {prefix}{table} ({', '.join(row)}) VALUES ({marks})", values)


def _stored(column: str, value: object) -> object:
    if isinstance(value, datetime):
        return iso(value)
    return cell(value) if column.endswith("_json") else value
