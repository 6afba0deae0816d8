"""Postgres, through asyncpg."""

import asyncio
import re
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import TYPE_CHECKING, Any

from stores.db.base import Database, Query, Row, Table, like_literal
from stores.db.postgres.catalog import tables_in, tables_query
from stores.db.postgres.errors import explain
from stores.db.postgres.pool import Pool
from stores.db.postgres.url import parse_url
from stores.errors import StoreError
from stores.targets import UrlTarget

if TYPE_CHECKING:
    from stores.db.scanning import Scanning

_ALL_BLOCKS = range(2**32 - 1)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")

_WITH_PARTITIONS = """(
    SELECT name::regclass FROM unnest($1::text[]) AS name
    UNION SELECT relid FROM unnest($1::text[]) AS name, pg_partition_tree(name::regclass)
) AS parts (part)"""


class PostgresDatabase(Database):
    kind = "postgres"

    def __init__(self, target: UrlTarget) -> None:
        """Connects on first use."""
        self._settings = parse_url(target)
        self._pool: Pool | None = None
        self.label = target.label
        self.identity = self._settings.identity
        self.schemas = self._settings.schemas

    async def tables(self, keys: Collection[str]) -> list[Table]:
        return tables_in(await self.fetch(tables_query(keys)))

    async def fetch(self, query: Query) -> list[Row]:
        if self._pool is None or self._pool.loop is not asyncio.get_running_loop():
            self._pool = Pool(self._settings)
        try:
            return await self._pool.fetch(query.sql, [_storable(value) for value in query.params])
        except Exception as error:
            cause, hint = explain(error)
        raise StoreError(self.label, cause, hint)  # out here, it keeps no frame that holds the password

    async def scan(self, table: Table, query: Callable[[range], Query]) -> list[Row]:
        return await self.fetch(query(_ALL_BLOCKS))

    async def extent(self, table: Table) -> range:
        blocks = "max(pg_relation_size(part)) / current_setting('block_size')::int"
        return range(await self._measure(blocks, [table]))

    async def version(self) -> Hashable:
        """Changes with any commit on the server. It takes no transaction id, so a replica can answer."""
        return str((await self.fetch(Query("SELECT txid_current_snapshot()::text")))[0][0])

    async def incarnation(self) -> Hashable:
        return str((await self.fetch(Query("SELECT pg_postmaster_start_time()")))[0][0])

    async def size(self, tables: Sequence[Table]) -> int:
        return await self._measure("sum(pg_total_relation_size(part))", tables)

    async def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool and pool.loop is asyncio.get_running_loop():
            await pool.close()

    async def _measure(self, total: str, tables: Sequence[Table]) -> int:
        query = Query(f"SELECT {total} FROM {_WITH_PARTITIONS}")
        query.bind([table.sql for table in tables])
        return int((await self.fetch(query))[0][0] or 0)

    @property
    def scanning(self) -> "Scanning":
        from stores.db.postgres.scanning import PostgresScanning

        return PostgresScanning(self)

    def within(self, alias: str, part: range, query: Query) -> str:
        if part == _ALL_BLOCKS:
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
        if text.isascii():
            return f"{expression} COLLATE \"C\" ILIKE {query.bind(f'%{like_literal(text)}%')} ESCAPE '^'"
        # What ILIKE folds beyond ASCII depends on the database's locale.
        return f'{expression} COLLATE "C" ~ {query.bind("".join(map(_in_any_case, text)))}'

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


def _in_any_case(character: str) -> str:
    forms = {form for form in (character, character.lower(), character.upper()) if len(form) == 1}
    return "[" + "".join(f"\\U{ord(form):08x}" for form in sorted(forms)) + "]"
