"""SQLite. A rollback-journal file is read lock-free; a live WAL as usual, as its readers block no one."""

import asyncio
import json
import sqlite3
import time
from collections.abc import Callable, Collection, Hashable, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from stores.db.base import Database
from stores.db.query import Query, Row, as_text, like_literal
from stores.db.sqlite import lockfree
from stores.db.sqlite.errors import explain
from stores.db.sqlite.file import SqliteFile, Writing
from stores.db.sqlite.lockfree import LockFreeRead, Patience, ReadSchedule, WalInUse
from stores.db.sqlite.threads import in_thread
from stores.db.table import Table
from stores.folding import fold

if TYPE_CHECKING:
    from stores.db.scanning import Scanning

# Virtual tables are left out: their module may be missing here.
_COLUMNS = """
    SELECT t.name, c.name, lower(c.type),
           (SELECT k."table" FROM pragma_foreign_key_list(t.name) AS k WHERE k."from" = c.name)
    FROM (SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0 LIMIT -1) AS t,
         pragma_table_info(t.name) AS c
"""
_WAL_SETTLES_NS = 10**9
_WRITER_IS_STARTING = {
    f"SQLITE_{name}"
    for name in ("BUSY", "BUSY_RECOVERY", "PROTOCOL", "READONLY_RECOVERY", "READONLY_CANTINIT")
}


class SqliteDatabase(Database):
    kind = "sqlite"

    def __init__(self, file: SqliteFile) -> None:
        self.file = file
        self.label = file.label
        self.identity = str(file.path)
        self._schedule = ReadSchedule()

    async def tables(self, keys: Collection[str]) -> list[Table]:
        rows = await self.fetch(Query(_COLUMNS))
        # A foreign key may spell its table in any case.
        found = {name.lower(): Table(name, {}) for name in dict.fromkeys(row[0] for row in rows)}
        for name, column, declared, parent in rows:
            table = found[name.lower()]
            table.columns[column] = declared
            if parent and parent.lower() in found:
                table.references[column] = found[parent.lower()].name
        return list(found.values())

    async def fetch(self, query: Query) -> list[Row]:
        return await self._read(lambda read: read.one(query), query)

    async def fetch_range(self, query: Callable[[range], Query], span: range) -> list[Row]:
        if not span:
            return []
        return await self._read(lambda read: list(chain.from_iterable(read.parts(query, span))), query(span))

    async def fetch_whole(self, query: Query, table: Table, columns: Sequence[str]) -> list[Row]:
        return await self._read(lambda read: read.whole(query, table, columns), query)

    async def count(self, table: Table) -> int:
        extent = await self.extent(table)

        def query(part: range) -> Query:
            q = Query()  # without a condition, SQLite counts the smallest index
            where = "" if part == extent else f" WHERE {self.within('t', part, q)}"
            return q.of(f"SELECT count(*) FROM {table.sql} AS t{where}")

        return sum(row[0] for row in await self.fetch_range(query, extent))

    async def extent(self, table: Table) -> range:
        return lockfree.rowid_range(await self.fetch(lockfree.extent_query(table)))

    async def version(self) -> Hashable:
        # A commit shows only some time after its last write to the -wal, so look once more after that.
        state, now = self.file.state(), time.time_ns()
        return state, bool(state.wal and abs(now - state.wal[1]) < _WAL_SETTLES_NS)

    async def incarnation(self) -> Hashable:
        return self.file.state().inode

    async def size(self, tables: Sequence[Table]) -> int:
        state = self.file.state()
        return state.size + (state.wal[0] if state.wal else 0)

    async def close(self) -> None:
        """Nothing to do: every read has a connection of its own."""

    async def _read(self, lock_free: Callable[[LockFreeRead], list[Row]], query: Query) -> list[Row]:
        """Read in the way that the file's journal mode needs, which can change at any moment."""
        file, patience = self.file, Patience(self.file)
        while True:
            state, writing = file.state(), Writing.NO
            try:
                if not state.is_wal_mode:
                    return await self._read_lock_free(lock_free, has_shared_lock=False)
                with file.shared_lock() as is_held:
                    state = file.state()
                    if not is_held:
                        writing = Writing.UNKNOWN
                    elif state.needs_wal and file.can_share_memory():
                        from stores.db.sqlite.wal import read_wal

                        return await read_wal(file, query)
                    elif state.is_wal_mode:
                        return await self._read_lock_free(lock_free, has_shared_lock=True)
            except WalInUse:
                pass
            except sqlite3.Error as error:
                if getattr(error, "sqlite_errorname", "") not in _WRITER_IS_STARTING:
                    raise explain(file, error) from None
            patience.check(state, writing)
            await asyncio.sleep(0.002)

    async def _read_lock_free(
        self, job: Callable[[LockFreeRead], list[Row]], has_shared_lock: bool
    ) -> list[Row]:
        read = LockFreeRead(self.file, self._schedule, has_shared_lock)
        try:
            return await in_thread(lambda: read.run(job))
        finally:
            read.cancel()

    @property
    def scanning(self) -> "Scanning":
        from stores.db.sqlite.scanning import SqliteScanning

        return SqliteScanning(self, self.file)

    def within(self, alias: str, part: range, query: Query) -> str:
        return lockfree.rowids_within(alias, part, query)

    def among(self, column: str, declared_type: str, values: Sequence[str], query: Query) -> str:
        if len(values) == 1:
            return f"{column} = {query.bind(values[0])}"
        listed = query.bind(json.dumps(list(values), ensure_ascii=False))
        return f"{column} IN (SELECT value FROM json_each({listed}))"

    def contains(self, expression: str, text: str, query: Query) -> str:
        folded = fold(text)
        function = query.declare(
            lambda cell: folded in fold(cell.decode(errors="replace") if isinstance(cell, bytes) else cell)
        )
        stored, like = f"CAST({expression} AS BLOB)", query.bind(f"%{like_literal(folded)}%")
        # Bytes can be passed even if they are invalid as text, but not those of a UTF-16 file.
        cell = f"CASE WHEN length(CAST('a' AS BLOB)) = 1 THEN {stored} ELSE {as_text(expression)} END"
        # LIKE is much quicker than a call to Python, but folds only ASCII.
        return f"""CASE WHEN length({expression}) < length({stored}) THEN {function}({cell})
            ELSE {expression} LIKE {like} ESCAPE '^' END"""

    def json_string(self, column: str, key: str) -> str:
        return (
            f"CASE WHEN instr({column}, '\"{key}\"') AND json_valid({column}) THEN"
            f" CASE json_type({column}, '$.{key}') WHEN 'text' THEN json_extract({column}, '$.{key}') END END"
        )

    def byte_length(self, column: str) -> str:
        if sqlite3.sqlite_version_info >= (3, 43):
            return f"octet_length({column})"  # does not load the cell
        return f"length(CAST({column} AS BLOB))"

    def recency(self, time: str, ref: str) -> str:
        return f"{time} || {ref}"

    def is_integer(self, column: str) -> str:
        # Without the plus, SQLite may search its index by this range and not by the query's own narrow one.
        return f"(typeof({column}) = 'integer' AND +{column} BETWEEN {-(2**53)} AND {2**53})"

    def newest_first(self, table: Table) -> str:
        return f"(SELECT * FROM {table.sql} ORDER BY rowid DESC LIMIT -1)"
