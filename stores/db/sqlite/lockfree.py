"""Reads a SQLite file without any lock, because a reader's lock makes Anvia's commit fail.

Each attempt runs on a fresh immutable connection, and counts only if the file stood still from before
until after it. This is synchronous code for one thread: a busy writer leaves gaps of a millisecond,
and hopping between threads would use them up.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from operator import methodcaller
from threading import Lock
from typing import Self

from stores.db.base import Query, Row, Table, quote
from stores.db.sqlite.file import SqliteFile, State
from stores.errors import StoreError

PATIENCE = 10.0
"""Seconds without one whole read before we give up on a busy file."""
CRASH_PATIENCE = 1.0
_SURELY_LONG = 0.005
_TOO_SHORT_TO_SHARE = 0.002

decode_text = methodcaller("decode", "utf-8", "replace")


class WalInUse(Exception):
    """The file has gone into WAL mode, or got a -wal, whose rows an immutable connection would miss."""


class Abandoned(Exception):
    """Nobody waits for this read any more."""


def prepare(query: Query) -> str:
    """Stored text is never sorted on disk. Ids are, beyond 12 MB: half a million of them took 160 MB."""
    if query.may_spill:
        return "PRAGMA temp_store = FILE; PRAGMA cache_size = -12000"
    # Each read starts with an empty page cache, and a scan is quickest when that stays in the processor's.
    return "PRAGMA temp_store = MEMORY; PRAGMA cache_size = 50"


def bindings(query: Query) -> dict[str, object]:
    return {str(number): value for number, value in enumerate(query.params, 1)}


@dataclass
class Gaps:
    """What the reads of one file share about the time between a writer's commits."""

    strides: dict[str, int] = field(default_factory=dict)
    """By query, how many rowids fit in one."""
    turn: Lock = field(default_factory=Lock)


class LockFreeRead:
    """One job on one thread. `cancel` may be called from another."""

    def __init__(self, file: SqliteFile, gaps: Gaps, is_pinned: bool = False) -> None:
        self._is_pinned = is_pinned
        self._file = file
        self._strides, self._turn = gaps.strides, gaps.turn
        self._has_turn = False
        self._uri = file.path.as_uri()
        self._running: sqlite3.Connection | None = None
        self._cancelled = False
        self._progress_at = time.monotonic()
        self._state: State | None = None

    def cancel(self) -> None:
        self._cancelled = True
        if running := self._running:
            with suppress(sqlite3.ProgrammingError):  # it has just been closed
                running.interrupt()

    def run(self, job: Callable[[Self], list[Row]]) -> list[Row]:
        try:
            return job(self)
        finally:
            if self._has_turn:
                self._turn.release()

    def one(self, query: Query) -> list[Row]:
        while (rows := self._attempt(query)) is None:
            pass
        return rows

    def parts(self, query: Callable[[range], Query], span: range) -> Iterator[list[Row]]:
        """Parts grow while they fit between commits, and shrink when they do not."""
        shape = query(span[:1]).sql
        stride = self._strides.get(shape, len(span))
        numbering, was_spoiled = None, False
        while span:
            part, start = span[:stride], time.monotonic()
            rows = self._attempt(query(part))
            if rows is None:
                # A short attempt may only have begun late in a gap. The next begins with one.
                if (took := time.monotonic() - start) > _SURELY_LONG:
                    stride = self._strides[shape] = max(1, len(part) // 2)
                elif was_spoiled:
                    stride = self._strides[shape] = max(1, len(part) * 3 // 4)
                    if took < _TOO_SHORT_TO_SHARE:
                        self._await_turn()
                was_spoiled = True
                continue
            assert self._state
            if numbering not in (None, self._state.numbering):
                raise rewritten(self._file)
            numbering = self._state.numbering
            yield rows
            span = span[stride:]
            if len(part) == stride and shape in self._strides:
                stride = self._strides[shape] = stride + 1 + stride // (4 if was_spoiled else 1)
            was_spoiled = False

    def whole(self, query: Query, table: Table, columns: Sequence[str]) -> list[Row]:
        """When the writer leaves no gap long enough, copy the columns to memory in parts and ask there."""
        for _ in range(2):
            if (rows := self._attempt(query)) is not None:
                return rows
        names = ", ".join(["rowid", *map(quote, columns)])

        def copy(part: range) -> Query:
            q = Query()
            return q.of(f"SELECT {names} FROM {table.sql} AS t WHERE {rowids_within('t', part, q)}")

        with closing(sqlite3.connect(":memory:")) as memory:
            memory.executescript(prepare(query))
            memory.execute(f"CREATE TABLE {table.sql} ({', '.join(map(quote, table.columns))})")
            insert = f"INSERT INTO {table.sql} ({names}) VALUES (?{', ?' * len(columns)})"
            for rows in self.parts(copy, rowid_range(self.one(extent_query(table)))):
                memory.executemany(insert, rows)
            self._running = memory
            return memory.execute(query.sql, bindings(query)).fetchall()

    def _attempt(self, query: Query) -> list[Row] | None:
        """The rows, or None if a write got in the way. An error counts only if the file stood still."""
        before = self._await_calm()
        try:
            rows = self._run(query, before)
        except (sqlite3.Error, MemoryError):
            if self._stood_still(before):
                raise
            return None
        if not self._stood_still(before):
            return None
        if before.is_cut_short:
            raise damaged(self._file, "its last page is incomplete")
        self._state, self._progress_at = before, time.monotonic()
        return rows

    def _run(self, query: Query, state: State) -> list[Row]:
        # A WAL that we get here lies in a folder that we cannot write: it is indexed in our own memory.
        options = "vfs=unix-none" if state.needs_wal else "immutable=1"
        with closing(sqlite3.connect(f"{self._uri}?mode=ro&{options}", uri=True)) as connection:
            self._running = connection
            connection.text_factory = decode_text
            if state.needs_wal:
                connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            connection.executescript(prepare(query))
            return connection.execute(query.sql, bindings(query)).fetchall()

    def _await_turn(self) -> None:
        """In gaps this short, threads that wait for the interpreter spoil each other's attempts."""
        while not (self._has_turn or self._cancelled):
            self._has_turn = self._turn.acquire(timeout=0.05)
            self._progress_at = time.monotonic()

    def _await_calm(self) -> State:
        file, start, half_written_since = self._file, time.monotonic(), None
        while not self._cancelled:
            state, now = file.state(), time.monotonic()
            if (state.is_wal_mode and not self._is_pinned) or (state.needs_wal and file.can_share_memory()):
                raise WalInUse
            if now - self._progress_at > PATIENCE:
                raise busy(file)
            if file.is_being_written():
                half_written_since = None
            elif file.is_half_written():
                half_written_since = half_written_since or now
                if now - half_written_since > CRASH_PATIENCE:
                    raise crashed(file)
            else:
                return state
            if now - start < _SURELY_LONG:  # waking from a sleep would take much of the next gap
                os.sched_yield()
            else:
                time.sleep(min(0.02, (now - start) / 20))
        raise Abandoned

    def _stood_still(self, before: State) -> bool:
        file = self._file
        return not file.is_being_written() and not file.is_half_written() and file.state() == before


def extent_query(table: Table) -> Query:
    return Query(f"SELECT (SELECT min(rowid) FROM {table.sql}), (SELECT max(rowid) FROM {table.sql})")


def rowid_range(extent: list[Row]) -> range:
    first, last = extent[0]
    return range(0) if first is None else range(first, last + 1)


def rowids_within(alias: str, part: range, query: Query) -> str:
    return f"{alias}.rowid BETWEEN {query.bind(part.start)} AND {query.bind(part.stop - 1)}"


def busy(file: SqliteFile) -> StoreError:
    cause = f"a writer kept the file busy for {PATIENCE:.0f} seconds"
    return StoreError(file.label, cause, "Try again when it pauses.")


def crashed(file: SqliteFile) -> StoreError:
    return StoreError(
        file.label,
        f"a writer crashed or is stuck in mid-commit ({file.path.name}-journal is live)",
        "Start the agent again, which rolls it back. Do not delete the journal.",
    )


def damaged(file: SqliteFile, detail: object) -> StoreError:
    hint = "Copy it again with sqlite3's .backup, or restore a backup."
    return StoreError(file.label, f"the database is damaged or cut short ({detail})", hint)


def rewritten(file: SqliteFile) -> StoreError:
    return StoreError(file.label, "the file was vacuumed, migrated or replaced during the read", "Try again.")
