"""A search that lets the database pass over the rows that cannot hold the text."""

from collections.abc import AsyncIterator, Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from sys import intern
from typing import Literal

from stores.db.prefilter import Prefilter
from stores.db.query import Query, Row, as_text
from stores.scans import Candidate, Owner, ScanPart, SearchHints
from stores.sql.layout import NULL, FailureColumns, SessionColumns
from stores.sql.reader import SqlReader
from stores.sql.row_ranges import RowRange, row_ranges
from stores.times import iso

Holding = Literal["messages", "failures", "sessions"]

PART_ROWS = 64_000
FIRST_ROWS = 256
_ROWS_A_READ = 1000
_HEAVY_BYTES = 50_000
_SLACK = timedelta(seconds=1)  # Databases round times where we cut them.

_OWN = len(Owner._fields)
"""A row starts with its owner, and its own columns start here."""
_MESSAGE = _OWN + 5


@dataclass(frozen=True)
class TablePart(ScanPart):
    holding: Holding
    rows: RowRange | None
    """None for the whole table, in one query."""


class SearchingSqlReader(SqlReader):
    async def search_parts(self, hints: SearchHints) -> Sequence[ScanPart]:
        if few := await self.few_conversations(hints.where):
            return few
        ranges = await row_ranges(self.db, self.layout.messages.table, PART_ROWS, FIRST_ROWS)
        parts = [TablePart(rows.size, "messages", rows) for rows in ranges]
        others: dict[Holding, FailureColumns | SessionColumns | None]
        others = {"failures": self.layout.failures, "sessions": self.sessions}
        for holding, columns in others.items():
            if columns and self.db.scanning.updates_move_rows:  # Only one query sees each of these once.
                parts.append(TablePart(0, holding, None))
            elif columns:
                ranges = await row_ranges(self.db, columns.table, PART_ROWS)
                parts += [TablePart(rows.size, holding, rows) for rows in ranges]
        return parts

    async def candidates(self, hints: SearchHints, part: ScanPart) -> AsyncIterator[Iterable[Candidate]]:
        if not isinstance(part, TablePart):
            async for some in super().candidates(hints, part):
                yield some
        elif part.holding == "sessions":
            async for rows in self._batches(part, lambda span: self._sessions_query(hints, span)):
                yield (one for row in rows for one in self._session_candidates(row))
        elif part.holding == "failures":
            async for rows in self._batches(part, lambda span: self._failures_query(hints, span)):
                yield (Candidate(_owner(row), self.failure(row[_OWN:])) for row in rows)
        else:
            async for rows in self._batches(part, lambda span: self._messages_query(hints, span)):
                light = [row for row in rows if row[_MESSAGE] is not None]
                yield (Candidate(_owner(row), self.record(row[_OWN:])) for row in light)
                for row in rows:
                    if row[_MESSAGE] is None:  # It is heavy, so it was left in the database.
                        heavy = await self.records(row[0], range(row[_OWN], row[_OWN] + 1), media=False)
                        yield [Candidate(_owner(row), record) for record in heavy]

    async def positions_with(self, ref: str, positions: range, text: str) -> Collection[int]:
        m = self.layout.messages

        def query(part: range) -> Query:
            q = Query()
            terms = self.within_positions(ref, part, q), self.may_hold(text, [m.message], [m.run_id], q)
            return q.of(f"SELECT {m.position} FROM {m.source} WHERE {' AND '.join(terms)}")

        return {position for (position,) in await self.db.fetch_range(query, positions)}

    async def _batches(self, part: TablePart, query: Callable[[range], Query]) -> AsyncIterator[list[Row]]:
        """The part's rows, newest first. Where too many pass, fewer addresses are read at a time."""
        if part.rows is None:
            columns = self.layout.failures if part.holding == "failures" else self.sessions
            assert columns
            yield await self.db.scan(columns.table, query)
            return
        left, width = part.rows.addresses, part.rows.size

        def limited(span: range) -> Query:
            q = query(span)
            return q.of(f"{q.sql} LIMIT {_ROWS_A_READ + 1}") if width > 1 else q

        while left:
            some = left[-width:]
            rows = await self.db.fetch_range(limited, some)
            if len(rows) > _ROWS_A_READ and width > 1:
                width = max(1, len(some) // 8)
                continue
            yield rows[::-1]
            left = left[: -len(some)]
            width *= 2 if len(rows) < _ROWS_A_READ // 3 else 1
        await part.rows.check(self.db)

    def _messages_query(self, hints: SearchHints, span: range) -> Query:
        m, q = self.layout.messages, Query()
        terms = list(self._time_terms(hints, m.created_at, q))
        if hints.role and m.role != NULL:
            terms.append(f"{m.role} = {q.bind(hints.role)}")
        if hints.text:
            cells, condition = [m.message, m.run_id], " AND ".join(terms) or "TRUE"
            terms.append(
                self.db.scanning.narrowed(span, m.source, condition, cells, Prefilter(hints.text), q)
            )
        else:
            terms.append(self.db.within("m", span, q))
        terms.append(self.may_hold(hints.text, [m.message], [m.run_id], q))
        terms += [self.may_hold(text, [m.message], [], q) for text in hints.also]
        terms.append(self.db.is_integer(m.position))
        return self._with_owner(hints, self.record_sql(_HEAVY_BYTES), m.source, m.owner, terms, q)

    def _failures_query(self, hints: SearchHints, span: range) -> Query:
        f, q = self.layout.failures, Query()
        assert f
        terms = [self.db.within("f", span, q), f.condition, *self._time_terms(hints, f.created_at, q)]
        terms.append(self.may_hold(hints.text, [f.error, f.messages], [f.run_id], q))
        return self._with_owner(hints, f.selected, f"{f.table.sql} AS f", f.owner, terms, q)

    def _sessions_query(self, hints: SearchHints, span: range) -> Query:
        s, q = self.sessions, Query()
        terms = [
            self.db.within("s", span, q),
            *self._time_terms(hints, s.updated_at, q),
            self.may_hold(hints.text, [s.checkpoint], [s.session_id], q),
            self.condition(hints.where, q),
        ]
        columns = f"{self._owner_sql}, {as_text(s.checkpoint)}"
        return q.of(f"SELECT {columns} FROM {s.table.sql} AS s WHERE {' AND '.join(terms)}")

    def _session_candidates(self, row: Row) -> Iterator[Candidate]:
        yield Candidate(_owner(row))
        if checkpoint := self.checkpoint(row[_OWN]):
            yield Candidate(_owner(row), checkpoint)

    @property
    def _owner_sql(self) -> str:
        s = self.sessions
        return f"{as_text(s.ref)}, {s.session_id}, {self.user_sql}, {s.updated_at}, {s.title}"

    def _with_owner(
        self, hints: SearchHints, columns: str, source: str, owner: str, terms: list[str], q: Query
    ) -> Query:
        """CROSS JOIN makes SQLite look up only the conversations of rows that passed."""
        s = self.sessions
        terms = [*terms, f"{s.ref} = {owner}", self.condition(hints.where, q)]
        return q.of(f"""
            SELECT {self._owner_sql}, {columns} FROM {source} CROSS JOIN {s.table.sql} AS s
            WHERE {" AND ".join(terms)}""")

    def _time_terms(self, hints: SearchHints, cell: str, q: Query) -> Iterator[str]:
        compare = self.db.scanning.compare_time
        if hints.since and cell != NULL:
            yield f"coalesce({compare(cell, '>=', hints.since - _SLACK, q)}, TRUE)"
        if hints.until and cell != NULL:
            yield f"coalesce({compare(cell, '<', hints.until + _SLACK, q)}, TRUE)"


def _owner(row: Row) -> Owner:
    """The names are interned, because many hits share each."""
    return Owner(intern(row[0]), intern(str(row[1])), intern(str(row[2])), iso(row[3]), row[4])
