"""The contents of conversations, from any SQL layout."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from itertools import groupby, takewhile
from operator import itemgetter

from stores import jsontext
from stores.cells import prompt_preview
from stores.db.base import Database
from stores.db.query import Query, Row, as_text
from stores.decoder import Decoder
from stores.errors import Overtaken
from stores.models.base import Page
from stores.models.memory import (
    EVERYTHING,
    Checkpoint,
    Conversation,
    Ends,
    Failure,
    Filter,
    History,
    Outline,
    Stamp,
)
from stores.models.record import Record
from stores.reader import Size
from stores.sql.layout import NULL, Layout
from stores.sql.lists import DESCRIBED, PROMPT_START, SqlLists
from stores.sql.windows import Head, Window, reads_of, windows_within
from stores.times import iso

_CONVERSATIONS_A_READ = 500
_COUNTED_AT_ONCE = 500
_RECORDS_A_PART = 200  # few enough to decode within a frame
_HEAVY_BYTES = 200_000
_POSITION, _ROLE, _STORED = map(itemgetter, (0, 1, 5))


class SqlReader(SqlLists):
    """For any format with a row for each message, ordered by an integer that is indexed with its owner."""

    def __init__(self, db: Database, format: Decoder, layout: Layout) -> None:
        super().__init__(db, format, layout.kind, layout.sessions)
        self.layout = layout

    def record_sql(self, limit: int = jsontext.MAX_BYTES) -> str:
        """The columns that `record` takes. A message of more than `limit` bytes stays in the database."""
        m = self.layout.messages
        size = self.db.byte_length(m.message)
        stored = f"CASE WHEN {size} > {limit} THEN NULL ELSE {as_text(m.message)} END"
        return f"{m.position}, {m.role}, {m.run_id}, {m.turn}, {m.created_at}, {stored}, {size}, {m.key}"

    def record(self, row: Row) -> Record:
        position, role, run_id, turn, created_at, stored, size, key = row[:8]
        record = self.format.record(position, stored or "", role, run_id, turn, created_at, key)
        return record.unloaded(size) if stored is None and size else record

    def failure(self, row: Row) -> Failure:
        run_id, created_at, *cells = row
        return self.format.failure(
            run_id, created_at, *(cell and jsontext.loads_or_text(cell) for cell in cells)
        )

    def checkpoint(self, cell: str | None) -> Checkpoint | None:
        stored = None if cell is None else jsontext.loads_or_text(cell)
        return None if stored is None else self.format.checkpoint(stored)

    def preview(self, start: str | None) -> str | None:
        """From the first characters of the first prompt's cell."""
        return prompt_preview(jsontext.loads_start(start)) if start else None

    async def page(
        self, where: Filter = EVERYTHING, offset: int = 0, limit: int | None = None
    ) -> Page[Conversation]:
        """A server is asked once for all of it. A file is read in steps that fit between commits."""
        if self.db.kind == "sqlite":
            return await super().page(where, offset, limit)
        s, q = self.sessions, Query()
        q.of(f"""
            SELECT {", ".join(self._described_sql)}, {self._prompt_sql}, {self._count_sql}, page.total
            FROM ({self._page_sql(where, offset, limit, q)}) AS page
            LEFT JOIN {s.table.sql} AS s ON {s.ref} = page.ref ORDER BY page.updated DESC, page.ref DESC""")
        rows = await self.db.fetch(q)
        found = [
            self._conversation(row, row[-2], self.preview(row[-3])) for row in rows if row[0] is not None
        ]
        return Page(found, rows[0][-1])

    async def conversations(self, refs: Sequence[str]) -> list[Conversation]:
        """Beside a busy writer the reads shrink to one conversation, which is then counted in parts."""
        prompt, found = self._prompt_sql, []
        for row in await self._session_rows(refs, prompt, self._count_sql, alone=(prompt, *self._head_sql)):
            count = row[DESCRIBED + 1]
            count = (await self._counts(row))[0] if count is None else count
            found.append(self._conversation(row, count, self.preview(row[DESCRIBED])))
        return found

    async def stream(self, refs: Sequence[str], *, media: bool = True) -> AsyncIterator[History]:
        for start in range(0, len(refs), _CONVERSATIONS_A_READ):
            some = refs[start : start + _CONVERSATIONS_A_READ]
            failures = await self._failures(some)  # first, so that no failure is newer than the rows
            heads = {row[0]: await self._head(row) for row in await self._session_rows(some, *self._head_sql)}
            replaced = set()
            for windows in reads_of(heads.values()):
                found = await self._rows([window for window in windows if window[0] not in replaced])
                for ref, span in windows:
                    head, rows = heads[ref], found.pop(ref, [])
                    if ref in replaced:
                        continue
                    if _is_as_listed(rows, span, head) or await self._starts_at(ref, head.span.start):
                        async for records in self._decode(ref, rows, media):
                            yield History(head.conversation, records, failures[ref], head.checkpoint)
                    elif span.start == head.span.start:  # compacted or cleared, but none of it is out yet
                        replaced.add(ref)
                        async for part in self.stream([ref], media=media):
                            yield part
                    else:
                        raise _overtaken(ref)

    async def outline(self, ref: str) -> Outline | None:
        rows, failures = await asyncio.gather(
            self._session_rows([ref], self._prompt_sql, *self._head_sql), self._failures([ref])
        )
        if not rows:
            return None
        conversation, checkpoint, span = await self._head(rows[0], rows[0][DESCRIBED])
        positions: Sequence[int] = span
        if conversation.error or conversation.message_count != len(span):
            listed = await self._in_window(self.layout.messages.position, ref, span)
            positions = sorted(position for (position,) in listed)
        return Outline(conversation, positions, failures[ref], checkpoint)

    async def outline_and_tail(self, ref: str, count: int) -> tuple[Outline | None, list[Record]]:
        if self.db.kind == "sqlite":
            return await super().outline_and_tail(ref, count)
        m, q = self.layout.messages, Query()
        q.of(f"""
            SELECT {self.record_sql(_HEAVY_BYTES)} FROM {m.source}
            WHERE {self.db.among(m.owner, self.sessions.ref_type, [ref], q)} AND {m.position} IS NOT NULL
            ORDER BY {m.position} DESC LIMIT {count:d}""")
        with self.db.shared_round_trips():
            outline, rows = await asyncio.gather(self.outline(ref), self.db.fetch(q))
        light = takewhile(lambda row: not _is_heavy(row), sorted(rows, key=_POSITION, reverse=True))
        return outline, [self.record(row) for row in light][::-1]

    async def ends(self, ref: str) -> Ends | None:
        failures = await self._failures([ref])  # first, so that no failure is newer than the rows
        for *_, first, last in await self._session_rows([ref], *self._head_sql[-2:]):
            return Ends(range(0) if first is None else range(first, last + 1), failures[ref])
        return None

    async def records(self, ref: str, positions: range, *, media: bool = True) -> list[Record]:
        rows = (await self._rows([(ref, positions)]))[ref]
        return [record async for some in self._decode(ref, rows, media) for record in some]

    async def tail(self, ref: str, start: int, limit: int) -> History | None:
        for row in await self._session_rows([ref], *self._head_sql[-3:]):
            checkpoint, first, last = row[-3:]
            if first is not None and first < start <= last < start + limit:
                windows = range(first, first + 1), range(start, last + 1)
                records = [one for span in windows for one in await self.records(ref, span, media=False)]
                return History(self._conversation(row, 0, None), records, [], self.checkpoint(checkpoint))
        return None

    def may_hold(self, text: str, json_cells: list[str], text_cells: list[str], q: Query) -> str:
        """SQL that is true wherever one of these cells holds the text, and seldom elsewhere."""
        from stores.db.prefilter import Prefilter

        if not text:
            return "TRUE"
        tests = [
            self.db.scanning.may_hold(cell, Prefilter(text), q, is_json=cell in json_cells)
            for cell in (*json_cells, *text_cells)
            if cell != NULL
        ]
        return f"({' OR '.join(tests)})"

    async def stamps(self, ref: str, positions: range) -> list[Stamp]:
        m = self.layout.messages
        rows = await self._in_window(f"{m.position}, {m.run_id}, {m.created_at}", ref, positions)
        stamps = [Stamp(position, run, time and iso(time)) for position, run, time in rows]
        return sorted(stamps, key=lambda stamp: stamp.position)

    async def size(self) -> Size:
        layout = self.layout
        tables = [part.table for part in (layout.sessions, layout.messages, layout.failures) if part]
        page, messages, size = await asyncio.gather(self.page(limit=0), self._count(), self.db.size(tables))
        return Size(page.total, messages, size)

    @property
    def _count_sql(self) -> str:
        m = self.layout.messages
        return f"(SELECT count(*) FROM {m.source} WHERE {m.owner} = {self.sessions.ref})"

    @property
    def _prompt_sql(self) -> str:
        m = self.layout.messages
        return f"""(
            SELECT substr({as_text(m.message)}, 1, {PROMPT_START}) FROM {m.source}
            WHERE {m.owner} = {self.sessions.ref} AND {m.role} = 'user'
            ORDER BY {m.position} LIMIT 1)"""

    @property
    def _head_sql(self) -> tuple[str, ...]:
        """What `_head` takes from the end of a session's row."""
        m = self.layout.messages
        own = f"FROM {m.source} WHERE {m.owner} = {self.sessions.ref}"
        placed = self.db.is_integer(m.position)
        first, last = (f"(SELECT {end}({m.position}) {own} AND {placed})" for end in ("min", "max"))
        # Counting a long conversation at once would never fit between a busy writer's commits.
        is_long = f"{last} - {first} >= {_COUNTED_AT_ONCE}"
        outside = " + ".join(
            f"(SELECT count(*) {own} AND {m.position} {where})"
            for where in (f"< {first}", f"> {last}", "IS NULL")
        )
        return (
            f"CASE WHEN {is_long} THEN NULL ELSE {self._count_sql} END",
            f"CASE WHEN {is_long} THEN {outside} ELSE (SELECT count(*) {own} AND NOT {placed}) END",
            as_text(self.sessions.checkpoint),
            first,
            last,
        )

    async def _counts(self, head: Row) -> tuple[int, int]:
        """A conversation's rows, and how many of them have a position that is no integer."""
        count, unplaced, _, first, last = head[-5:]
        if count is not None:
            return count, unplaced
        ref, span = head[0], range(first, last + 1)
        m = self.layout.messages

        def query(part: range) -> Query:
            q = Query()
            owned = self.db.among(m.owner, self.sessions.ref_type, [ref], q)
            below, stop = ("<=", span[-1]) if part.stop == span.stop else ("<", part.stop)
            start, end = (f"CAST({q.bind(at)} AS BIGINT)" for at in (part.start, stop))
            return q.of(f"""
                SELECT count(*), count(CASE WHEN NOT {self.db.is_integer(m.position)} THEN 1 END)
                FROM {m.source} WHERE {owned} AND {m.position} >= {start} AND {m.position} {below} {end}""")

        parts = await self.db.fetch_range(query, span)
        return unplaced + sum(row[0] for row in parts), unplaced + sum(row[1] for row in parts)

    async def _head(self, row: Row, prompt: str | None = None) -> Head:
        checkpoint, first, last = row[-3:]
        span = range(0) if first is None else range(first, last + 1)
        count, unplaced = await self._counts(row)
        conversation = self._conversation(row, count, self.preview(prompt))
        if unplaced:
            conversation.unplaced_count = unplaced
            problem = f"{unplaced:,} of its messages cannot be shown, as their position is no integer"
            conversation.error = "; ".join(filter(None, (conversation.error, problem)))
        return Head(conversation, self.checkpoint(checkpoint), span)

    async def _starts_at(self, ref: str, position: int) -> bool:
        """Compaction and clearing both remove the first row."""
        return any(row[-2] == position for row in await self._session_rows([ref], *self._head_sql[-2:]))

    async def _rows(self, windows: list[Window]) -> dict[str, list[Row]]:
        """Each window's rows in order, without the text of heavy messages."""
        m = self.layout.messages
        select = f"SELECT {self.record_sql(_HEAVY_BYTES)}, {as_text(m.owner)} FROM {m.source} WHERE"

        def query(part: range) -> Query:
            q = Query()
            inside = list(windows_within(windows, part))
            terms = [self.within_positions(*window, q) for window in dict.fromkeys((inside[0], inside[-1]))]
            if between := [ref for ref, _ in inside[1:-1]]:
                owned = self.db.among(m.owner, self.sessions.ref_type, between, q)
                terms.append(f"{owned} AND {self.db.is_integer(m.position)}")
            return q.of(" UNION ALL ".join(f"{select} {term}" for term in terms))

        spans = dict(windows)
        rows: dict[str, list[Row]] = {ref: [] for ref in spans}
        for row in await self.db.fetch_range(query, range(sum(map(len, spans.values())))):
            if row[0] in spans.get(row[8], ()):  # else it is newer than the conversation's head
                rows[row[8]].append(row)
        for some in rows.values():
            some.sort(key=_POSITION)
        return rows

    async def _decode(self, ref: str, rows: list[Row], media: bool) -> AsyncIterator[list[Record]]:
        """In parts, at least one. A heavy message is a part of its own, so that few are in memory at once."""
        for is_heavy, run in [(False, rows)] if all(map(_STORED, rows)) else groupby(rows, _is_heavy):
            some = list(run)
            if is_heavy:
                for row in some:
                    record = await self._heavy(ref, row, media)
                    await asyncio.sleep(0)  # until its next turn, the loop holds the stored text too
                    yield [record]
            else:
                for start in range(0, len(some), _RECORDS_A_PART):
                    yield list(map(self.record, some[start : start + _RECORDS_A_PART]))
        if not rows:
            yield []

    async def _heavy(self, ref: str, light: Row, media: bool) -> Record:
        """Its size is known by now, and SQLite would copy the cell to measure it again."""
        m = self.layout.messages
        columns = f"{m.role}, {m.run_id}, {as_text(m.message)}"
        for role, run_id, cell in await self._in_window(columns, ref, range(light[0], light[0] + 1)):
            if (role, run_id) == (light[1], light[2]):  # else a summary has taken its place
                record = self.record((*light[:5], cell, *light[6:8]))
                if record.message and not media:
                    record.message.shed_media()
                    record.stored_text = None
                return record
        raise _overtaken(ref)

    async def _count(self) -> int:
        return await self.db.count(self.layout.messages.table)

    def within_positions(self, ref: str, positions: range, q: Query) -> str:
        m = self.layout.messages
        owned = self.db.among(m.owner, self.sessions.ref_type, [ref], q)
        first, last = (f"CAST({q.bind(end)} AS BIGINT)" for end in (positions.start, positions.stop - 1))
        return f"{owned} AND {m.position} BETWEEN {first} AND {last} AND {self.db.is_integer(m.position)}"

    async def _in_window(self, columns: str, ref: str, positions: range) -> list[Row]:
        def query(part: range) -> Query:
            q = Query()
            wanted = self.within_positions(ref, part, q)
            return q.of(f"SELECT {columns} FROM {self.layout.messages.source} WHERE {wanted}")

        return await self.db.fetch_range(query, positions)

    async def _failures(self, refs: Sequence[str]) -> dict[str, list[Failure]]:
        found: dict[str, list[Failure]] = defaultdict(list)
        f = self.layout.failures
        if f is None or not refs:
            return found
        columns = f"{as_text(f.owner)}, {f.selected}"

        def query(part: range) -> Query:  # nothing indexes a failure's conversation
            q = Query()
            wanted = self.db.among(f.owner, self.sessions.ref_type, refs, q)
            return q.of(
                f"SELECT {columns} FROM {f.table.sql} AS f"
                f" WHERE {self.db.within('f', part, q)} AND {wanted} AND {f.condition}"
            )

        for ref, *cells in await self.db.scan(f.table, query):
            found[ref].append(self.failure(cells))
        for failures in found.values():
            failures.sort(key=lambda failure: failure.created_at)
        return found


def _is_heavy(row: Row) -> bool:
    """It was left in the database, and is not too large to fetch."""
    return row[5] is None and 0 < (row[6] or 0) <= jsontext.MAX_BYTES


def _is_as_listed(rows: list[Row], span: range, head: Head) -> bool:
    """No row is missing, and none can be the summary of a compaction that came between two reads."""
    later = rows[1:] if span.start == head.span.start else rows
    return len(rows) == len(span) and "system" not in map(_ROLE, later)


def _overtaken(ref: str) -> Overtaken:
    return Overtaken(ref, "this conversation was compacted or cleared while it was being read", "Try again.")
