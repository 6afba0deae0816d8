"""What Studio stores beside its messages: sessions, runs, logs, traces and pipeline runs."""

from collections.abc import Sequence
from typing import Any

from stores import jsontext
from stores.cells import prompt_preview
from stores.db.query import Query, as_text
from stores.formats.anvia.generation import is_valid_usage
from stores.formats.studio.reader import StudioReader
from stores.formats.studio.rows import Rows
from stores.models.base import Json, Page, value_at
from stores.models.memory import EVERYTHING, Conversation, Filter
from stores.models.studio import (
    Key,
    Log,
    Pipeline,
    PipelineRun,
    Run,
    StudioRow,
    Trace,
    TraceFilter,
    TraceStamp,
)
from stores.times import iso

_INPUT_START = 8000
"""Characters of a trace's input in which its prompt is looked for."""
_RESPONSE_TYPES = "('tool-approval-response', 'tool-question-response')"


class StudioRecords:
    """Covers every agent, also those whose sessions are not a source of memory."""

    def __init__(self, studio: StudioReader) -> None:
        self.db = db = studio.db
        self.tables = tables = studio.tables
        self.memory = studio
        """Reads the sessions that are a source of memory."""
        self.reader = StudioReader(db, studio.format, tables)
        self.sessions = Rows(db, tables.sessions, StudioRow)
        self.runs = Rows(db, tables.session_runs, Run)
        self.logs = Rows(db, tables.session_logs, Log)
        self.traces = Rows(db, tables.traces, Trace)
        self.pipeline_runs = Rows(db, tables.pipeline_runs, PipelineRun)
        self.pipeline_logs = Rows(db, tables.pipeline_logs, Log)

    async def agents(self) -> dict[str, int]:
        """How many sessions each has."""
        rows = await self.sessions.ask(
            ["agent_id"], lambda table, _: f"SELECT agent_id, count(*) FROM {table} GROUP BY agent_id"
        )
        return {str(agent): count for agent, count in rows}

    async def session_keys(self, where: Filter, limit: int | None) -> Page[Key]:
        def matches(q: Query) -> str:
            chosen = self.reader.condition(where, q)
            return f"t.rowid IN (SELECT s.rowid FROM {self.tables.sessions.sql} AS s WHERE {chosen})"

        if where == EVERYTHING:
            return await self.sessions.keys("updated_at", limit)
        reads = ("id", "agent_id", "title", "metadata_json")
        return await self.sessions.keys("updated_at", limit, matches, reads)

    async def session_heads(self, rowids: Sequence[int]) -> dict[int, Conversation]:
        others = [name for name in self.tables.sessions.columns if name != "id"]
        ids = {rowid: row.text("id") for rowid, row in (await self.sessions.load(rowids, others)).items()}
        found = {one.ref: one for one in await self.reader.conversations(list(ids.values()))}
        return {rowid: found[ref] for rowid, ref in ids.items() if ref in found}

    async def session_runs(self, session_id: str) -> list[Run]:
        """Oldest first. What the earliest versions kept in the session itself comes as a run without id."""
        runs = await self.runs.where("created_at", session_id=session_id)
        columns = self.tables.sessions.columns
        if "transcript_json" in columns:
            rowids = await self.sessions.rowids(id=session_id)
            others = [name for name in columns if name != "transcript_json"]
            early = (await self.sessions.load(rowids, others)).values()
            runs[:0] = [
                Run(one.fields, one.invalid) for one in early if one.invalid or one.items("transcript")
            ]
        return runs

    async def responses(self, session_id: str) -> list[Json]:
        """The session's responses to approvals and questions, without the rest of its messages."""
        parts = Rows(self.db, self.tables.session_message_parts, StudioRow)
        rows = await parts.ask(
            ["session_id", "type"],
            lambda table, q: (
                f"SELECT rowid FROM {table}"
                f" WHERE session_id = {q.bind(session_id)} AND type IN {_RESPONSE_TYPES}"
            ),
        )
        found = (row.fields.get("part") for row in (await parts.load([row[0] for row in rows])).values())
        return [part for part in found if isinstance(part, dict)]

    async def trace_keys(self, where: TraceFilter, limit: int | None) -> Page[Key]:
        """A trace's start lies behind its large cells, so the order always comes from the index."""
        if where.session_id is not None:
            page = await self.traces.keys(
                "started_at", None, lambda q: f"t.session_id = {q.bind(where.session_id)}", ["session_id"]
            )
        else:
            page = await self.traces.keys("started_at", limit if where == TraceFilter() else None)
        if where == TraceFilter(session_id=where.session_id):
            return Page(page.items[:limit], page.total)
        matching = await self._matching_traces(where)
        keys = [key for key in page.items if key.rowid in matching]
        return Page(keys[:limit], len(keys))

    async def trace_heads(self, rowids: Sequence[int]) -> dict[int, Trace]:
        """Enough for a row of a list."""
        return await self._traces(rowids, ("trace_json", "input_json", "metadata_json", "observations_json"))

    async def trace_summaries(self, rowids: Sequence[int]) -> dict[int, Trace]:
        """As Studio lists them."""
        return await self._traces(rowids, ("trace_json", "input_json", "observations_json"), counted=True)

    async def trace(self, trace_id: str) -> Trace | None:
        found = await self._traces(await self.traces.rowids(id=trace_id))
        for trace in found.values():
            trace.fields["observationCount"] = len(trace.items("observations"))
            return trace
        return None

    async def trace_stamps(self, session_id: str) -> list[TraceStamp]:
        """Oldest first."""
        rowids = await self.traces.rowids("started_at", session_id=session_id)
        columns = self.tables.traces.columns if self.tables.traces else {}
        others = [name for name in columns if name not in ("id", "started_at")]
        run_id = {"run_id": self.db.json_string("t.metadata_json", "runId")}
        found = (await self.traces.load(rowids, others, run_id)).values()
        return [TraceStamp(one.id, one.text("runId") or None, one.text("startedAt")) for one in found]

    async def tool_durations(self, where: Filter) -> list[tuple[str, str, float]]:
        """The name, start and milliseconds of each traced call of a tool, in the sessions that are memory."""
        if (table := self.tables.traces) is None:
            return []
        name, start, took, kind = (
            f"CASE o.type WHEN 'object' THEN json_extract(o.value, '$.{key}') END"
            for key in ("name", "startedAt", "durationMs", "kind")
        )

        def query(part: range) -> Query:
            q = Query()
            return q.of(f"""
                SELECT {name}, {start}, {took} FROM {table.sql} AS t
                JOIN {self.tables.sessions.sql} AS s ON s.id = t.session_id,
                json_each(CASE WHEN json_valid(t.observations_json) THEN t.observations_json END) AS o
                WHERE {self.db.within("t", part, q)} AND {self.memory.condition(where, q)}
                AND {kind} = 'tool' AND {took} BETWEEN 0 AND 1e12""")

        return [(str(name), str(start), took) for name, start, took in await self.db.scan(table, query)]

    async def pipelines(self) -> list[Pipeline]:
        """Definitions are not stored: a pipeline is known by its runs or its logs."""
        # SQLite takes the bare `rowid` from the row that has the maximum.
        ran = await self.pipeline_runs.ask(
            ["pipeline_id", "started_at"],
            lambda table, _: f"SELECT pipeline_id, count(*), max(started_at), rowid FROM {table} GROUP BY 1",
        )
        logged = await self.pipeline_logs.ask(
            ["pipeline_id"], lambda table, _: f"SELECT DISTINCT pipeline_id FROM {table}"
        )
        latest = await self.pipeline_run_heads([row[3] for row in ran])
        found = {str(name): Pipeline(str(name), 0, None, None) for (name,) in logged}
        for name, count, started, rowid in ran:
            status = latest[rowid].status if rowid in latest else None
            found[str(name)] = Pipeline(str(name), count, iso(started), status)
        return list(found.values())

    async def pipeline_run_keys(self, pipeline_id: str, limit: int | None) -> Page[Key]:
        return await self.pipeline_runs.keys(
            "started_at", limit, lambda q: f"t.pipeline_id = {q.bind(pipeline_id)}", ["pipeline_id"]
        )

    async def pipeline_run_heads(self, rowids: Sequence[int]) -> dict[int, PipelineRun]:
        start = {"input_start": f"substr({as_text('t.input_json')}, 1, 200)"}
        return await self.pipeline_runs.load(rowids, ("input_json", "output_json", "metadata_json"), start)

    async def _traces(
        self, rowids: Sequence[int], without: Sequence[str] = (), counted: bool = False
    ) -> dict[int, Trace]:
        extra = {
            "agent_id": self._agent_sql,
            "prompt_preview": f"substr({as_text('t.input_json')}, 1, {_INPUT_START})",
        }
        if counted:
            extra["observation_count"] = (
                "CASE WHEN json_valid(t.observations_json)"
                " THEN json_array_length(t.observations_json) ELSE 0 END"
            )
        traces = await self.traces.load(rowids, without, extra)
        for trace in traces.values():
            prompt = value_at(jsontext.loads_start(trace.fields.pop("promptPreview", "")), "prompt")
            if preview := prompt_preview({"content": prompt} if isinstance(prompt, str) else prompt):
                trace.fields["promptPreview"] = preview
            if run_id := trace.text("metadata", "runId"):
                trace.fields.setdefault("runId", run_id)
        return traces

    @property
    def _agent_sql(self) -> str:
        """The session's agent. A trace outlives its session, and then its own metadata must tell."""
        return f"""coalesce(
            (SELECT s.agent_id FROM {self.tables.sessions.sql} AS s WHERE s.id = t.session_id),
            CASE WHEN json_valid(t.metadata_json)
                 THEN json_extract(t.metadata_json, '$.metadata.agentId') END)"""

    async def _matching_traces(self, where: TraceFilter) -> set[int]:
        db, table = self.db, self.tables.traces
        if table is None:
            return set()
        title = f"(SELECT s.title FROM {self.tables.sessions.sql} AS s WHERE s.id = t.session_id)"
        prompt = """CASE WHEN json_valid(t.input_json) THEN coalesce(
            json_extract(t.input_json, '$.prompt.content'), json_extract(t.input_json, '$.prompt')) END"""

        def query(part: range) -> Query:
            q = Query()
            terms = [db.within("t", part, q)]
            if where.status is not None:
                terms.append(f"t.status = {q.bind(where.status)}")
            if where.agent is not None:
                terms.append(f"{self._agent_sql} = {q.bind(where.agent)}")
            if where.text:
                names = ("t.id", "t.name", "t.session_id", title, prompt, "t.output")
                terms.append(f"({' OR '.join(db.contains(name, where.text, q) for name in names)})")
            return q.of(f"SELECT t.rowid FROM {table.sql} AS t WHERE {' AND '.join(terms)}")

        return {rowid for (rowid,) in await db.scan(table, query)}


def valid_usage(stored: Any) -> Json | None:
    """That of a trace or a span, which has the shape of a message's."""
    return stored if is_valid_usage(stored) else None
