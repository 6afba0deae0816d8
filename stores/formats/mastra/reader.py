"""Reads Mastra's threads, with their observations, their users' working memory, and the usage in traces."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any

from stores import jsontext
from stores.db.base import Database
from stores.db.query import Query, Row, as_text, quote
from stores.db.table import Table
from stores.decoder import Decoder
from stores.formats.mastra.jsonb import decode_jsonb
from stores.formats.values import token_counts
from stores.models.base import text_at, value_at
from stores.models.generation import Generation
from stores.models.memory import Checkpoint, Conversation, History
from stores.models.past import LongTermMemory, OtherUsage, Past
from stores.models.record import Record
from stores.sql.layout import SessionColumns
from stores.sql.whole import WholeConversationReader
from stores.times import iso

THREADS = {"id", "resourceid", "title", "metadata", "updatedat"}
MESSAGES = {"id", "threadid", "content", "role", "type", "createdat", "resourceid"}
RESOURCES = {"id", "workingmemory"}
OBSERVATIONS = {"lookupkey", "activeobservations", "generationcount"}
SPANS = {"threadid", "spantype", "attributes", "startedat"}
MARKS = (THREADS, MESSAGES, RESOURCES, OBSERVATIONS, SPANS)

_BINARY = "jsonb:"


def find_readers(db: Database, format: Decoder, tables: Sequence[Table]) -> "list[MastraReader]":
    readers = []
    for messages in (table for table in tables if table.has(MESSAGES)):
        threads, *others = (
            messages.companion([one for one in tables if one.has(mark)])
            for mark in (THREADS, RESOURCES, OBSERVATIONS, SPANS)
        )
        if threads:
            readers.append(MastraReader(db, format, threads, messages, *others))
    return readers


class MastraReader(WholeConversationReader):
    def __init__(
        self,
        db: Database,
        format: Decoder,
        threads: Table,
        messages: Table,
        resources: Table | None = None,
        observations: Table | None = None,
        spans: Table | None = None,
    ) -> None:
        columns = SessionColumns(
            table=threads,
            ref="s.id",
            session_id="s.id",
            user="""NULLIF(s."resourceId", '')""",
            title="NULLIF(s.title, '')",
            metadata=_json_sql(db, "s.metadata"),
            created_at=_time_sql(threads, "s", "createdAt"),
            updated_at=_time_sql(threads, "s", "updatedAt"),
            listed=("id", "resourceId", "title", "updatedAt"),
        )
        super().__init__(db, format, db.kind, columns)
        self._messages, self._resources, self._observations, self._spans = (
            messages,
            resources,
            observations,
            spans,
        )
        self.tables = [table for table in (threads, messages, resources, observations) if table]
        own = f"FROM {messages.sql} AS m WHERE m.thread_id = s.id"
        self.count_sql = f"(SELECT count(*) {own})"
        self.prompt_sql = f"""(
            SELECT '{{"role":"user","content":' || m.content {own} AND m.role = 'user'
            ORDER BY m."createdAt" LIMIT 1)"""

    async def generation(self) -> str:
        return "Mastra"

    def metadata_text(self, cell: str) -> str:
        return jsontext.dumps(_json_value(cell)) if cell.startswith(_BINARY) else cell

    async def load(self, conversations: Sequence[Conversation]) -> list[History]:
        tie = "m.rowid" if self.db.kind == "sqlite" else "m.id"
        columns = (
            f"{_time_sql(self._messages, 'm', 'createdAt')}, {tie}, m.id, m.role, {self.limited('m.content')}"
        )
        rows = await self.rows_of(conversations, columns, f"{self._messages.sql} AS m", "m.thread_id = s.id")
        observed: dict[str, list[Row]] = {}
        if table := self._observations:
            columns = (
                f"""o."generationCount", o."activeObservations", {_time_sql(table, "o", "lastObservedAt")}"""
            )
            belongs = """o."lookupKey" IN ('thread:' || s.id, 'resource:' || s."resourceId")"""
            observed = await self.rows_of(conversations, columns, f"{table.sql} AS o", belongs)
        histories = []
        for about in conversations:
            ordered = sorted(rows[about.ref], key=lambda row: (iso(row[0]), row[1]))
            records = [self._record(position, row) for position, row in enumerate(ordered)]
            histories.append(History(about, records, [], self._checkpoint(observed.get(about.ref), records)))
        return histories

    async def pasts(self, refs: Sequence[str]) -> dict[str, Past]:
        """Only traces hold usage. Nothing indexes their thread, so it takes a pass over them."""
        found: dict[str, Past] = defaultdict(Past)
        if (spans := self._spans) is None:
            return found
        columns = (
            f"""t."threadId", {_time_sql(spans, "t", "startedAt")}, {_json_sql(self.db, "t.attributes")}"""
        )

        def query(part: range) -> Query:
            q = Query()
            wanted = self.db.among('t."threadId"', "text", refs, q)
            return q.of(f"""
                SELECT {columns} FROM {spans.sql} AS t
                WHERE {self.db.within("t", part, q)} AND t."spanType" = 'model_generation' AND {wanted}""")

        for ref, started_at, cell in await self.db.scan(spans, query):
            if (generation := _generation(_json_value(cell))).usage:
                found[ref].other_usage.append(OtherUsage("traced turn", iso(started_at), generation))
        for history in await self.histories([*found]):
            _match_replies(found[history.conversation.ref], history.records)
        return found

    async def memories(self, user: str | None = None) -> list[LongTermMemory]:
        found = []
        if table := self._resources:
            columns = f"""t.id, t."workingMemory", {_time_sql(table, "t", "updatedAt")}"""
            for owner, text, time in await self.rows_of_user(table, columns, "t.id", user):
                found += [LongTermMemory("working memory", owner, None, text, iso(time))] if text else []
        if table := self._observations:
            time = _time_sql(table, "t", "updatedAt")
            columns = f't."generationCount", t."lookupKey", t."resourceId", t."activeObservations", {time}'
            rows = await self.rows_of_user(table, columns, 't."resourceId"', user)
            for _, key, owner, text, time in {
                row[1]: row for row in sorted(rows, key=_generation_count)
            }.values():
                found += [LongTermMemory("observations", owner, key, text, iso(time))] if text else []
        s = self.sessions
        columns = f"{s.user}, s.id, {as_text(s.metadata)}, {s.updated_at}"
        for owner, thread, cell, time in await self.rows_of_user(s.table, columns, s.user, user, alias="s"):
            if text := text_at(_json_value(cell), "workingMemory"):
                found.append(LongTermMemory("working memory", owner, f"thread:{thread}", text, iso(time)))
        return found

    def _record(self, position: int, row: Row) -> Record:
        created_at, _, key, role, text, size = row
        record = Record(position, str(role), created_at=iso(created_at), key=str(key), stored_text=text)
        if text is None and size:
            return record.unloaded(size)
        try:
            content = jsontext.loads(text or "")
        except ValueError as error:
            if not text or text.lstrip().startswith(("{", "[")):
                record.error = str(error)
                return record
            content = text  # The earliest versions stored plain text as it is.
        return self.format.fill(record, {"role": record.role, "content": content})

    def _checkpoint(self, observed: list[Row] | None, records: list[Record]) -> Checkpoint | None:
        """The newest observations stand for the rows up to their time."""
        if not observed:
            return None
        _, text, time = newest = max(observed, key=_generation_count)
        covered = [record.position for record in records if time and (record.created_at or "") <= iso(time)]
        if not (text and covered):
            return None
        stored = {"activeObservations": text, "lastObservedAt": iso(time), "throughPosition": covered[-1]}
        return self.format.checkpoint(stored | {"generationCount": _generation_count(newest)})


def _match_replies(past: Past, records: list[Record]) -> None:
    """A reply's span is the last that began before it. The others stay responses of their own."""
    spans, past.other_usage = deque(sorted(past.other_usage, key=lambda one: one.created_at or "")), []
    for reply in (record for record in records if record.is_response):
        before = []
        while spans and (spans[0].created_at or "") <= (reply.created_at or ""):
            before.append(spans.popleft())
        if before:
            past.generations[reply.position] = before.pop().generation
        past.other_usage += before
    past.other_usage += spans


def _generation_count(row: Row) -> int:
    return row[0] if type(row[0]) is int else 0


def _generation(attributes: Any) -> Generation:
    usage = value_at(attributes, "usage")
    counters = (value_at(usage, name) for name in ("inputTokens", "outputTokens", "totalTokens"))
    cache = (value_at(usage, "inputDetails", name) for name in ("cacheRead", "cacheWrite"))
    return Generation(
        text_at(attributes, "provider"), text_at(attributes, "model"), token_counts(*counters, *cache)
    )


def _time_sql(table: Table, alias: str, column: str) -> str:
    """Postgres has each time twice, and only the second has a zone."""
    plain, zoned = (f"{alias}.{quote(name)}" for name in (column, f"{column}Z"))
    return f"coalesce({zoned}, {plain} AT TIME ZONE 'UTC')" if f"{column}Z" in table.columns else plain


def _json_sql(db: Database, cell: str) -> str:
    """Text for `_json_value`. On SQLite, a column that is declared as text may hold binary JSON."""
    if db.kind == "sqlite":
        return f"CASE typeof({cell}) WHEN 'blob' THEN '{_BINARY}' || hex({cell}) ELSE {cell} END"
    return as_text(cell)


def _json_value(cell: Any) -> Any:
    if not isinstance(cell, str) or not cell.startswith(_BINARY):
        return jsontext.loads_or_text(str(cell))
    try:
        return decode_jsonb(bytes.fromhex(cell.removeprefix(_BINARY)))
    except ValueError as error:
        return f"<not shown: {error}>"
