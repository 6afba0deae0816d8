"""Sends several small queries as one statement, so that they share its round trips."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence

from stores.db.query import Query, Row

_GATHERING_SECONDS = 0.001
_PARAMETER = re.compile(r""""[^"]*"|'[^']*'|\$(\d+)""")


class Batch:
    """The queries that are asked of it at the same moment go to the server together."""

    def __init__(self, fetch: Callable[[Query], Awaitable[list[Row]]]) -> None:
        self._fetch = fetch
        self._queries: list[Query] = []
        self._sending: asyncio.Task[list[Row]] | None = None

    async def fetch(self, query: Query) -> list[Row]:
        if self._sending is None:
            self._sending = asyncio.create_task(self._send())
        number = len(self._queries)
        self._queries.append(query)
        return [row for asked_by, row in await self._sending if asked_by == number]

    async def _send(self) -> list[Row]:
        await asyncio.sleep(_GATHERING_SECONDS)
        queries, self._queries, self._sending = self._queries, [], None
        return await self._fetch(_union(queries))


def _union(queries: Sequence[Query]) -> Query:
    """Each row of the union is a query's number and one of its rows, as a record."""
    union, selects = Query(), []
    for number, query in enumerate(queries):
        selects.append(
            f"SELECT {number}, ROW(one.*) FROM ({_renumbered(query.sql, len(union.params))}) AS one"
        )
        union.params += query.params
    return union.of(" UNION ALL ".join(selects))


def _renumbered(sql: str, by: int) -> str:
    """The SQL with `$1` as `$(1 + by)` and so on, but not within quotes."""
    return _PARAMETER.sub(lambda found: f"${int(found[1]) + by}" if found[1] else found[0], sql)
