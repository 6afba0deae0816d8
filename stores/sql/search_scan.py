"""The rows that may hold a text. The caller decodes them, and decides."""

from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from sys import intern
from typing import Literal, NamedTuple

from stores.cells import make_checkpoint, make_failure
from stores.db.base import Query, Row, as_text
from stores.models.memory import EVERYTHING, Checkpoint, Failure, Filter, Record
from stores.sql.layouts import NULL, FailureColumns, SessionColumns
from stores.sql.reader import SqlReader
from stores.sql.sweep import Sweep
from stores.times import iso

Kind = Literal["messages", "failures", "sessions"]

PART_ROWS = 64_000
FIRST_ROWS = 256
_ROWS_A_READ = 1000
_HEAVY_BYTES = 50_000
_SLACK = timedelta(seconds=1)  # databases round times where we cut them


class Owner(NamedTuple):
    """The conversation that a row belongs to."""

    ref: str
    session_id: str
    user_id: str
    updated_at: str
    title: str | None


_OWN = len(Owner._fields)  # a row starts with its owner, and goes on with its own columns
_MESSAGE = _OWN + 5

Candidate = tuple[Owner, Record | Failure | Checkpoint | None]
"""None stands for the conversation itself."""


@dataclass
class Wanted:
    """What rules a row out. `since` may be moved on during a scan."""

    text: str = ""
    also: tuple[str, ...] = ()
    """Further texts that a message must hold."""
    where: Filter = EVERYTHING
    role: str | None = None
    since: datetime | None = None
    until: datetime | None = None


@dataclass(frozen=True)
class Part:
    kind: Kind
    sweep: Sweep


class SearchScan:
    def __init__(self, reader: SqlReader, wanted: Wanted) -> None:
        self._reader = reader
        self._db = reader.db
        self._scanning = reader.db.scanning
        self._layout = reader.layout
        self._wanted = wanted

    async def parts(self) -> list[Part]:
        """The newest messages first, so that the first hits come soon."""
        db, layout = self._db, self._layout
        messages = await Sweep.begin(db, layout.messages.table)
        parts = [Part("messages", one) for one in messages.parts(db, PART_ROWS, FIRST_ROWS)]
        others: dict[Kind, FailureColumns | SessionColumns | None]
        others = {"failures": layout.failures, "sessions": layout.sessions}
        for kind, columns in others.items():
            if columns and self._scanning.updates_move_rows:  # only one query sees each of these once
                parts.append(Part(kind, Sweep(columns.table, range(0), None)))
            elif columns:
                sweep = await Sweep.begin(db, columns.table)
                parts += [Part(kind, one) for one in sweep.parts(db, PART_ROWS)]
        return parts

    async def candidates(self, part: Part) -> AsyncIterator[Iterator[Candidate]]:
        """In batches of bounded size, each decoded as it is used."""
        query = {"messages": self._messages, "failures": self._failures, "sessions": self._sessions}[
            part.kind
        ]
        async for rows in self._batches(part.sweep, query):
            if part.kind == "sessions":
                yield (one for row in rows for one in _session(row))
            elif part.kind == "failures":
                yield ((_owner(row), make_failure(*row[_OWN:])) for row in rows)
            else:
                light = [row for row in rows if row[_MESSAGE] is not None]
                yield ((_owner(row), self._reader.record(row[_OWN:])) for row in light)
                for row in rows:
                    if row[_MESSAGE] is None:  # heavy, so it was left where it is
                        records = await self._reader.records(
                            row[0], range(row[_OWN], row[_OWN] + 1), media=False
                        )
                        yield ((_owner(row), record) for record in records)

    async def _batches(self, sweep: Sweep, query: Callable[[range], Query]) -> AsyncIterator[list[Row]]:
        """Where too many rows pass, read fewer addresses at a time."""
        if not sweep.span:
            yield await self._db.scan(sweep.table, query)
        left, width = sweep.span, len(sweep.span)

        def limited(span: range) -> Query:
            q = query(span)
            return q.of(f"{q.sql} LIMIT {_ROWS_A_READ + 1}") if width > 1 else q

        while left:
            some = left[-width:]
            rows = await replace(sweep, span=some).fetch(self._db, limited)
            if len(rows) > _ROWS_A_READ and width > 1:
                width = max(1, len(some) // 8)
                continue
            yield rows[::-1]
            left = left[: -len(some)]
            width *= 2 if len(rows) < _ROWS_A_READ // 3 else 1

    def _messages(self, span: range) -> Query:
        m, wanted, q = self._layout.messages, self._wanted, Query()
        terms = [self._db.within("m", span, q), *self._times(m.created_at, q)]
        if wanted.role:
            terms.append(f"{m.role} = {q.bind(wanted.role)}")
        terms.append(self._reader.may_hold(wanted.text, [m.message], [m.run_id], q))
        terms += [self._reader.may_hold(text, [m.message], [], q) for text in wanted.also]
        terms.append(self._db.is_integer(m.position))
        return self._owned(self._reader.record_sql(_HEAVY_BYTES), m.source, m.owner, terms, q)

    def _failures(self, span: range) -> Query:
        f, q = self._layout.failures, Query()
        assert f
        terms = [self._db.within("f", span, q), f.condition, *self._times(f.created_at, q)]
        terms.append(self._reader.may_hold(self._wanted.text, [f.error, f.messages], [f.run_id], q))
        columns = f"{f.run_id}, {f.created_at}, {as_text(f.error)}, {as_text(f.messages)}"
        return self._owned(columns, f"{f.table.sql} AS f", f.owner, terms, q)

    def _sessions(self, span: range) -> Query:
        s, q = self._layout.sessions, Query()
        terms = [
            self._db.within("s", span, q),
            *self._times(s.updated_at, q),
            self._reader.may_hold(self._wanted.text, [s.checkpoint], [s.session_id], q),
            self._reader.condition(self._wanted.where, q),
        ]
        columns = f"{self._owner_sql}, {as_text(s.checkpoint)}"
        return q.of(f"SELECT {columns} FROM {s.table.sql} AS s WHERE {' AND '.join(terms)}")

    @property
    def _owner_sql(self) -> str:
        s = self._layout.sessions
        return f"{as_text(s.ref)}, {s.session_id}, {self._reader.user_sql}, {s.updated_at}, {s.title}"

    def _owned(self, columns: str, source: str, owner: str, terms: list[str], q: Query) -> Query:
        """CROSS JOIN makes SQLite look up only the conversations of rows that passed."""
        s = self._layout.sessions
        terms = [*terms, f"{s.ref} = {owner}", self._reader.condition(self._wanted.where, q)]
        return q.of(f"""
            SELECT {self._owner_sql}, {columns} FROM {source} CROSS JOIN {s.table.sql} AS s
            WHERE {" AND ".join(terms)}""")

    def _times(self, cell: str, q: Query) -> Iterator[str]:
        since, until, compare = self._wanted.since, self._wanted.until, self._scanning.compare_time
        if since and cell != NULL:
            yield f"coalesce({compare(cell, '>=', since - _SLACK, q)}, TRUE)"
        if until and cell != NULL:
            yield f"coalesce({compare(cell, '<', until + _SLACK, q)}, TRUE)"


def _owner(row: Row) -> Owner:
    """Many hits share each of these names."""
    return Owner(intern(row[0]), intern(str(row[1])), intern(str(row[2])), iso(row[3]), row[4])


def _session(row: Row) -> Iterator[Candidate]:
    owner = _owner(row)
    yield owner, None
    if checkpoint := make_checkpoint(row[_OWN]):
        yield owner, checkpoint
