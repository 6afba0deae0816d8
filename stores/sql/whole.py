"""A reader for formats whose conversations can only be understood whole."""

import asyncio
from abc import abstractmethod
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress

from stores import jsontext
from stores.cells import preview_of
from stores.db.query import Query, Row, as_text
from stores.db.table import Table
from stores.models.memory import Conversation, History
from stores.models.past import Past
from stores.models.record import Record
from stores.reader import Size
from stores.sql.layout import NULL
from stores.sql.lists import DESCRIBED, PROMPT_START, SqlLists

_CONVERSATIONS_A_READ = 500
_MESSAGES_A_READ = 1000


class WholeConversationReader(SqlLists):
    """The lists come from a table of sessions. A subclass loads the messages of a few of them at a time."""

    tables: Sequence[Table]
    """All that it reads, for their size."""
    count_sql: str
    """The number of messages of the session `s`, or a figure that grows with it if `needs_loading`."""
    prompt_sql = NULL
    """The stored JSON of the first prompt of the session `s`."""
    needs_loading = False
    """SQL can neither count its messages nor find its first prompt, so a list loads its conversations."""

    @abstractmethod
    async def load(self, conversations: Sequence[Conversation]) -> list[History]:
        """The history of each, in order, with its `past` if that takes no more reading."""

    async def conversations(self, refs: Sequence[str]) -> list[Conversation]:
        if self.needs_loading:
            return [history.conversation async for history in self.stream(refs)]
        prompt = f"substr({as_text(self.prompt_sql)}, 1, {PROMPT_START})"
        rows = await self._session_rows(refs, self.count_sql, prompt)
        return [self._conversation(row, row[DESCRIBED], self._preview(row[DESCRIBED + 1])) for row in rows]

    async def stream(self, refs: Sequence[str], *, media: bool = True) -> AsyncIterator[History]:
        for start in range(0, len(refs), _CONVERSATIONS_A_READ):
            rows = await self._session_rows(refs[start : start + _CONVERSATIONS_A_READ], self.count_sql)
            batch, messages = [], 0
            for row in rows:
                batch.append(self._conversation(row, row[DESCRIBED]))
                messages += row[DESCRIBED]
                if messages >= _MESSAGES_A_READ or row is rows[-1]:
                    for history in await self.load(batch):
                        history.conversation.message_count = len(history.records)
                        history.conversation.preview = preview_of(history.records)
                        yield history
                    batch, messages = [], 0

    async def pasts(self, refs: Sequence[str]) -> dict[str, Past]:
        histories = await self._open_history(refs[0]) if len(refs) == 1 else await self.histories(refs)
        return {history.conversation.ref: history.past for history in histories if history.past}

    async def size(self) -> Size:
        page, messages, size = await asyncio.gather(
            self.page(limit=0), self._count(), self.db.size(self.tables)
        )
        return Size(page.total, messages, size)

    async def rows_of(
        self, conversations: Sequence[Conversation], columns: str, source: str, belongs: str
    ) -> dict[str, list[Row]]:
        """By ref, in no order: the rows of `source` for which `belongs` holds with the session `s`."""
        s = self.sessions

        def query(part: range) -> Query:
            q = Query()
            wanted = self.with_refs([one.ref for one in conversations[part.start : part.stop]], q)
            return q.of(f"""
                SELECT {as_text(s.ref)}, {columns} FROM {s.table.sql} AS s CROSS JOIN {source}
                WHERE {wanted} AND {belongs}""")

        found = defaultdict(list)
        for row in await self.db.fetch_range(query, range(len(conversations))):
            found[row[0]].append(row[1:])
        return found

    async def rows_of_user(
        self, table: Table, columns: str, owner: str, user: str | None, alias: str = "t"
    ) -> list[Row]:
        """The rows of a table of long-term memories that are this user's or nobody's. Without a user, all."""

        def query(part: range) -> Query:
            q = Query()
            inside = self.db.within(alias, part, q)
            own = "TRUE" if user is None else f"coalesce({owner}, {q.bind(user)}) = {q.bind(user)}"
            return q.of(f"SELECT {columns} FROM {table.sql} AS {alias} WHERE {inside} AND {own}")

        return await self.db.scan(table, query)

    def limited(self, cell: str) -> str:
        """Two columns for `record`: the cell's text unless that is too large to load, and its size."""
        size = self.db.byte_length(cell)
        return f"CASE WHEN {size} > {jsontext.MAX_BYTES} THEN NULL ELSE {as_text(cell)} END, {size}"

    def record(self, position: int, text: str | None, size: int | None, **about: object) -> Record:
        record = self.format.record(position, text or "", **about)
        return record.unloaded(size) if text is None and size else record

    async def _count(self) -> int:
        if self.needs_loading:
            return sum([len(history.records) async for history in self.stream(await self.refs())])
        return await self.sum_over_sessions(self.count_sql)

    def _preview(self, start: str | None) -> str | None:
        with suppress(ValueError):
            message = self.format.decode(jsontext.loads_start(start or ""))
            return preview_of([Record(0, message.role, message=message)])
        return None
