"""The rows of each session. Only `id` is indexed, so the table is scanned once, then followed."""

import asyncio
from array import array
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from stores import jsontext
from stores.db.base import Database
from stores.db.query import Query, Row, as_text, quote
from stores.db.table import Table
from stores.models.memory import DEFAULT_USER
from stores.times import iso

_TAIL = 1000
"""The last ids are read again after a change: SQLite reuses them, and Postgres commits out of order."""
_IDS_A_PART, _MOST_PARTS = 50_000, 200


@dataclass(slots=True)
class HistorySession:
    ref: str
    ids: "array[int]"
    """Of its rows, in order."""
    last_time: object = None
    user_id = DEFAULT_USER
    title = None
    agent_ids = ()

    @property
    def session_id(self) -> str:
        return self.ref

    @property
    def updated_at(self) -> str:
        return iso(self.last_time)


class HistoryColumns:
    """SQL for a history table. Some have a time for each row as well."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.id, self.session, self.message = (
            quote(table.keys[key]) for key in ("id", "sessionid", "message")
        )
        self.time = quote(table.keys["createdat"]) if "createdat" in table.keys else "NULL"

    def within(self, ids: range, q: Query) -> str:
        first, last = (f"CAST({q.bind(end)} AS BIGINT)" for end in (ids.start, ids.stop - 1))
        return f"{self.id} BETWEEN {first} AND {last}"

    def among(self, db: Database, ids: Sequence[int], q: Query) -> str:
        if db.kind == "postgres":
            return f"{self.id} = ANY({q.bind(list(ids))}::bigint[])"
        return f"{self.id} IN (SELECT value FROM json_each({q.bind(jsontext.dumps(list(ids)))}))"


class Sessions:
    def __init__(self, db: Database, columns: HistoryColumns) -> None:
        self._db = db
        self._columns = columns
        self._by_ref: dict[str, HistorySession] = {}
        self._newest_first: list[HistorySession] = []
        self._ids = range(0)
        """Those that have been read."""
        self._tail: dict[int, str | None] = {}
        self._row_count = 0
        self._followed: Hashable = None
        """The version of the database whose new rows are known."""
        self._verified: Hashable = None
        """The version whose deletions are known too."""
        self._turn = asyncio.Lock()

    async def all(self) -> list[HistorySession]:
        """The newest first. Only the highest id tells which that is."""
        async with self._turn:
            version = await self._follow()
            if self._verified != version and await self._count_rows() != self._row_count:
                await self._scan()
            self._verified = version
            if not self._newest_first:
                self._newest_first = sorted(self._by_ref.values(), key=lambda one: one.ids[-1], reverse=True)
            return self._newest_first

    async def named(self, refs: Sequence[str]) -> list[HistorySession]:
        """In the order asked for, less those that are gone. This takes no pass over the table."""
        async with self._turn:
            if await self._follow() != self._verified:
                await self._drop_deleted([self._by_ref[ref] for ref in set(refs) if ref in self._by_ref])
            return [self._by_ref[ref] for ref in refs if ref in self._by_ref]

    async def _follow(self) -> Hashable:
        version = await self._db.version()
        if version != self._followed:
            if not (self._ids and await self._read_new_rows()):
                await self._scan()
                self._verified = version
            self._followed = version
        return version

    async def _scan(self) -> None:
        ids = await self._extent()
        body, tail = ids[:-_TAIL], ids[-_TAIL:]
        width = max(_IDS_A_PART, len(body) // _MOST_PARTS)
        parts = [body[start : start + width] for start in range(0, len(body), width)]
        by_ref: dict[str, HistorySession] = {}
        row_count = 0
        for pair in zip(parts[::2], [*parts[1::2], range(0)], strict=False):
            for rows in await asyncio.gather(*(self._db.fetch_range(self._groups, part) for part in pair)):
                for ref, joined_ids, time in rows:
                    found = sorted(jsontext.loads(f"[{joined_ids}]"))
                    row_count += len(found)
                    if ref in by_ref:
                        by_ref[ref].ids.extend(found)
                        by_ref[ref].last_time = time
                    elif ref is not None:
                        by_ref[ref] = HistorySession(ref, array("q", found), time)
        rows = await self._db.fetch_range(self._rows, tail)
        self._by_ref, self._row_count, self._tail = by_ref, row_count, {}
        self._add(ids, rows)

    async def _read_new_rows(self) -> bool:
        """False if that is not enough, as the last rows that we knew are gone."""
        ids = await self._extent()
        rows = await self._db.fetch_range(self._rows, range(self._ids[-_TAIL:].start, ids.stop))
        if not self._tail.items() <= {row[0]: row[1] for row in rows}.items():
            return False
        self._add(ids, rows)
        return True

    def _add(self, ids: range, rows: list[Row]) -> None:
        """A session gets a new array, since a read that is under way may hold the old one."""
        added: dict[str, list[Row]] = {}
        for row in sorted(rows, key=lambda row: row[0]):
            if row[0] not in self._tail:
                self._row_count += 1
                added.setdefault(row[1], []).append(row)
        for ref, own in added.items():
            if ref is not None:
                known = self._by_ref[ref].ids if ref in self._by_ref else ()
                self._by_ref[ref] = HistorySession(
                    ref, array("q", sorted([*known, *(row[0] for row in own)])), own[-1][2]
                )
        self._ids, self._newest_first = ids, []
        self._tail = {row[0]: row[1] for row in rows if row[0] in ids[-_TAIL:]}

    async def _drop_deleted(self, sessions: list[HistorySession]) -> None:
        c, ids = self._columns, [row_id for session in sessions for row_id in session.ids]

        def query(part: range) -> Query:
            q = Query()
            wanted = c.among(self._db, ids[part.start : part.stop], q)
            return q.of(f"SELECT {c.id}, {as_text(c.session)} FROM {c.table.sql} WHERE {wanted}")

        owners = {row[0]: row[1] for row in await self._db.fetch_range(query, range(len(ids)))}
        for session in sessions:
            left = array("q", (row_id for row_id in session.ids if owners.get(row_id) == session.ref))
            if len(left) < len(session.ids):
                self._row_count -= len(session.ids) - len(left)
                self._by_ref[session.ref], self._newest_first = (
                    HistorySession(session.ref, left, session.last_time),
                    [],
                )
                if not left:
                    del self._by_ref[session.ref]

    async def _extent(self) -> range:
        c = self._columns
        ends = ", ".join(f"(SELECT {end}({c.id}) FROM {c.table.sql})" for end in ("min", "max"))
        first, last = (await self._db.fetch(Query(f"SELECT {ends}")))[0]
        return range(0) if first is None else range(first, last + 1)

    async def _count_rows(self) -> int:
        rows = await self._db.fetch_range(lambda ids: self._select("count(*)", ids), self._ids)
        return sum(row[0] for row in rows)

    def _groups(self, ids: range) -> Query:
        c = self._columns
        joined = f"string_agg({c.id}::text, ',')" if self._db.kind == "postgres" else f"group_concat({c.id})"
        time = c.time if c.time == "NULL" else f"max({c.time})"
        return self._select(f"{as_text(c.session)}, {joined}, {time}", ids, "GROUP BY 1")

    def _rows(self, ids: range) -> Query:
        c = self._columns
        return self._select(f"{c.id}, {as_text(c.session)}, {c.time}", ids)

    def _select(self, columns: str, ids: range, rest: str = "") -> Query:
        q = Query()
        return q.of(
            f"SELECT {columns} FROM {self._columns.table.sql} WHERE {self._columns.within(ids, q)} {rest}"
        )
