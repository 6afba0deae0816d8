"""Reads a SQLite file without any lock, because a reader's lock makes Anvia's commit fail.

Each attempt runs on a fresh immutable connection, and counts only if the file did not change from before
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

from stores.db.query import Query, Row, quote
from stores.db.sqlite.errors import busy, crashed, damaged, kept_locked, rewritten
from stores.db.sqlite.file import FileState, Journal, SqliteFile, Writing
from stores.db.table import Table

PATIENCE = 10.0
"""Seconds without one whole read before we give up on a busy file."""
CRASH_PATIENCE = 1.0
LOCK_PATIENCE = 3.0
"""Seconds that a writer may hold its lock without changing the file, before we say that it never lets go."""
_SURELY_LONG = 0.005
_TOO_SHORT_TO_SHARE = 0.002

decode_text = methodcaller("decode", "utf-8", "replace")


class WalInUse(Exception):
    """The file has gone into WAL mode, or got a -wal, whose rows an immutable connection would miss."""


class Abandoned(Exception):
    """Nobody waits for this read any more."""


def pragmas_for(query: Query) -> str:
    """Stored text is never sorted on disk. Ids are, beyond 12 MB: half a million of them took 160 MB."""
    if query.may_spill:
        return "PRAGMA temp_store = FILE; PRAGMA cache_size = -12000"
    # Each read starts with an empty page cache, and a scan is quickest when that stays in the processor's.
    return "PRAGMA temp_store = MEMORY; PRAGMA cache_size = 50"


def bindings(query: Query) -> dict[str, object]:
    return {str(number): value for number, value in enumerate(query.params, 1)}


class Patience:
    """The wait for a writer to let one read through. It ends in an error that names the cause."""

    def __init__(self, file: SqliteFile) -> None:
        self._file = file
        self._seen: tuple[FileState, Writing] | None = None
        self.renew()

    def renew(self) -> None:
        self._began = self._seen_since = time.monotonic()
        self._was_always_locked = True

    def check(self, state: FileState, writing: Writing) -> None:
        now = time.monotonic()
        if self._seen != (state, writing):
            self._seen, self._seen_since = (state, writing), now
        self._was_always_locked &= writing is Writing.UNKNOWN
        if writing is Writing.CRASHED and now - self._seen_since > CRASH_PATIENCE:
            raise crashed(self._file)
        if writing is Writing.UNKNOWN and now - self._seen_since > LOCK_PATIENCE:
            raise kept_locked(self._file)
        if now - self._began > PATIENCE:
            raise kept_locked(self._file) if self._was_always_locked else busy(self._file, PATIENCE)


@dataclass
class ReadSchedule:
    """How the reads of one file share the time between a writer's commits."""

    part_sizes: dict[str, int] = field(default_factory=dict)
    """For each query, how many rowids can be read between two commits."""
    turn: Lock = field(default_factory=Lock)


class LockFreeRead:
    """One read, which runs on one thread. `cancel` may be called from another."""

    def __init__(self, file: SqliteFile, schedule: ReadSchedule, has_shared_lock: bool = False) -> None:
        self._has_shared_lock = has_shared_lock
        self._file = file
        self._part_sizes, self._turn = schedule.part_sizes, schedule.turn
        self._has_turn = False
        self._uri = file.path.as_uri()
        self._running: sqlite3.Connection | None = None
        self._cancelled = False
        self._patience = Patience(file)
        self._state: FileState | None = None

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
        size = self._part_sizes.get(shape, len(span))
        numbering, was_spoiled = None, False
        while span:
            part, start = span[:size], time.monotonic()
            rows = self._attempt(query(part))
            if rows is None:
                # A short attempt may only have begun late in a gap. The next begins with one.
                if (took := time.monotonic() - start) > _SURELY_LONG:
                    size = self._part_sizes[shape] = max(1, len(part) // 2)
                elif was_spoiled:
                    size = self._part_sizes[shape] = max(1, len(part) * 3 // 4)
                    if took < _TOO_SHORT_TO_SHARE:
                        self._await_turn()
                was_spoiled = True
                continue
            assert self._state
            if numbering not in (None, self._state.numbering):
                raise rewritten(self._file)
            numbering = self._state.numbering
            yield rows
            span = span[size:]
            if len(part) == size and shape in self._part_sizes:
                size = self._part_sizes[shape] = size + 1 + size // (4 if was_spoiled else 1)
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
            memory.executescript(pragmas_for(query))
            memory.execute(f"CREATE TABLE {table.sql} ({', '.join(map(quote, table.columns))})")
            insert = f"INSERT INTO {table.sql} ({names}) VALUES (?{', ?' * len(columns)})"
            for rows in self.parts(copy, rowid_range(self.one(extent_query(table)))):
                memory.executemany(insert, rows)
            self._running = memory
            return memory.execute(query.sql, bindings(query)).fetchall()

    def _attempt(self, query: Query) -> list[Row] | None:
        """The rows, or None if a write got in the way. An error counts only if the file did not change."""
        before, journal = self._await_no_writer()
        try:
            rows = self._run(query, before)
        except (sqlite3.Error, MemoryError):
            if self._is_unchanged(before, journal):
                raise
            return None
        if not self._is_unchanged(before, journal):
            return None
        if before.is_cut_short:
            raise damaged(self._file, "its last page is incomplete")
        self._state = before
        self._patience.renew()
        return rows

    def _run(self, query: Query, state: FileState) -> list[Row]:
        # A WAL that we get here lies in a folder that we cannot write: it is indexed in our own memory.
        options = "vfs=unix-none" if state.needs_wal else "immutable=1"
        with closing(sqlite3.connect(f"{self._uri}?mode=ro&{options}", uri=True)) as connection:
            self._running = connection
            connection.text_factory = decode_text
            if state.needs_wal:
                connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            connection.executescript(pragmas_for(query))
            for name, function in query.functions.items():
                connection.create_function(name, 1, function)
            return connection.execute(query.sql, bindings(query)).fetchall()

    def _await_turn(self) -> None:
        """In gaps this short, threads that wait for the interpreter spoil each other's attempts."""
        while not (self._has_turn or self._cancelled):
            self._has_turn = self._turn.acquire(timeout=0.05)
            self._patience.renew()

    def _await_no_writer(self) -> tuple[FileState, Journal | None]:
        file, start = self._file, time.monotonic()
        while not self._cancelled:
            state, journal = file.state(), file.journal()
            if (state.is_wal_mode and not self._has_shared_lock) or (
                state.needs_wal and file.can_share_memory()
            ):
                raise WalInUse
            writing = file.writing(state, journal)
            self._patience.check(state, writing)
            if writing is Writing.NO:
                return state, journal
            if (waited := time.monotonic() - start) < _SURELY_LONG:
                os.sched_yield()  # Waking from a sleep would take much of the next gap.
            else:
                time.sleep(min(0.02, waited / 20))
        raise Abandoned

    def _is_unchanged(self, before: FileState, journal_before: Journal | None) -> bool:
        file, journal = self._file, self._file.journal()
        # Each journal has a random header. In exclusive locking mode nothing else may show a quick commit.
        headers = {one.header[12:16] for one in (journal_before, journal) if one and not one.is_ended}
        return len(headers) < 2 and file.writing(before, journal) is Writing.NO and file.state() == before


def extent_query(table: Table) -> Query:
    return Query(f"SELECT (SELECT min(rowid) FROM {table.sql}), (SELECT max(rowid) FROM {table.sql})")


def rowid_range(extent: list[Row]) -> range:
    first, last = extent[0]
    return range(0) if first is None else range(first, last + 1)


def rowids_within(alias: str, part: range, query: Query) -> str:
    return f"{alias}.rowid BETWEEN {query.bind(part.start)} AND {query.bind(part.stop - 1)}"
