"""Writes conversations into the tables of Anvia's memory adapters."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from sample_data.conversation import Conversation, Time, stable_id
from sample_data.messages import compact

Values = tuple[str | int | None, ...]


def iso(time: Time) -> str:
    """A time as JavaScript's `toISOString` writes it."""
    if isinstance(time, str):
        return time
    return time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def cell(value: object) -> str | None:
    """JSON text; a string is taken to be that already."""
    return value if value is None or isinstance(value, str) else compact(value)


def quoted(table: str) -> str:
    return ".".join(f'"{part}"' for part in table.split("."))


class Rows(NamedTuple):
    """One conversation's rows, table by table."""

    sessions: list[Values]
    messages: list[Values]
    errors: list[Values]


@dataclass(frozen=True)
class Layout:
    """The names and types of a set of memory tables. The defaults are those of the later SQLite adapter."""

    sessions: str = "anvia_memory_sessions"
    messages: str = "anvia_memory_messages"
    errors: str | None = "anvia_memory_errors"
    has_checkpoint: bool = True
    columns: Mapping[str, str] = field(default_factory=dict)  # those not named as in the SQLite adapter
    id_type: str = "TEXT"
    json_type: str = "TEXT"
    time_type: str = "TEXT"
    time: Callable[[datetime], str | int] = iso
    json: Callable[[object], str | None] = cell

    @property
    def tables(self) -> list[str]:
        """Quoted, in the order of `Rows`."""
        return [quoted(name) for name in (self.sessions, self.messages, self.errors) if name]

    def schema(self) -> list[str]:
        key, text, integer = f"{self.id_type} PRIMARY KEY", "TEXT NOT NULL", "INTEGER NOT NULL"
        json, time = f"{self.json_type} NOT NULL", f"{self.time_type} NOT NULL"
        parent = f"{self.id_type} NOT NULL REFERENCES {self.tables[0]} (id) ON DELETE CASCADE"
        child = {"id": key, "memory_session_id": parent, "run_id": text}
        scope = {"id": key, "scope_key": f"{text} UNIQUE", "session_id": text, "user_id": "TEXT"}
        sessions = scope | {"metadata_json": json, "created_at": time, "updated_at": time}
        if self.has_checkpoint:
            sessions["compaction_state_json"] = self.json_type
        place = {"turn": integer, "position": integer, "role": text}
        messages = child | place | {"message_json": json, "created_at": time}
        errors = child | {"error_json": json, "messages_json": json, "created_at": time}
        statements = map(self._create, self.tables, (sessions, messages, errors))
        index = quoted(f"{self.messages.rpartition('.')[2]}_session_position_idx")
        indexed = f"{self.column('memory_session_id')}, {self.column('position')}"
        return [*statements, f"CREATE UNIQUE INDEX {index} ON {self.tables[1]} ({indexed})"]

    def _create(self, table: str, types: Mapping[str, str]) -> str:
        columns = ", ".join(f"{self.column(name)} {kind}" for name, kind in types.items())
        return f"CREATE TABLE {table} ({columns})"

    def column(self, name: str) -> str:
        return quoted(self.columns.get(name, name))

    def rows(self, conversation: Conversation) -> Rows:
        ref, records = conversation.ref, conversation.records()
        session: Values = (
            *(ref, conversation.scope_key, conversation.session_id, conversation.user_id),
            self.json(conversation.metadata),
            self._time(conversation.at),
            self._time(conversation.last_update(records)),
            *([self.json(conversation.checkpoint)] if self.has_checkpoint else []),
        )
        messages: list[Values] = [
            (stable_id(ref, "row", position), ref, run, turn, position, role, self.json(body), self._time(at))
            for run, turn, position, role, body, at in records
        ]
        return Rows([session], messages, list(self._errors(conversation)))

    def _errors(self, conversation: Conversation) -> Iterator[Values]:
        if not conversation.failures:
            return
        for number, (failure, at) in enumerate(conversation.timed_failures(conversation.records())):
            key = stable_id(conversation.ref, "failure", number)
            cells = self.json(failure.error), self.json(failure.messages)
            yield key, conversation.ref, failure.run_id or stable_id(key), *cells, self._time(at)

    def _time(self, time: Time) -> str | int:
        return time if isinstance(time, str) else self.time(time)


SQLITE_ADAPTER = Layout()


def insert(db: sqlite3.Connection, table: str, rows: list[Values]) -> None:
    if rows:
        db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)


def has_table(db: sqlite3.Connection, name: str) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (name,)).fetchone() is not None


def write_memory(path: Path, conversations: Iterable[Conversation], layout: Layout = SQLITE_ADAPTER) -> Path:
    """Add conversations to a SQLite file, making the file and its tables if need be."""
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        if not has_table(db, layout.sessions):
            db.executescript(";".join(layout.schema()))
        for conversation in conversations:
            for table, rows in zip(layout.tables, layout.rows(conversation), strict=False):
                insert(db, table, rows)
    return path
