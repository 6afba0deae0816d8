"""Scans on Postgres, which filters on the server."""

from collections.abc import Hashable, Sequence
from datetime import datetime
from typing import Literal

from stores.db.base import Database
from stores.db.postgres.parts import over_parts
from stores.db.prefilter import Prefilter
from stores.db.query import Query, as_text
from stores.db.scanning import Scanning
from stores.db.table import Table


class PostgresScanning(Scanning):
    is_remote = True
    rows_an_address = 8
    updates_move_rows = True

    def __init__(self, db: Database) -> None:
        self._db = db

    async def numbering(self, table: Table) -> Hashable:
        """VACUUM FULL and CLUSTER write a new file. A plain VACUUM moves no row."""
        query = over_parts("string_agg(pg_relation_filenode(oid)::text, ' ' ORDER BY oid)", [table])
        return str((await self._db.fetch(query))[0][0])

    def may_hold(self, cell: str, prefilter: Prefilter, query: Query, *, is_json: bool = True) -> str:
        pattern = prefilter.pattern(any_of) + r"|\\u" * is_json
        # A collation that is not deterministic would refuse a pattern.
        return f'{as_text(cell)} COLLATE "C" ~ {query.bind(pattern)}'

    def narrowed(
        self, part: range, source: str, condition: str, cells: list[str], prefilter: Prefilter, query: Query
    ) -> str:
        return self._db.within("m", part, query)

    def compare_time(self, cell: str, operator: Literal[">=", "<"], moment: datetime, query: Query) -> str:
        return f"CASE WHEN isfinite({cell}) THEN {cell} {operator} {query.bind(moment)} END"

    def quarter(self, cell: str) -> str:
        return f"CASE WHEN isfinite({cell}) THEN floor(date_part('epoch', {cell}) / 900)::bigint END"

    def json_at(self, cell: str, path: Sequence[str]) -> str:
        return f"coalesce(({cell}::jsonb #> '{{{','.join(path)}}}')::text, 'null')"

    def json_array_of(self, column: str) -> str:
        return f"'[' || string_agg({column}, ',') || ']'"

    def evaluated_first(self, select: str) -> str:
        return f"({select} OFFSET 0)"


def any_of(characters: str) -> str:
    """By code point, and by UTF-8 bytes too, which is what a SQL_ASCII database sees."""
    spellings = {codes for one in characters for codes in ((ord(one),), tuple(one.encode()))}
    options = ("".join(f"\\U{code:08x}" for code in codes) for codes in sorted(spellings))
    return f"(?:{'|'.join(options)})"
