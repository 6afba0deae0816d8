"""A script of chats, and how a framework's rows for it get into a database."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from tests.support.layouts import copy_script
from tests.support.server import Server

START = datetime(2026, 12, 1, 9, tzinfo=UTC)
MODEL = "gpt-4.1-mini"
Rows = Iterator[tuple[str, Sequence[Any]]]


class Call(NamedTuple):
    id: str
    name: str
    arguments: dict[str, Any]
    result: str | None
    """None if the process died in the tool, so that the turn has no reply either."""


class Turn(NamedTuple):
    prompt: str
    reply: str
    calls: Sequence[Call] = ()
    tokens: tuple[int, int] = (10, 2)
    """The input and output of the reply."""

    @property
    def is_finished(self) -> bool:
        return all(call.result is not None for call in self.calls)


@dataclass
class Chat:
    id: str
    turns: Sequence[Turn]
    user: str = "u_ada"
    at: datetime = START

    def time(self, turn: int, step: int = 0) -> datetime:
        return self.at + timedelta(minutes=turn, seconds=step)

    @property
    def updated_at(self) -> datetime:
        return self.time(len(self.turns))


@dataclass
class Framework:
    name: str
    schema: Callable[[bool], str]
    """The statements that make its tables. It is told whether they are for Postgres."""
    rows: Callable[[Chat], Rows]
    """Each row of a chat, with the name of its table."""
    keeps: set[str] = field(default_factory=set)
    """Any of `users`, `times` and `usage`."""
    on_sqlite: bool = True
    on_postgres: bool = True


@dataclass
class FrameworkStore:
    """A SQLite file, or with `server` a Postgres URL."""

    framework: Framework
    target: Path | str
    server: Server | None = None

    def create(self) -> "FrameworkStore":
        self.sql(self.framework.schema(self.server is not None))
        return self

    def add(self, chats: Iterable[Chat]) -> str:
        self.insert(row for chat in chats for row in self.framework.rows(chat))
        return str(self.target)

    def insert(self, rows: Iterable[tuple[str, Sequence[Any]]]) -> None:
        """Objects and arrays are stored as JSON."""
        tables = defaultdict(list)
        for table, row in rows:
            tables[table].append(
                [json.dumps(cell) if isinstance(cell, dict | list) else cell for cell in row]
            )
        if self.server:
            self.sql("".join(copy_script(table, map(_for_copy, some)) for table, some in tables.items()))
            return
        with closing(sqlite3.connect(self.target)) as db, db:
            for table, some in tables.items():
                marks = ", ".join("?" * len(some[0]))
                db.executemany(f"INSERT INTO {table} VALUES ({marks})", some)

    def sql(self, script: str) -> None:
        if self.server:
            self.server.sql(script, str(self.target))
        else:
            with closing(sqlite3.connect(self.target)) as db:
                db.executescript(script)


def _for_copy(row: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(f"\\x{cell.hex()}" if isinstance(cell, bytes) else cell for cell in row)
