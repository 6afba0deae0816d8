"""Reads Anvia's tables. Usage is summed from the notes on messages, which the database cuts out of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

from msgspec import json

from stores import jsontext
from stores.db.query import Query, Row, as_text
from stores.editing import WriteBack
from stores.formats.anvia.generation import StoredGeneration, decode_generation
from stores.formats.anvia.messages import compacted_count
from stores.models.generation import COUNTERS
from stores.scans import Deletion, PartUsage, Responses, ScanPart, UsageFilter
from stores.sql.layout import NULL
from stores.sql.row_ranges import RowRange, row_ranges
from stores.sql.searching import SearchingSqlReader

USAGE_PART_ROWS = 8_000
_SAMPLED_CONVERSATIONS = 25
_GENERATION = ("metadata", "anvia", "generation")
_COMPACTION = ("metadata", "anvia", "memoryCompaction")

_NO_MODEL = None, None
_decode_valid = json.Decoder(list[StoredGeneration | None]).decode
_counters = attrgetter(*COUNTERS)


class AnviaReader(SearchingSqlReader):
    async def generation(self) -> str | None:
        """No version is stored, so this goes by the columns and by the dialect of the newest messages."""
        if self.sessions.checkpoint != NULL:
            return "later 1.x"
        newest = await self.page(limit=_SAMPLED_CONVERSATIONS)
        short = [one.ref for one in newest.items if one.message_count <= 200]
        seen = {
            dialect
            for history in await self.histories(short, media=False)
            for record in history.records
            if record.message and (dialect := self.format.dialect(record.message))
        }
        return " and ".join(sorted(seen)) or "0.x or 1.0"

    def write_back(self) -> WriteBack:
        from stores.formats.anvia.repair.write_back import AnviaWriteBack

        return AnviaWriteBack(self)

    async def usage_parts(self, counted: UsageFilter) -> Sequence[ScanPart]:
        few = await self.few_conversations(counted.where)
        return few or await row_ranges(self.db, self.layout.messages.table, USAGE_PART_ROWS)

    async def usage(self, counted: UsageFilter, part: ScanPart) -> PartUsage:
        if not isinstance(part, RowRange):
            return await super().usage(counted, part)
        rows = await self.db.fetch_range(lambda span: self._notes_query(counted, span, True), part.addresses)
        await part.check(self.db)
        responses = [
            Responses(ref, quarter, provider, model, counters)
            for ref, quarter, is_response, notes in rows
            if is_response
            for (provider, model), counters in _counters_by_model(notes).items()
        ]
        users = await self.users_of([*{row[0] for row in rows}]) if counted.with_users else {}
        return PartUsage(responses, _deletions(rows), users)

    async def late_deletions(self, counted: UsageFilter) -> list[Deletion]:
        table = self.layout.messages.table
        return _deletions(await self.db.scan(table, lambda span: self._notes_query(counted, span, False)))

    def _notes_query(self, counted: UsageFilter, span: range, with_responses: bool) -> Query:
        """Rows of a ref, a time, whether they are about responses, and the notes as one JSON array."""
        db, scanning, q = self.db, self.db.scanning, Query()
        m, s = self.layout.messages, self.sessions
        is_response = f"{m.role} = 'assistant'"
        time = m.created_at
        if time == NULL:  # The oldest Studio stores keep none.
            time = f"(SELECT {s.updated_at} FROM {s.table.sql} AS s WHERE {s.ref} = {m.owner})"
        counts = [is_response if with_responses else "FALSE"]
        if counted.since:
            counts.append(scanning.compare_time(time, ">=", counted.since, q))
        if counted.until:
            counts.append(scanning.compare_time(time, "<", counted.until, q))
        terms = [db.within("m", span, q), f"{m.owner} IS NOT NULL"]
        terms.append(f"({' AND '.join(counts)} OR {m.role} = 'system')")
        if (listed := self.condition(counted.where, q)) != "TRUE":
            terms.append(f"EXISTS (SELECT 1 FROM {s.table.sql} AS s WHERE {s.ref} = {m.owner} AND {listed})")
        owner = m.owner if counted.with_refs else f"CASE WHEN NOT {is_response} THEN {m.owner} END"
        notes = f"""
            SELECT {as_text(owner)} AS owner, {scanning.quarter(time)} AS quarter,
                {is_response} AS is_response,
                CASE WHEN {is_response} THEN {scanning.json_at(m.message, _GENERATION)}
                ELSE {scanning.json_at(m.message, _COMPACTION)} END AS note
            FROM {m.source} WHERE {" AND ".join(terms)}"""
        return q.of(f"""
            SELECT owner, quarter, is_response, {scanning.json_array_of("note")}
            FROM {scanning.evaluated_first(notes)} AS notes GROUP BY 1, 2, 3""")


def _counters_by_model(array: str) -> dict[tuple[str | None, str | None], list[tuple[Any, ...]]]:
    found: dict[tuple[str | None, str | None], list[tuple[Any, ...]]] = defaultdict(list)
    try:
        for valid in _decode_valid(array):
            found[(valid.provider, valid.model) if valid else _NO_MODEL].append(
                _counters(valid.usage) if valid else ()
            )
    except (ValueError, RecursionError):  # One of them is invalid, so each is judged by itself.
        for one in map(decode_generation, _items(array)):
            found[(one.provider, one.model) if one else _NO_MODEL].append(
                tuple(one.usage.values()) if one else ()
            )
    return found


def _deletions(rows: list[Row]) -> list[Deletion]:
    return [
        Deletion(ref, quarter)
        for ref, quarter, is_response, notes in rows
        if not is_response and any(map(compacted_count, _items(notes)))
    ]


def _items(array: str) -> Iterator[Any]:
    """The database has vouched that the array is JSON, but an item may be past our limits."""
    try:
        yield from jsontext.loads(array)
    except ValueError:
        yield from map(jsontext.loads_or_text, jsontext.split_array(array))
