"""The SQL that takes one conversation's rows from one state to another. Undoing swaps the two states."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from stores.db.query import quote
from stores.db.table import Table
from stores.sql.scripts import Block, Cell, ScriptDialect

PARKING = 1_000_000
"""Rows that move wait this far behind the last one, since no two may ever share a position."""


@dataclass(frozen=True)
class MemoryTables:
    sessions: Table
    messages: Table
    owner: str
    """The column of `messages` that points at `sessions`."""


@dataclass
class StoredRow:
    key: Cell
    position: int
    role: Cell
    message: Cell
    others: dict[str, Cell]
    """The rest of its cells, by column."""


@dataclass
class StoredConversation:
    ref: str
    checkpoint: Cell
    rows: list[StoredRow]


class Transition:
    def __init__(
        self, tables: MemoryTables, dialect: ScriptDialect, old: StoredConversation, new: StoredConversation
    ) -> None:
        self._tables, self._dialect, self._old, self._new = tables, dialect, old, new
        self._literal = dialect.literal
        self._sessions, self._messages = tables.sessions.sql, tables.messages.sql
        self._key, self._position, self._role, self._message = (
            quote(tables.messages.keys[name]) for name in ("id", "position", "role", "message")
        )
        self._is_session = f"{quote(tables.sessions.keys['id'])} = {self._literal(old.ref)}"
        self._is_own = f"{quote(tables.owner)} = {self._literal(old.ref)}"
        self._olds, self._news = ({row.key: row for row in state.rows} for state in (old, new))
        self._first = min((state.rows[0].position for state in (old, new) if state.rows), default=0)
        self._old_last, self._new_last = (
            state.rows[-1].position if state.rows else self._first - 1 for state in (old, new)
        )

    def block(self, notes: Sequence[str], refusal: str) -> Block:
        """Anvia's adapters lock the scope key and then the session's row, or only that row."""
        session = f"FROM {self._sessions} WHERE {self._is_session}"
        scope_key = quote(self._tables.sessions.keys["scopekey"])
        locks = [f"pg_advisory_xact_lock(hashtext({scope_key})) {session}", f"1 {session} FOR UPDATE"]
        statements = [*self._deletes(), *self._updates(), *self._moves(), *self._inserts(), self._touch()]
        return Block(notes, locks, self._guards(), refusal, statements)

    def _guards(self) -> list[str]:
        sessions = self._tables.sessions
        session = [self._is_session]
        if "compactionstate" in sessions.keys:
            session.append(self._equals(sessions, "compactionstate", self._literal(self._old.checkpoint)))
        own = f"FROM {self._messages} WHERE {self._is_own}"
        guards = [
            f"EXISTS (SELECT 1 FROM {self._sessions} WHERE {' AND '.join(session)})",
            f"(SELECT count(*) {own} AND {self._position} <= {self._old_last}) = {len(self._old.rows)}",
            # A stuck user goes on typing. Anything but a prompt may be the missing result, or a reply.
            f"NOT EXISTS (SELECT 1 {own} AND {self._position} > {self._old_last} AND {self._role} <> 'user')",
        ]
        if expected := self._expected_rows():
            same_key = self._equals(self._tables.messages, "id", "expected.column2")
            same_message = self._equals(self._tables.messages, "message", "expected.column3")
            guards.append(
                "NOT EXISTS (SELECT 1 FROM (VALUES\n    " + ",\n    ".join(expected) + "\n  ) AS expected"
                f" WHERE NOT EXISTS (SELECT 1 {own}"
                f"\n    AND {self._position} = expected.column1 AND {same_key}"
                f"\n    AND (expected.column3 IS NULL OR {same_message})))"
            )
        return guards

    def _expected_rows(self) -> list[str]:
        """What changes or goes, with the calls that results belong to; and where each run that moves lies."""
        by_message = self._touched_keys(self._old) | self._touched_keys(self._new)
        by_place = {end.key for _, rows in self._runs() for end in (rows[0], rows[-1])}
        return [
            f"({row.position}, {self._literal(row.key)}, "
            f"{self._literal(row.message if row.key in by_message else None)})"
            for row in self._old.rows
            if row.key in by_message or row.key in by_place
        ]

    def _touched_keys(self, state: StoredConversation) -> set[Cell]:
        keys, response = set(), None
        for row in state.rows:
            old, new = self._olds.get(row.key), self._news.get(row.key)
            response = row.key if row.role == "assistant" else response
            if not (old and new and old.message == new.message):
                keys |= {row.key, response} if row.role == "tool" else {row.key}
        return keys

    def _runs(self) -> list[tuple[int, list[StoredRow]]]:
        """The rows that stay, in runs that move by the same distance."""
        kept = (row for row in self._old.rows if row.key in self._news)
        runs = groupby(kept, lambda row: self._news[row.key].position - row.position)
        return [(distance, list(rows)) for distance, rows in runs]

    def _deletes(self) -> list[str]:
        gone = ", ".join(str(row.position) for row in self._old.rows if row.key not in self._news)
        return (
            [f"DELETE FROM {self._messages} WHERE {self._is_own} AND {self._position} IN ({gone})"]
            if gone
            else []
        )

    def _updates(self) -> list[str]:
        return [
            f"UPDATE {self._messages} SET {self._message} = {self._literal(new.message)}\n"
            f"  WHERE {self._is_own} AND {self._position} = {old.position}"
            for old in self._old.rows
            if (new := self._news.get(old.key)) and new.message != old.message
        ]

    def _moves(self) -> list[str]:
        """Prompts that were saved after the last known row move along with its end."""
        position, last = self._position, max(self._old_last, self._new_last)
        spans = [(distance, rows[0].position, rows[-1].position) for distance, rows in self._runs()]
        spans.append((self._new_last - self._old_last, self._old_last + 1, last + PARKING - 1))
        offset = last + PARKING - self._first
        update = f"UPDATE {self._messages} SET {position} = {position}"
        parking = [
            f"{update} + {offset} {'-' if distance < 0 else '+'} {abs(distance)}\n"
            f"  WHERE {self._is_own} AND {position} BETWEEN {start} AND {end}"
            for distance, start, end in spans
            if distance
        ]
        back = f"{update} - {offset}\n  WHERE {self._is_own} AND {position} >= {last + PARKING}"
        return [*parking, back] if parking else []

    def _inserts(self) -> list[str]:
        statements = []
        for row in (row for row in self._new.rows if row.key not in self._olds):
            columns = self._key, self._position, self._role, *map(quote, row.others), self._message
            cells = row.key, row.position, row.role, *row.others.values(), row.message
            values = ", ".join(map(self._literal, cells))
            statements.append(f"INSERT INTO {self._messages} ({', '.join(columns)})\n  VALUES ({values})")
        return statements

    def _touch(self) -> str:
        sessions = self._tables.sessions
        time = sessions.keys["updatedat"]
        changes = [f"{quote(time)} = {self._dialect.later_time(quote(time), sessions.columns[time])}"]
        if self._new.checkpoint != self._old.checkpoint:
            changes.append(
                f"{quote(sessions.keys['compactionstate'])} = {self._literal(self._new.checkpoint)}"
            )
        return f"UPDATE {self._sessions} SET " + ",\n  ".join(changes) + f"\n  WHERE {self._is_session}"

    def _equals(self, table: Table, key: str, value: str) -> str:
        column = table.keys[key]
        return self._dialect.equals(quote(column), table.columns[column], value)
