"""The contents of conversations, from any SQL layout."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Hashable, Iterator, Sequence
from operator import itemgetter
from typing import Any

from stores import jsontext
from stores.db.base import Query, Row, as_text
from stores.models.memory import Failure, History, Outline, Record, Stamp
from stores.readers.cells import make_checkpoint, make_record, oversized
from stores.readers.layouts import NULL
from stores.readers.memory import Size
from stores.readers.sql_lists import SqlLists
from stores.times import iso

_POSITIONS = f"BETWEEN {-(2**53)} AND {2**53}"  # SQLite lets a column hold anything
_GENERATION_SAMPLE = 25
_CONVERSATIONS_A_READ = 500
_ROWS_A_READ = 1000
_RECORDS_A_PART = 200  # few enough to decode within a frame
_HEAVY_BYTES = 200_000

Window = tuple[str, range]
"""A ref and some of its positions."""


class SqlReader(SqlLists):
    reshape: Callable[[Any], Any] | None = None
    """Mends a parsed message, for layouts that do not store it whole."""

    def record_sql(self, limit: int = jsontext.MAX_BYTES) -> str:
        """The columns that `record` takes. A message of more than `limit` bytes stays in the database."""
        m = self.layout.messages
        size = self.db.byte_length(m.message)
        stored = f"CASE WHEN {size} > {limit} THEN NULL ELSE {as_text(m.message)} END"
        return f"{m.position}, {m.role}, {m.run_id}, {m.turn}, {m.created_at}, {stored}, {size}"

    def record(self, row: Row) -> Record:
        position, role, run_id, turn, created_at, stored, size = row[:7]
        record = make_record(position, role, run_id, turn, created_at, stored or "", self.reshape)
        return oversized(record, size) if stored is None and size else record

    async def stream(self, refs: Sequence[str], *, media: bool = True) -> AsyncIterator[History]:
        extra = self._count_sql, as_text(self.layout.sessions.checkpoint), *self._bounds_sql
        for start in range(0, len(refs), _CONVERSATIONS_A_READ):
            some = refs[start : start + _CONVERSATIONS_A_READ]
            rows, failures = await asyncio.gather(self._session_rows(some, *extra), self._failures(some))
            heads = {row[0]: (self._conversation(row, row[-4]), make_checkpoint(row[-3])) for row in rows}
            for windows in _reads([(row[0], _span(row), row[-4]) for row in rows]):
                async for ref, records in self._load(windows, media):
                    conversation, checkpoint = heads[ref]
                    yield History(conversation, records, failures[ref], checkpoint)

    async def outline(self, ref: str) -> Outline | None:
        extra = self._prompt_sql, as_text(self.layout.sessions.checkpoint), *self._bounds_sql
        rows, failures = await asyncio.gather(self._session_rows([ref], *extra), self._failures([ref]))
        if not rows:
            return None
        row, span = rows[0], _span(rows[0])
        positions: Sequence[int] = span
        if sum(count for (count,) in await self._in_window("count(*)", ref, span)) != len(span):
            listed = await self._in_window(self.layout.messages.position, ref, span)
            positions = sorted(position for (position,) in listed)
        conversation = self._conversation(row, len(positions), row[-4])
        return Outline(conversation, positions, failures[ref], make_checkpoint(row[-3]))

    async def records(self, ref: str, positions: range, *, media: bool = True) -> list[Record]:
        return [record async for _, some in self._load([(ref, positions)], media) for record in some]

    async def stamps(self, ref: str, positions: range) -> list[Stamp]:
        m = self.layout.messages
        rows = await self._in_window(f"{m.position}, {m.run_id}, {m.created_at}", ref, positions)
        stamps = [Stamp(position, run, time and iso(time)) for position, run, time in rows]
        return sorted(stamps, key=lambda stamp: stamp.position)

    async def version(self) -> Hashable:
        return await self.db.version()

    async def size(self) -> Size:
        layout = self.layout
        tables = [part.table for part in (layout.sessions, layout.messages, layout.failures) if part]
        page, messages, size = await asyncio.gather(self.page(limit=0), self._count(), self.db.size(tables))
        return Size(page.total, messages, size)

    async def generation(self) -> str | None:
        """No version is stored, so this goes by the columns and by the dialect of the newest messages."""
        if self.layout.sessions.checkpoint != NULL:
            return "later 1.x"
        newest = await self.page(limit=_GENERATION_SAMPLE)
        short = [one.ref for one in newest.items if one.message_count <= 200]
        seen = {
            dialect
            for history in await self.histories(short, media=False)
            for record in history.records
            if record.message and (dialect := record.message.dialect)
        }
        return " and ".join(sorted(seen)) or "0.x or 1.0"

    async def _load(self, windows: list[Window], media: bool) -> AsyncIterator[tuple[str, list[Record]]]:
        """The records of each window. Heavy ones are fetched singly, so that few are in memory at once."""
        m = self.layout.messages
        select = f"SELECT {self.record_sql(_HEAVY_BYTES)}, {as_text(m.owner)} FROM {m.source} WHERE"

        def query(part: range) -> Query:
            q = Query()
            inside = list(_cut(windows, part))
            terms = [self._window(*window, q) for window in dict.fromkeys((inside[0], inside[-1]))]
            if between := [ref for ref, _ in inside[1:-1]]:
                owned = self.db.among(m.owner, self.layout.sessions.ref_type, between, q)
                terms.append(f"{owned} AND {m.position} {_POSITIONS}")
            return q.of(" UNION ALL ".join(f"{select} {term}" for term in terms))

        rows: dict[str, list[Row]] = defaultdict(list)
        for row in await self.db.fetch_range(query, range(sum(len(span) for _, span in windows))):
            rows[row[7]].append(row)
        for ref, _ in windows:
            records: list[Record] = []
            for row in sorted(rows.pop(ref, ()), key=itemgetter(0)):
                is_heavy = row[5] is None and row[6] and row[6] <= jsontext.MAX_BYTES
                if records and (is_heavy or len(records) >= _RECORDS_A_PART):
                    yield ref, records
                    records = []
                records += await self._heavy(ref, row, media) if is_heavy else [self.record(row)]
            yield ref, records

    async def _heavy(self, ref: str, light: Row, media: bool) -> list[Record]:
        """Its size is known by now, and SQLite would copy the cell to measure it again."""
        cells = await self._in_window(as_text(self.layout.messages.message), ref, range(light[0], light[0] + 1))
        records = [self.record((*light[:5], cell, light[6])) for (cell,) in cells]
        for record in records:
            if record.message and not media:
                record.message.shed_media()
        return records

    async def _count(self) -> int:
        return await self.db.count(self.layout.messages.table)

    @property
    def _bounds_sql(self) -> tuple[str, str]:
        m = self.layout.messages
        own = f"FROM {m.source} WHERE {m.owner} = {self.layout.sessions.ref} AND {m.position} {_POSITIONS}"
        return f"(SELECT min({m.position}) {own})", f"(SELECT max({m.position}) {own})"

    def _window(self, ref: str, positions: range, q: Query) -> str:
        m = self.layout.messages
        owned = self.db.among(m.owner, self.layout.sessions.ref_type, [ref], q)
        first, last = (f"CAST({q.bind(end)} AS BIGINT)" for end in (positions.start, positions.stop - 1))
        return f"{owned} AND {m.position} BETWEEN {first} AND {last}"

    async def _in_window(self, columns: str, ref: str, positions: range) -> list[Row]:
        def query(part: range) -> Query:
            q = Query()
            return q.of(
                f"SELECT {columns} FROM {self.layout.messages.source} WHERE {self._window(ref, part, q)}"
            )

        return await self.db.fetch_range(query, positions)

    async def _failures(self, refs: Sequence[str]) -> dict[str, list[Failure]]:
        found: dict[str, list[Failure]] = defaultdict(list)
        f = self.layout.failures
        if f is None or not refs:
            return found
        columns = f"{as_text(f.owner)}, {f.run_id}, {f.created_at}, {as_text(f.error)}, {as_text(f.messages)}"

        def query(part: range) -> Query:  # nothing indexes a failure's conversation
            q = Query()
            wanted = self.db.among(f.owner, self.layout.sessions.ref_type, refs, q)
            return q.of(
                f"SELECT {columns} FROM {f.table.sql} AS f"
                f" WHERE {self.db.within('f', part, q)} AND {wanted} AND {f.condition}"
            )

        for ref, run_id, created_at, *cells in await self.db.scan(f.table, query):
            error, messages = (cell and jsontext.loads_or_text(cell) for cell in cells)
            found[ref].append(Failure(str(run_id), iso(created_at), error, messages))
        for failures in found.values():
            failures.sort(key=lambda failure: failure.created_at)
        return found


def _span(row: Row) -> range:
    first, last = row[-2:]
    return range(0) if first is None else range(int(first), int(last) + 1)


def _reads(conversations: list[tuple[str, range, int]]) -> Iterator[list[Window]]:
    """Group short conversations, and split long ones, into reads of about the same number of rows."""
    windows: list[Window] = []
    rows = 0
    for ref, span, count in conversations:
        if windows and rows + count > _ROWS_A_READ:
            yield windows
            windows, rows = [], 0
        if count > _ROWS_A_READ and span:
            step = max(1, len(span) * _ROWS_A_READ // count)  # positions can have gaps
            yield from ([(ref, span[start : start + step])] for start in range(0, len(span), step))
        else:
            windows.append((ref, span))
            rows += count
    if windows:
        yield windows


def _cut(windows: list[Window], part: range) -> Iterator[Window]:
    """Laid end to end, the windows form one range. These are the pieces of them that lie in `part`."""
    start = 0
    for ref, span in windows:
        if start >= part.stop:
            return
        if inside := span[max(0, part.start - start) : part.stop - start]:
            yield ref, inside
        start += len(span)
