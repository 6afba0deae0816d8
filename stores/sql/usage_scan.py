"""The stored usage of responses, and the marks of compaction, without the messages around them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from sys import intern
from typing import Any

from stores.db.base import Query, Row, as_text
from stores.models.generation import ByModel
from stores.models.memory import EVERYTHING, Filter
from stores.sql.layouts import NULL
from stores.sql.reader import SqlReader
from stores.sql.sweep import Sweep
from stores.sql.usage_arrays import counters_in, items_in

PART_ROWS = 8_000
GENERATION = ("metadata", "anvia", "generation")
COMPACTION = ("metadata", "anvia", "memoryCompaction")


@dataclass(frozen=True)
class Wanted:
    where: Filter = EVERYTHING
    since: datetime | None = None
    until: datetime | None = None
    with_owners: bool = True
    """Without them, a server has far fewer sums to send."""


Responses = tuple[str | None, str | None, ByModel, int]
"""A ref, a day, counters, and how many responses each row of them is the sum of."""
Mark = tuple[str, Any, str | None]
"""A ref, what a system message of it says about compaction, and that message's day."""


async def responses(reader: SqlReader, wanted: Wanted, part: Sweep) -> tuple[list[Responses], list[Mark]]:
    """Those in this part, and its marks, whatever their time."""
    rows = await part.fetch(reader.db, lambda span: _query(reader, wanted, span, with_responses=True))
    return [(row[0], row[1], counters_in(row[3]), row[4]) for row in rows if row[2]], _marks(rows)


async def compaction_marks(reader: SqlReader, wanted: Wanted) -> list[Mark]:
    table = reader.layout.messages.table
    return _marks(
        await reader.db.scan(table, lambda span: _query(reader, wanted, span, with_responses=False))
    )


class Users:
    """Whose each conversation is. One pass over them all takes a tenth of the time of looking each up."""

    def __init__(self, reader: SqlReader, where: Filter) -> None:
        self._reader, self._where = reader, where
        self._known: dict[str, str] | None = None

    async def of(self, refs: Iterable[str]) -> Mapping[str, str]:
        """By ref, for at least those of them that exist."""
        db, s = self._reader.db, self._reader.layout.sessions
        if self._known is None:
            self._known = {}
            for part in (await Sweep.begin(db, s.table)).parts(db, PART_ROWS):
                self._known |= _by_ref(await part.fetch(db, self._within))
        new = [*{ref for ref in refs if ref not in self._known}]  # begun, or moved, since that pass

        def among(part: range) -> Query:
            q = Query()
            return self._select(db.among(s.ref, s.ref_type, new[part.start : part.stop], q), q)

        if new:
            self._known |= _by_ref(await db.fetch_range(among, range(len(new))))
        return self._known

    def _within(self, span: range) -> Query:
        reader, q = self._reader, Query()
        return self._select(f"{reader.db.within('s', span, q)} AND {reader.condition(self._where, q)}", q)

    def _select(self, condition: str, q: Query) -> Query:
        s, user = self._reader.layout.sessions, self._reader.user_sql
        return q.of(f"SELECT {as_text(s.ref)}, {user} FROM {s.table.sql} AS s WHERE {condition}")


def _by_ref(rows: list[Row]) -> dict[str, str]:
    return {ref: intern(str(user)) for ref, user in rows}


def _query(reader: SqlReader, wanted: Wanted, span: range, with_responses: bool) -> Query:
    db, scanning, q = reader.db, reader.db.scanning, Query()
    m, s = reader.layout.messages, reader.layout.sessions
    is_response = f"{m.role} = 'assistant'"
    time = m.created_at
    if time == NULL:  # the oldest Studio stores keep none
        time = f"(SELECT {s.updated_at} FROM {s.table.sql} AS s WHERE {s.ref} = {m.owner})"
    counted = [is_response if with_responses else "FALSE"]
    if wanted.since:
        counted.append(scanning.compare_time(time, ">=", wanted.since, q))
    if wanted.until:
        counted.append(scanning.compare_time(time, "<", wanted.until, q))
    terms = [db.within("m", span, q), f"{m.owner} IS NOT NULL"]
    terms.append(f"({' AND '.join(counted)} OR {m.role} = 'system')")
    if (listed := reader.condition(wanted.where, q)) != "TRUE":
        terms.append(f"EXISTS (SELECT 1 FROM {s.table.sql} AS s WHERE {s.ref} = {m.owner} AND {listed})")
    owner = m.owner if wanted.with_owners else f"CASE WHEN NOT {is_response} THEN {m.owner} END"
    rows = f"""
        SELECT {as_text(owner)} AS owner, {scanning.day(time)} AS day, {is_response} AS is_response,
            CASE WHEN {is_response} THEN {scanning.json_at(m.message, GENERATION)}
            ELSE {scanning.json_at(m.message, COMPACTION)} END AS document
        FROM {m.source} WHERE {" AND ".join(terms)}"""
    return q.of(scanning.gather_usage(rows))


def _marks(rows: list[Row]) -> list[Mark]:
    return [(row[0], mark, row[1]) for row in rows if not row[2] for mark in items_in(row[3]) if mark]
