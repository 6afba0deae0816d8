"""Lists of conversations and users, from any SQL layout. They sort and limit first, and count after."""

from collections.abc import Hashable, Sequence
from itertools import groupby
from operator import itemgetter

from stores.cells import make_conversation
from stores.db.base import Database
from stores.db.query import Query, Row, as_text, limit_clause
from stores.decoder import Decoder
from stores.models.base import Page
from stores.models.memory import DEFAULT_USER, EVERYTHING, Conversation, Filter, User
from stores.reader import MAX_CANDIDATES, Match, MemoryReader, conversation_batches
from stores.scans import ConversationBatch
from stores.sql.layout import NULL, SessionColumns
from stores.times import iso

MANY_ROWS = 20_000
DESCRIBED = 9
"""Columns of a session's row that come before the extra ones."""
PROMPT_START = 2000
"""Characters of the first prompt's JSON that a preview is made from."""
FEW_CONVERSATIONS = 200
FEW_MESSAGES = 3000


class SqlLists(MemoryReader):
    """For any format with a table that has a row for each conversation. Subclasses read the messages."""

    def __init__(self, db: Database, format: Decoder, kind: str, sessions: SessionColumns) -> None:
        self.db = db
        self.format = format
        self.kind = kind
        self.sessions = sessions
        self.tables_name = sessions.table.label
        self.identity = f"{db.identity}#{self.tables_name}"
        self.user_sql = f"coalesce({sessions.user}, '{DEFAULT_USER}')"

    async def version(self) -> Hashable:
        return await self.db.version()

    def condition(self, where: Filter, q: Query) -> str:
        """SQL over the alias `s` for the conversations that match."""
        s, terms = self.sessions, ["TRUE"]
        if where.user is not None:
            terms.append(f"{self.user_sql} = {q.bind(where.user)}")
        if where.session_id is not None:
            terms.append(f"{s.session_id} = {q.bind(where.session_id)}")
        if where.session_ids:
            terms.append(self.db.among(s.session_id, "text", where.session_ids, q))
        if where.agent is not None:
            agent = q.bind(where.agent)
            terms.append(f"coalesce({s.agent}, {agent if where.agent in self.agents else NULL}) = {agent}")
        if where.text:
            names = [name for name in (s.title, s.session_id, self.user_sql, as_text(s.ref)) if name != NULL]
            terms.append(f"({' OR '.join(self.db.contains(name, where.text, q) for name in names)})")
        return " AND ".join(terms)

    def with_refs(self, refs: Sequence[str], q: Query) -> str:
        """SQL over the alias `s` for these conversations."""
        return self.db.among(self.sessions.ref, self.sessions.ref_type, refs, q)

    def metadata_text(self, cell: str) -> str:
        """A conversation's metadata as JSON, for a format that stores it in another way."""
        return cell

    async def page(
        self, where: Filter = EVERYTHING, offset: int = 0, limit: int | None = None
    ) -> Page[Conversation]:
        q = Query(may_spill=limit is None or offset + limit > MANY_ROWS)
        rows = await self._ask_sessions(
            q.of(f"""
                SELECT total, {as_text("ref")} FROM ({self._page_sql(where, offset, limit, q)}) AS page
                ORDER BY updated DESC, page.ref DESC""")
        )
        return Page(await self.conversations([ref for _, ref in rows if ref is not None]), rows[0][0])

    async def rank(self, ref: str, where: Filter = EVERYTHING) -> int | None:
        s, q = self.sessions, Query()
        matches = self.condition(where, q)
        rows = await self._ask_sessions(
            q.of(f"""
                SELECT (SELECT count(*) FROM {s.table.sql} AS s
                        WHERE {matches} AND ({s.updated_at}, {s.ref}) > (it.updated, it.ref))
                FROM (SELECT {s.updated_at} AS updated, {s.ref} AS ref FROM {s.table.sql} AS s
                      WHERE {matches} AND {self.with_refs([ref], q)}) AS it""")
        )
        return rows[0][0] if rows else None

    async def updates(self, where: Filter = EVERYTHING) -> dict[str, str]:
        rows = await self._newest_first(where, self.sessions.updated_at)
        return {ref: iso(updated) for ref, updated in rows}

    async def refs(self, where: Filter = EVERYTHING) -> list[str]:
        return [ref for (ref,) in await self._newest_first(where)]

    async def named_agents(self) -> set[str]:
        s = self.sessions
        rows = await self._ask_sessions(Query(f"SELECT DISTINCT {s.agent} FROM {s.table.sql} AS s"))
        return {str(agent) for (agent,) in rows if agent}

    async def users(self, text: str = "", offset: int = 0, limit: int | None = None) -> Page[User]:
        s, q = self.sessions, Query(may_spill=True)
        named = self.db.contains(self.user_sql, text, q) if text else "TRUE"
        rows = await self._ask_sessions(
            q.of(f"""
                WITH pairs AS (
                    SELECT {self.user_sql} AS who, {s.agent} AS agent, count(*) AS n,
                           max({s.updated_at}) AS updated,
                           max({self.db.recency(s.updated_at, s.ref)}) AS recency
                    FROM {s.table.sql} AS s WHERE {self.condition(EVERYTHING, q)} AND {named} GROUP BY 1, 2
                ), page AS (
                    SELECT who, max(recency) AS recency, count(*) OVER () AS total
                    FROM pairs GROUP BY who ORDER BY 2 DESC {limit_clause(offset, limit)}
                )
                SELECT who, agent, n, updated, total FROM page JOIN pairs USING (who)
                ORDER BY page.recency DESC, pairs.recency DESC""")
        )
        if not rows:
            return Page([], (await self.users(text, 0, 1)).total if offset else 0)
        return Page([self._user(list(pairs)) for _, pairs in groupby(rows, itemgetter(0))], rows[0][4])

    async def find(self, name: str) -> list[Match]:
        if exact := await self.conversations([name]):
            return [Match(0, exact[0])]
        s, q = self.sessions, Query()
        typed = q.bind(name)
        rows = await self._ask_sessions(
            q.of(f"""
                SELECT {as_text(s.ref)} FROM {s.table.sql} AS s WHERE {self.condition(EVERYTHING, q)}
                AND ({s.session_id} = {typed} OR substr({as_text(s.ref)}, 1, {len(name)}) = {typed})
                ORDER BY {s.session_id} = {typed} DESC, {s.updated_at} DESC LIMIT {MAX_CANDIDATES}""")
        )
        found = await self.conversations([ref for (ref,) in rows])
        return [Match(1 if one.session_id == name else 2, one) for one in found]

    async def users_of(self, refs: Sequence[str]) -> dict[str, str]:
        """By ref. It takes a tenth of the time of `conversations`."""
        s = self.sessions

        def query(part: range) -> Query:
            q = Query()
            terms = f"{self.with_refs(refs[part.start : part.stop], q)} AND {self.condition(EVERYTHING, q)}"
            return q.of(f"SELECT {as_text(s.ref)}, {self.user_sql} FROM {s.table.sql} AS s WHERE {terms}")

        return {ref: str(user) for ref, user in await self.db.fetch_range(query, range(len(refs)))}

    async def sum_over_sessions(self, count_sql: str) -> int:
        table = self.sessions.table

        def query(part: range) -> Query:
            q = Query()
            return q.of(f"""
                SELECT coalesce(sum({count_sql}), 0) FROM {table.sql} AS s
                WHERE {self.db.within("s", part, q)} AND {self.condition(EVERYTHING, q)}""")

        return sum(int(count) for (count,) in await self.db.scan(table, query))

    async def few_conversations(self, where: Filter) -> list[ConversationBatch]:
        """The parts of a scan, if so few conversations match that reading them beats scanning the tables."""
        if where == EVERYTHING:
            return []
        page = await self.page(where, limit=FEW_CONVERSATIONS)
        if page.total > FEW_CONVERSATIONS or sum(one.message_count for one in page.items) > FEW_MESSAGES:
            return []
        return conversation_batches([one.ref for one in page.items]) or [ConversationBatch(0, [])]

    def _page_sql(self, where: Filter, offset: int, limit: int | None, q: Query) -> str:
        """A select of `total`, `ref` and `updated`. An empty page has one row, with only the total."""
        s, matches = self.sessions, self.condition(where, q)
        counted = f"{s.table.sql} AS s" + ("" if matches == "TRUE" else f" WHERE {matches}")
        return f"""
            SELECT total, ref, updated FROM (SELECT count(*) AS total FROM {counted}) AS counted LEFT JOIN (
                SELECT {s.ref} AS ref, {s.updated_at} AS updated FROM {self.db.newest_first(s.table)} AS s
                WHERE {matches} ORDER BY 2 DESC, 1 DESC {limit_clause(offset, limit)}
            ) AS newest ON TRUE"""

    @property
    def _described_sql(self) -> list[str]:
        s = self.sessions
        named = [as_text(s.ref), s.session_id, s.user, s.title, s.scope_key, as_text(s.metadata)]
        return [*named, s.created_at, s.updated_at, s.agent]

    async def _session_rows(self, refs: Sequence[str], *extra: str, alone: Sequence[str] = ()) -> list[Row]:
        """In the order of `refs`: what `_conversation` needs, then the extra columns.

        A conversation that is read by itself gets the columns `alone` instead, if there are any.
        """
        s = self.sessions

        def query(part: range) -> Query:
            q = Query()
            wanted = self.with_refs(refs[part.start : part.stop], q)
            listed = self.condition(EVERYTHING, q)
            selected = ", ".join([*self._described_sql, *(alone if alone and len(part) == 1 else extra)])
            return q.of(f"SELECT {selected} FROM {s.table.sql} AS s WHERE {wanted} AND {listed}")

        rows = {row[0]: row for row in await self.db.fetch_range(query, range(len(refs)))}
        return [rows[ref] for ref in refs if ref in rows]

    def _conversation(self, row: Row, message_count: int, preview: str | None = None) -> Conversation:
        ref, session_id, user, title, scope_key, metadata, created, updated, agent = row[:DESCRIBED]
        metadata = metadata and self.metadata_text(metadata)
        described = ref, session_id, user, title, scope_key, metadata, created, updated
        return make_conversation(*described, self.agents_of(agent), message_count, preview)

    def _user(self, pairs: list[Row]) -> User:
        agents = dict.fromkeys(agent for pair in pairs for agent in self.agents_of(pair[1]))
        return User(
            user_id=str(pairs[0][0]),
            conversation_count=sum(pair[2] for pair in pairs),
            agent_ids=list(agents),
            last_interaction_at=iso(pairs[0][3]),
        )

    async def _newest_first(self, where: Filter, *columns: str) -> list[Row]:
        s, q = self.sessions, Query(may_spill=where.user is None)  # Spilling takes a large cache too.
        return await self._ask_sessions(
            q.of(f"""
                SELECT {", ".join([as_text(s.ref), *columns])} FROM {s.table.sql} AS s
                WHERE {self.condition(where, q)} ORDER BY {s.updated_at} DESC, {s.ref} DESC""")
        )

    async def _ask_sessions(self, query: Query) -> list[Row]:
        sessions = self.sessions
        return await self.db.fetch_whole(query, sessions.table, sessions.listed)
