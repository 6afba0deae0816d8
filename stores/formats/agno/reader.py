"""Reads Agno's sessions. Runs are in a column in Agno 2, in a table in 3, or in both."""

from collections.abc import Sequence
from typing import Any

from stores import jsontext
from stores.db.base import Database
from stores.db.query import Row, as_text
from stores.db.table import Table
from stores.decoder import Decoder
from stores.formats.agno.runs import history_of
from stores.models.base import Json, is_count
from stores.models.memory import Conversation, History
from stores.models.past import LongTermMemory
from stores.models.record import Record
from stores.sql.layout import SessionColumns
from stores.sql.whole import WholeConversationReader
from stores.times import iso

SESSIONS = {"sessionid", "sessiontype", "sessiondata", "agentdata", "summary"}
RUNS = {"runid", "sessionid", "runindex", "rundata"}
MEMORIES = {"memoryid", "memory", "topics", "userid"}
MARKS = (SESSIONS, RUNS, MEMORIES)

_MESSAGES_A_SESSION = 20
"""A guess that only sizes the reads."""


def find_readers(db: Database, format: Decoder, tables: Sequence[Table]) -> "list[AgnoReader]":
    every_sessions = [table for table in tables if table.has(SESSIONS)]
    readers = []
    for sessions in every_sessions:
        own = [one for one in tables if one.companion(every_sessions) is sessions]
        runs, memories = (
            sessions.companion([one for one in own if one.has(mark)]) for mark in (RUNS, MEMORIES)
        )
        readers.append(AgnoReader(db, format, sessions, runs, memories))
    return readers


class AgnoReader(WholeConversationReader):
    needs_loading = True
    count_sql = str(_MESSAGES_A_SESSION)

    def __init__(
        self, db: Database, format: Decoder, sessions: Table, runs: Table | None, memories: Table | None
    ) -> None:
        columns = SessionColumns(
            table=sessions,
            ref="s.session_id",
            session_id="s.session_id",
            user="s.user_id",
            agent="coalesce(s.agent_id, s.team_id, s.workflow_id)",
            metadata="s.metadata",
            created_at=_time_sql(db, "s.created_at"),
            updated_at=_time_sql(db, "coalesce(s.updated_at, s.created_at)"),
            listed=(
                "session_id",
                "user_id",
                "agent_id",
                "team_id",
                "workflow_id",
                "created_at",
                "updated_at",
            ),
        )
        super().__init__(db, format, db.kind, columns)
        self._runs, self._memories = runs, memories
        self.tables = [table for table in (sessions, runs, memories) if table]

    async def generation(self) -> str:
        if "runs" not in self.sessions.table.columns:
            return "Agno 3"
        return "Agno 2 and 3" if self._runs else "Agno 2"

    def metadata_text(self, cell: str) -> str:
        return jsontext.dumps(_parsed(cell)) if cell.startswith('"') else cell

    async def load(self, conversations: Sequence[Conversation]) -> list[History]:
        in_column = self.limited("s.runs") if "runs" in self.sessions.table.columns else "NULL, NULL"
        own = await self.rows_of(
            conversations, f"{as_text('s.summary')}, {in_column}", "(SELECT 1) AS one", "TRUE"
        )
        in_table: dict[str, list[Row]] = {}
        if self._runs:
            columns = f"r.run_index, r.created_at, r.run_id, {self.limited('r.run_data')}"
            in_table = await self.rows_of(
                conversations, columns, f"{self._runs.sql} AS r", "r.session_id = s.session_id"
            )
        histories = []
        for about in conversations:
            for summary, text, size in own[about.ref]:
                runs = _runs(None, text, size)
                for *_, run_id, text, size in sorted(in_table.get(about.ref, ()), key=_run_order):
                    runs |= _runs(run_id, text, size)  # The table's copy of a run wins, and keeps its place.
                histories.append(history_of(self.format, about, _parsed(summary), [*runs.values()]))
        return histories

    async def memories(self, user: str | None = None) -> list[LongTermMemory]:
        if (table := self._memories) is None:
            return []
        time = "coalesce(t.updated_at, t.created_at)" if "created_at" in table.columns else "t.updated_at"
        columns = f"t.user_id, {as_text('t.topics')}, {as_text('t.memory')}, {_time_sql(self.db, time)}"
        return [
            LongTermMemory(
                "memory", owner, _topics(topics), jsontext.loads_or_text(text or "null"), iso(updated)
            )
            for owner, topics, text, updated in await self.rows_of_user(table, columns, "t.user_id", user)
        ]


def _runs(run_id: str | None, text: str | None, size: int | None) -> dict[object, Json | Record]:
    """By their ids, the runs in a cell: one, or an array of them. What cannot be read becomes a record."""
    if text is None:
        return {run_id: Record(0, "run", run_id).unloaded(size)} if size else {}
    stored = _parsed(text)
    found: dict[object, Json | Record] = {}
    for number, run in enumerate(stored if type(stored) is list else [] if stored is None else [stored]):
        if type(run) is dict:
            found[run_id or str(run.get("run_id", number))] = run
        else:
            shown = run if type(run) is str else jsontext.dumps(run)
            found[run_id or number] = Record(
                0, "run", run_id, stored_text=shown, error="a run must be a JSON object"
            )
    return found


def _run_order(row: Row) -> tuple[float, float]:
    index, created_at = row[:2]
    return index if is_count(index) else float("inf"), created_at if is_count(created_at) else 0


def _parsed(cell: str | None) -> Any:
    """On SQLite, Agno 2 stores JSON inside a JSON string."""
    value = jsontext.loads_or_text(cell) if cell else None
    return jsontext.loads_or_text(value) if type(value) is str else value


def _topics(cell: str | None) -> str | None:
    topics = _parsed(cell)
    return ", ".join(map(str, topics)) or None if type(topics) is list else None


def _time_sql(db: Database, seconds: str) -> str:
    return f"({seconds} * 1000)" if db.kind == "sqlite" else f"to_timestamp({seconds})"
