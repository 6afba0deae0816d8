"""Studio's sessions, read as conversations."""

from stores.db.base import Database
from stores.db.query import Query
from stores.decoder import Decoder
from stores.editing import CannotRepair, WriteBack
from stores.formats.anvia.reader import AnviaReader
from stores.formats.studio.layouts import StudioTables, studio_layout
from stores.models.memory import Failure, Filter
from stores.times import iso


class StudioReader(AnviaReader):
    """With `agents` set, only their sessions are listed: the other agents have memory of their own."""

    def __init__(self, db: Database, format: Decoder, tables: StudioTables) -> None:
        super().__init__(db, format, studio_layout(db, tables))
        self.tables = tables

    def condition(self, where: Filter, q: Query) -> str:
        matches = super().condition(where, q)
        if not self.agents:
            return matches
        return f"{matches} AND {self.db.among('s.agent_id', 'text', self.agents, q)}"

    def write_back(self) -> WriteBack:
        raise CannotRepair(
            "Studio also keeps this session in its runs and traces, which a script would leave at odds "
            "with it. Start a new session in the Playground."
        )

    async def stored_agents(self) -> list[str]:
        """Every agent that has a session, oldest first."""
        sessions = self.tables.sessions
        named = "typeof(agent_id) = 'text'"
        query = Query(f"SELECT agent_id FROM {sessions.sql} WHERE {named} GROUP BY 1 ORDER BY min(rowid)")
        return [agent for (agent,) in await self.db.fetch_whole(query, sessions, ["agent_id"])]

    async def cancelled_runs(self, ref: str) -> list[Failure]:
        if (runs := self.tables.session_runs) is None:
            return []
        q = Query()
        own = f"session_id = {q.bind(ref)} AND status = 'cancelled'"
        query = q.of(f"SELECT run_id, updated_at FROM {runs.sql} WHERE {own} ORDER BY 2")
        rows = await self.db.fetch_whole(query, runs, ["run_id", "session_id", "status", "updated_at"])
        return [Failure(str(run), iso(time), "run cancelled", is_cancelled=True) for run, time in rows]

    async def is_empty(self) -> bool:
        return not await self.db.extent(self.tables.sessions)

    async def generation(self) -> str:
        messages = self.tables.session_messages
        if messages is None or "messages_json" in self.tables.sessions.columns:
            return "Studio 0.1"
        if self.tables.prefix == "runner_":
            return "Studio 0.1.3 to 0.2"
        return "Studio 0.7.29 or later" if "metadata_json" in messages.columns else "Studio 0.3 to 0.7.28"

    async def _count(self) -> int:
        return await self.sum_over_sessions(self._count_sql)
