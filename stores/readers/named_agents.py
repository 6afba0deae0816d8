"""The agents that a store's conversations name."""

from stores.db.base import Query
from stores.readers.memory import MemoryReader
from stores.readers.sql import SqlReader


async def named_agents(reader: MemoryReader) -> set[str]:
    if not isinstance(reader, SqlReader):
        return {agent for user in (await reader.users()).items for agent in user.agent_ids}
    s = reader.layout.sessions
    query = Query(f"SELECT DISTINCT {s.agent} FROM {s.table.sql} AS s")
    return {str(agent) for (agent,) in await reader.db.fetch_whole(query, s.table, s.listed) if agent}
