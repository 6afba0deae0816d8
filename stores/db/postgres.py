"""Postgres, through asyncpg."""

import uuid
from collections.abc import Hashable, Sequence

from stores.db.base import Database, Query, Row, Table, like_literal
from stores.targets import UrlTarget


class PostgresDatabase(Database):
    kind = "postgres"

    def __init__(self, target: UrlTarget) -> None:
        """Connects on first use."""
        self.label = target.label
        self.identity = target.label

    async def tables(self) -> list[Table]:
        raise NotImplementedError

    async def fetch(self, query: Query) -> list[Row]:
        raise NotImplementedError

    async def extent(self, table: Table) -> range:
        raise NotImplementedError

    async def version(self) -> Hashable:
        return (await self.fetch(Query("SELECT txid_current_snapshot()::text")))[0][0]  # type: ignore[no-any-return]

    async def incarnation(self) -> Hashable:
        raise NotImplementedError

    async def size(self, tables: Sequence[Table]) -> int:
        raise NotImplementedError

    async def close(self) -> None:
        raise NotImplementedError

    def within(self, alias: str, part: range, query: Query) -> str:
        return f"{alias}.ctid >= '({part.start},0)'::tid AND {alias}.ctid < '({part.stop},0)'::tid"

    def among(self, column: str, declared_type: str, values: Sequence[str], query: Query) -> str:
        if declared_type == "uuid":
            return f"{column} = ANY({query.bind(list(filter(_is_uuid, values)))}::uuid[])"
        return f"{column} = ANY({query.bind(list(values))}::text[])"

    def contains(self, expression: str, text: str, query: Query) -> str:
        return f"{expression} ILIKE {query.bind(f'%{like_literal(text)}%')} ESCAPE '^'"

    def json_string(self, column: str, key: str) -> str:
        return f"CASE WHEN jsonb_typeof({column} -> '{key}') = 'string' THEN {column} ->> '{key}' END"

    def byte_length(self, column: str) -> str:
        return f"CASE WHEN pg_column_size({column}) > 100000 THEN octet_length({column}::text) ELSE 0 END"

    def recency(self, time: str, ref: str) -> str:
        return f"(to_char({time}, 'YYYYMMDDHH24MISSUS') || {ref}::text) COLLATE \"C\""


def _is_uuid(text: str) -> bool:
    try:
        return str(uuid.UUID(text)) == text
    except ValueError:
        return False
