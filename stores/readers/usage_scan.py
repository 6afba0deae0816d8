"""The stored usage of responses, and the marks of compaction, without the messages around them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from stores import jsontext
from stores.db.base import Query, as_text
from stores.models.memory import EVERYTHING, Filter
from stores.readers.layouts import NULL
from stores.readers.sql import SqlReader
from stores.readers.sweep import Sweep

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


Responses = tuple[str | None, str | None, Any, int]
"""A conversation's ref, a day, a generation as it is stored or a sum of valid ones, and how many they are."""


async def responses(reader: SqlReader, wanted: Wanted, part: Sweep) -> tuple[list[Responses], list[Any]]:
    """Those in this part, and its pairs of a ref and a compaction mark, whatever their time."""
    rows = await part.fetch(reader.db, lambda span: _query(reader, wanted, span, with_responses=True))
    documents = _parse([row[3] for row in rows])
    found = [(row[0], row[1], one, row[4]) for row, one in zip(rows, documents, strict=True) if row[2]]
    return found, [(row[0], one) for row, one in zip(rows, documents, strict=True) if not row[2]]


async def compaction_marks(reader: SqlReader, wanted: Wanted) -> list[Any]:
    """As the second half of `responses`, for the whole store."""
    table = reader.layout.messages.table
    rows = await reader.db.scan(table, lambda span: _query(reader, wanted, span, with_responses=False))
    return [(row[0], jsontext.loads_or_text(row[3] or "")) for row in rows]


async def users_of(reader: SqlReader, refs: Sequence[str]) -> dict[str, str]:
    db, s = reader.db, reader.layout.sessions

    def query(part: range) -> Query:
        q = Query()
        listed = db.among(s.ref, s.ref_type, refs[part.start : part.stop], q)
        return q.of(f"SELECT {as_text(s.ref)}, {reader.user_sql} FROM {s.table.sql} AS s WHERE {listed}")

    return {ref: str(user) for ref, user in await db.fetch_range(query, range(len(refs)))}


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
    terms = [db.within("m", span, q), f"({' AND '.join(counted)} OR {m.role} = 'system')"]
    if (listed := reader.condition(wanted.where, q)) != "TRUE":
        terms.append(f"EXISTS (SELECT 1 FROM {s.table.sql} AS s WHERE {s.ref} = {m.owner} AND {listed})")
    owner = m.owner if wanted.with_owners else f"CASE WHEN NOT {is_response} THEN {m.owner} END"
    rows = f"""
        SELECT {as_text(owner)} AS owner, {scanning.day(time)} AS day, {is_response} AS is_response,
            CASE WHEN {is_response} THEN {scanning.json_object(m.message, GENERATION)}
            ELSE {scanning.json_object(m.message, COMPACTION)} END AS document
        FROM {m.source} WHERE {" AND ".join(terms)}"""
    return q.of(scanning.merge_generations(rows))


def _parse(texts: list[str | None]) -> list[Any]:
    """As one document, which is quicker. The database has vouched that each is JSON."""
    try:
        parsed: list[Any] = jsontext.loads(f"[{','.join([text or 'null' for text in texts])}]")
    except ValueError:  # one is past our limits
        return [text and jsontext.loads_or_text(text) for text in texts]
    return parsed
