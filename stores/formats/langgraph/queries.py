"""The SQL for checkpoints and writes. Each query serves many threads, through the tables' own keys."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from stores import jsontext
from stores.db.base import Database
from stores.db.query import Query, Row, as_text
from stores.formats.langgraph.rows import (
    INTERRUPT,
    MESSAGES,
    SUMMARY_EVENT,
    CheckpointRow,
    CheckpointSpan,
    StoredThread,
    Write,
    whole,
)
from stores.formats.langgraph.tables import Tables
from stores.formats.langgraph.values import Cell

_ERROR_INDEX = -1
_SPAN_COLUMNS = ("number", "thread_id", "namespace", "first_id", "last_id", "channel")


class Queries:
    def __init__(self, db: Database, tables: Tables) -> None:
        self._db = db
        self._tables = tables
        self._is_postgres = db.kind == "postgres"
        self.bytes_read = 0

    async def heads(self) -> list[Row]:
        """Each thread's id, head and user, the newest first."""
        return await self._db.fetch(
            Query(
                f"""{self._heads_sql} SELECT thread_id, head, {self._user_sql} FROM t
                    WHERE head IS NOT NULL ORDER BY head DESC, thread_id DESC""",
                may_spill=True,
            )
        )

    async def unfinished(self) -> set[str]:
        """The threads whose head has writes, which belong to a step that has not finished."""
        rows = await self._db.fetch(
            Query(f"""
                {self._heads_sql} SELECT thread_id FROM t WHERE (
                    SELECT 1 FROM {self._tables.writes.sql} AS w WHERE w.thread_id = t.thread_id
                    AND w.checkpoint_ns = '' AND w.checkpoint_id = t.head LIMIT 1) IS NOT NULL""")
        )
        return {row[0] for row in rows}

    async def threads(self, ids: Sequence[str], with_subgraphs: bool = False) -> list[StoredThread]:
        """In the order asked for, less those that are gone."""
        q = Query()
        joined = "string_agg" if self._is_postgres else "group_concat"
        rows = await self._db.fetch(
            q.of(f"""
                SELECT thread_id, checkpoint_ns, ids, {self._user_sql} FROM (
                    SELECT thread_id, checkpoint_ns, {joined}(checkpoint_id, ',') AS ids
                    FROM {self._tables.checkpoints.sql} WHERE {self._db.among("thread_id", "text", ids, q)}
                    {"" if with_subgraphs else "AND checkpoint_ns = ''"} GROUP BY thread_id, checkpoint_ns
                ) AS t""")
        )
        found = defaultdict(list)
        for thread_id, namespace, joined_ids, user in rows:
            found[thread_id].append(
                StoredThread(thread_id, namespace, sorted((joined_ids or "").split(",")), user)
            )
        return [thread for thread_id in ids for thread in found[thread_id]]

    async def checkpoints(
        self, spans: Sequence[CheckpointSpan]
    ) -> dict[StoredThread, dict[str, CheckpointRow]]:
        columns = f"r.checkpoint_id, r.parent_checkpoint_id, {as_text('r.metadata')}, "
        source = f"{self._tables.checkpoints.sql} AS r"
        if blobs := self._tables.blobs:
            # A version is compared as text, in SQL: those of JS are fractions, which parsing could change.
            versions = "r.checkpoint -> 'channel_versions'"
            columns += f"'json', {as_text('r.checkpoint')}, 0, b.channel, {self._cell_sql('b', 'blob')}"
            source += f"""
                LEFT JOIN LATERAL (
                    SELECT b.* FROM jsonb_each_text(
                        CASE jsonb_typeof({versions}) WHEN 'object' THEN {versions} END) AS v,
                    LATERAL (SELECT * FROM {blobs.sql} WHERE thread_id = r.thread_id
                             AND checkpoint_ns = r.checkpoint_ns AND channel = v.key AND version = v.value
                             AND type <> 'empty' OFFSET 0) AS b
                    WHERE v.key IN ('{MESSAGES}', '{SUMMARY_EVENT}') OR {versions} -> '{MESSAGES}' IS NULL
                ) AS b ON TRUE"""
        else:
            columns += f"{self._cell_sql('r', 'checkpoint')}, NULL"
        found: dict[StoredThread, dict[str, CheckpointRow]] = defaultdict(dict)
        for thread, row in await self._in_spans(spans, columns, source):
            _, checkpoint_id, parent, metadata, kind, data, size, channel, *blob = row
            checkpoint = CheckpointRow(checkpoint_id, parent or None, metadata, self._cell(kind, data, size))
            checkpoint = found[thread].setdefault(checkpoint_id, checkpoint)
            if channel is not None:
                checkpoint.blobs[channel] = self._cell(*blob)
        return found

    async def parents(self, threads: Sequence[StoredThread]) -> dict[StoredThread, dict[str, str | None]]:
        source = f"{self._tables.checkpoints.sql} AS r"
        spans, columns = [whole(thread) for thread in threads], "r.checkpoint_id, r.parent_checkpoint_id"
        found: dict[StoredThread, dict[str, str | None]] = defaultdict(dict)
        for thread, (_, checkpoint_id, parent) in await self._in_spans(spans, columns, source):
            found[thread][checkpoint_id] = parent
        return found

    async def writes(self, spans: Sequence[CheckpointSpan]) -> dict[StoredThread, list[Write]]:
        """Those to each span's channel, and interrupts, in the order in which LangGraph applies them."""
        return await self._writes(spans, f"r.channel IN (s.channel, '{INTERRUPT}')")

    async def errors(self, threads: Sequence[StoredThread]) -> dict[StoredThread, list[Write]]:
        """What nodes raised. The index is in the key, so no other row is read."""
        return await self._writes([whole(thread) for thread in threads], f"r.idx = {_ERROR_INDEX}")

    async def _writes(
        self, spans: Sequence[CheckpointSpan], condition: str
    ) -> dict[StoredThread, list[Write]]:
        table = self._tables.writes
        path = "r.task_path" if "taskpath" in table.keys else "''"
        cell = self._cell_sql("r", "blob" if "blob" in table.keys else "value")
        columns = f"r.checkpoint_id, {path}, r.task_id, r.idx, r.channel, {cell}"
        found = defaultdict(list)
        for thread, row in await self._in_spans(spans, columns, f"{table.sql} AS r", condition):
            _, checkpoint_id, task_path, task_id, index, channel, kind, data, size = row
            cell_read = self._cell(kind, data, size)
            found[thread].append(Write(checkpoint_id, task_path or "", task_id, index, channel, cell_read))
        for writes in found.values():
            writes.sort(key=attrgetter("checkpoint_id", "task_path", "task_id", "idx"))
        return found

    async def _in_spans(
        self, spans: Sequence[CheckpointSpan], columns: str, source: str, condition: str = "TRUE"
    ) -> list[tuple[StoredThread, Row]]:
        """The rows of `source`, whose alias is `r`. Each starts with the number of its span."""

        def query(part: range) -> Query:
            q = Query()
            listed = q.bind(jsontext.dumps([_span_values(number, spans[number]) for number in part]))
            if self._is_postgres:
                item, items = "value ->> {}", f"jsonb_array_elements({listed}::text::jsonb)"
            else:
                item, items = "json_extract(value, '$[{}]')", f"json_each({listed})"
            named = ", ".join(f"{item.format(at)} AS {name}" for at, name in enumerate(_SPAN_COLUMNS))
            inside = f"""
                r.thread_id = s.thread_id AND r.checkpoint_ns = s.namespace
                AND r.checkpoint_id BETWEEN s.first_id AND s.last_id AND {condition}"""
            # Both forms make the database look up each span in the key, whatever it guesses of their sizes.
            if self._is_postgres:
                return q.of(f"""
                    SELECT s.number, found.* FROM (SELECT {named} FROM {items}) AS s,
                    LATERAL (SELECT {columns} FROM {source} WHERE {inside} OFFSET 0) AS found""")
            return q.of(f"""
                SELECT s.number, {columns} FROM (SELECT {named} FROM {items} LIMIT -1) AS s
                CROSS JOIN {source} WHERE {inside}""")

        rows = await self._db.fetch_range(query, range(len(spans)))
        return [(spans[int(row[0])].thread, row) for row in rows]

    @property
    def _heads_sql(self) -> str:
        """Defines `t`. It steps through the key from thread to thread, past all their other checkpoints."""
        table = self._tables.checkpoints.sql
        return f"""
            WITH RECURSIVE ids (id) AS (
                SELECT min(thread_id) FROM {table} UNION ALL
                SELECT (SELECT min(thread_id) FROM {table} WHERE thread_id > id) FROM ids WHERE id IS NOT NULL
            ), t AS (
                SELECT id AS thread_id, (
                    SELECT max(checkpoint_id) FROM {table} WHERE thread_id = id AND checkpoint_ns = ''
                ) AS head
                FROM ids {"OFFSET 0" if self._is_postgres else "LIMIT -1"})"""

    @property
    def _user_sql(self) -> str:
        """Whom the thread `t` was begun for, or else who wrote last. A later run may name nobody."""
        if self._is_postgres:
            named = "coalesce(metadata ->> 'user_id', metadata ->> 'userId')"
        else:
            text = as_text("metadata")
            keys = ", ".join(f"json_extract({text}, '$.{key}')" for key in ("user_id", "userId"))
            named = f"CASE WHEN json_valid({text}) THEN {as_text(f'coalesce({keys})')} END"
        first, last = (
            f"""(SELECT nullif({named}, '') FROM {self._tables.checkpoints.sql}
                 WHERE thread_id = t.thread_id AND checkpoint_ns = ''
                 ORDER BY checkpoint_id {order} LIMIT 1)"""
            for order in ("ASC", "DESC")
        )
        return f"coalesce({first}, {last})"

    def _cell_sql(self, alias: str, column: str) -> str:
        """The columns of a Cell. Neither database loads a blob to measure it."""
        size = f"length({alias}.{column})"
        return f"{alias}.type, CASE WHEN {size} <= {jsontext.MAX_BYTES} THEN {alias}.{column} END, {size}"

    def _cell(self, kind: str | None, data: bytes | str | None, size: int | None) -> Cell:
        self.bytes_read += size or 0
        return Cell(kind, data, size)


def _span_values(number: int, span: CheckpointSpan) -> list[object]:
    return [number, span.thread.id, span.thread.namespace, span.first, span.last, span.channel]
