"""Postgres, through asyncpg."""

import asyncio
import re
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from stores.db.base import Database
from stores.db.postgres.batch import Batch
from stores.db.postgres.catalog import tables_in, tables_sql
from stores.db.postgres.errors import explain
from stores.db.postgres.parts import over_parts
from stores.db.postgres.pool import Pool
from stores.db.postgres.url import parse_url
from stores.db.query import Query, Row, like_literal
from stores.db.table import Table
from stores.errors import StoreError
from stores.folding import fold
from stores.targets import UrlTarget

if TYPE_CHECKING:
    from stores.db.scanning import Scanning

_ALL_BLOCKS = range(2**32 - 1)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")

_NO_ADDRESSES = range(-1, 0)
"""The extent of a view, or of a table with a foreign part. It is scanned whole, in one part."""

# Other clients' rows show their role and database to anyone, which is all that is counted here.
_FREE_CONNECTIONS = """
    SELECT least(
        current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int
            - (SELECT count(*) FROM pg_stat_activity WHERE datid IS NOT NULL),
        (SELECT nullif(rolconnlimit, -1) - (SELECT count(*) FROM pg_stat_activity WHERE usename = rolname)
         FROM pg_roles WHERE rolname = session_user),
        (SELECT nullif(datconnlimit, -1) - (SELECT count(*) FROM pg_stat_activity WHERE datid = d.oid)
         FROM pg_database AS d WHERE datname = current_database()))"""

_batch: ContextVar[Batch | None] = ContextVar("batch", default=None)


class PostgresDatabase(Database):
    kind = "postgres"

    def __init__(self, target: UrlTarget) -> None:
        """The first read connects."""
        self._settings = parse_url(target)
        self._pool: Pool | None = None
        self._started_at: str | None = None
        self.label = target.label
        self.identity = self._settings.identity
        self.schemas = self._settings.schemas

    async def tables(self, keys: Collection[str]) -> list[Table]:
        rows = await self._fetch(tables_sql(keys), None)
        self._started_at = rows[0][-1] if rows else None
        return tables_in(rows)

    async def fetch(self, query: Query) -> list[Row]:
        batch = _batch.get()
        return await (batch.fetch(query) if batch else self._fetch_alone(query))

    @contextmanager
    def shared_round_trips(self) -> Iterator[None]:
        before = _batch.set(Batch(self._fetch_alone))
        try:
            yield
        finally:
            _batch.reset(before)

    async def spare_connections(self) -> int:
        """Half of the connections that are free, as the agent may need more at any moment."""
        spare = int((await self.fetch(Query(_FREE_CONNECTIONS)))[0][0]) // 2
        if (limit := self._settings.connection_limit) and self._pool:
            return min(spare, limit - self._pool.held)
        return spare

    def use_one_connection(self) -> None:
        self._settings = replace(self._settings, connection_limit=1)

    async def scan(self, table: Table, query: Callable[[range], Query]) -> list[Row]:
        return await self.fetch(query(_ALL_BLOCKS))

    async def extent(self, table: Table) -> range:
        blocks = "max(pg_relation_size(oid)) / current_setting('block_size')::int"
        addressed = f"CASE WHEN bool_and(relkind IN ('r', 'p', 'm')) THEN {blocks} END"
        ((count,),) = await self.fetch(over_parts(addressed, [table]))
        return _NO_ADDRESSES if count is None else range(count)

    async def version(self) -> Hashable:
        """The snapshot changes with any commit. It takes no transaction id, so a replica can answer."""
        return str((await self.fetch(Query("SELECT txid_current_snapshot()::text")))[0][0])

    async def incarnation(self) -> Hashable:
        return self._started_at

    async def size(self, tables: Sequence[Table]) -> int:
        return int((await self.fetch(over_parts("sum(pg_total_relation_size(oid))", tables)))[0][0] or 0)

    async def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool and pool.loop is asyncio.get_running_loop():
            await pool.close()

    async def _fetch_alone(self, query: Query) -> list[Row]:
        return await self._fetch(query.sql, [_storable(value) for value in query.params])

    async def _fetch(self, sql: str, params: Sequence[Any] | None) -> list[Row]:
        if self._pool is None or self._pool.loop is not asyncio.get_running_loop():
            self._pool = Pool(self._settings)
        try:
            return await self._pool.fetch(sql, params)
        except Exception as error:
            cause, hint = explain(error)
        raise StoreError(self.label, cause, hint)  # Out here, it keeps no frame that holds the password.

    @property
    def scanning(self) -> "Scanning":
        from stores.db.postgres.scanning import PostgresScanning

        return PostgresScanning(self)

    def within(self, alias: str, part: range, query: Query) -> str:
        if part in (_ALL_BLOCKS, _NO_ADDRESSES):
            return "TRUE"
        return f"{alias}.ctid >= '({part.start},0)'::tid AND {alias}.ctid < '({part.stop},0)'::tid"

    def among(self, column: str, declared_type: str, values: Sequence[str], query: Query) -> str:
        # Sent as text, since asyncpg would first ask the server what a uuid[] is.
        cast = "uuid" if declared_type == "uuid" else "text"
        possible = list(filter(_UUID.fullmatch, values) if cast == "uuid" else values)
        if len(possible) == 1:  # only then does the index give the rows in order
            return f"{column} = {query.bind(possible[0])}::text::{cast}"
        return f"{column} = ANY({query.bind(possible)}::text[]::{cast}[])"

    def contains(self, expression: str, text: str, query: Query) -> str:
        from stores.db.postgres.scanning import any_of
        from stores.db.prefilter import exact_pattern

        like, pattern = query.bind(f"%{like_literal(fold(text))}%"), query.bind(exact_pattern(text, any_of))
        # What ILIKE folds beyond ASCII depends on the database's locale.
        cell = f'{expression} COLLATE "C"'
        return f"""CASE WHEN {cell} ~ '[^[:ascii:]]' THEN {cell} ~ {pattern}
            ELSE {cell} ILIKE {like} ESCAPE '^' END"""

    def json_string(self, column: str, key: str) -> str:
        return f"CASE WHEN jsonb_typeof({column}::jsonb -> '{key}') = 'string' THEN {column} ->> '{key}' END"

    def byte_length(self, column: str) -> str:
        return f"CASE WHEN pg_column_size({column}) > 100000 THEN octet_length({column}::text) ELSE 0 END"

    def recency(self, time: str, ref: str) -> str:
        return f"(to_char({time}, 'YYYYMMDDHH24MISSUS') || {ref}::text) COLLATE \"C\""


def _storable(value: Any) -> Any:
    """Postgres refuses NUL and lone surrogates, which a user can type but no row can hold."""
    if isinstance(value, list):
        return [_storable(item) for item in value]
    return (
        value.replace("\0", "\ufffd").encode(errors="replace").decode() if isinstance(value, str) else value
    )
