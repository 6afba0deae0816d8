"""One table of Studio's records. Lists are sorted on an index, and only the rows on show are loaded."""

from collections.abc import Callable, Mapping, Sequence
from typing import Generic, TypeVar

from stores import jsontext
from stores.db.base import Database
from stores.db.query import Query, Row, as_text, limit_clause, quote
from stores.db.table import Table
from stores.models.base import Page, camel
from stores.models.record import not_loaded
from stores.models.studio import Key, StudioRow
from stores.reader import MAX_CANDIDATES
from stores.times import iso, parse_time

S = TypeVar("S", bound=StudioRow)
Condition = Callable[[Query], str]
"""SQL over the alias `t`."""

_ROWS_A_READ = 200
_ARRAYS = ("transcript", "observations")


class Rows(Generic[S]):
    """A table that this version of Studio lacks reads as an empty one."""

    def __init__(self, db: Database, table: Table | None, model: type[S]) -> None:
        self.db = db
        self.table = table
        self._model = model

    async def count(self) -> int | None:
        return await self.db.count(self.table) if self.table else None

    async def ask(self, columns: Sequence[str], select: Callable[[str, Query], str]) -> list[Row]:
        """`select` gets the table, as `t`, and may read only these columns of it."""
        if self.table is None:
            return []
        q = Query()
        return await self.db.fetch_whole(q.of(select(f"{self.table.sql} AS t", q)), self.table, columns)

    async def keys(
        self, time: str, limit: int | None, where: Condition | None = None, reads: Sequence[str] = ()
    ) -> Page[Key]:
        """Newest first. `where` may read the columns `reads`."""

        def source(table: str, q: Query) -> str:
            return f"{table} WHERE {where(q)}" if where else table

        order = f"ORDER BY t.{time} DESC, t.rowid DESC {limit_clause(0, limit)}"
        rows = await self.ask(
            [time, *reads],
            lambda table, q: (
                f"SELECT {as_text(f't.{time}')}, t.rowid, (SELECT count(*) FROM {source(table, q)})"
                f" FROM {source(table, q)} {order}"
            ),
        )
        return Page([Key(row[0] or "", row[1]) for row in rows], rows[0][2] if rows else 0)

    async def rowids(self, order: str = "rowid", **equal: str) -> list[int]:
        def select(table: str, q: Query) -> str:
            terms = " AND ".join(f"t.{column} = {q.bind(value)}" for column, value in equal.items())
            return f"SELECT t.rowid FROM {table} WHERE {terms} ORDER BY t.{order}, t.rowid"

        return [rowid for (rowid,) in await self.ask(list({*equal, order} - {"rowid"}), select)]

    async def named(self, column: str, name: str) -> list[str]:
        """The values of an indexed column that start with `name`; an equal one comes first."""

        def select(table: str, q: Query) -> str:
            start = q.bind(name)
            return (
                f"SELECT DISTINCT t.{column} FROM {table}"
                f" WHERE t.{column} BETWEEN {start} AND {start} || char(1114111)"
                f" ORDER BY 1 LIMIT {MAX_CANDIDATES}"
            )

        return [found for (found,) in await self.ask([column], select)] if name else []

    async def where(self, order: str = "rowid", **equal: str) -> list[S]:
        return list((await self.load(await self.rowids(order, **equal))).values())

    async def load(
        self, rowids: Sequence[int], without: Sequence[str] = (), extra: Mapping[str, str] | None = None
    ) -> dict[int, S]:
        """In the order asked for, less those that are gone. `extra` adds fields, as SQL over `t`."""
        if self.table is None:
            return {}
        table, extra = self.table, extra or {}
        columns = [name for name in table.columns if name not in without]
        selected = ", ".join(["t.rowid", *map(self._cell, columns), *extra.values()])
        names = [(name, camel(name.removesuffix("_json"))) for name in (*columns, *extra)]

        def query(part: range) -> Query:
            q = Query()
            wanted = q.bind(jsontext.dumps(rowids[part.start : part.stop]))
            return q.of(
                f"SELECT {selected} FROM {table.sql} AS t"
                f" WHERE t.rowid IN (SELECT value FROM json_each({wanted}))"
            )

        found: dict[int, S] = {}
        for start in range(0, len(rowids), _ROWS_A_READ):
            for row in await self.db.fetch_range(query, range(len(rowids))[start : start + _ROWS_A_READ]):
                found[row[0]] = self._decode(names, row[1:])
        return {rowid: found[rowid] for rowid in rowids if rowid in found}

    def _cell(self, name: str) -> str:
        """A JSON cell that is over the limit comes as its size."""
        column = f"t.{quote(name)}"
        if not name.endswith("_json"):
            return column
        size = self.db.byte_length(column)
        return f"CASE WHEN {size} > {jsontext.MAX_BYTES} THEN {size} ELSE {as_text(column)} END"

    def _decode(self, names: Sequence[tuple[str, str]], cells: Row) -> S:
        row = self._model({})
        for (column, key), cell in zip(names, cells, strict=True):
            if cell is None:
                continue
            value = row.fields[key] = cell.decode(errors="replace") if isinstance(cell, bytes) else cell
            if column.endswith("_json"):
                _parse(row, key, value)
            elif column.endswith("_at") or column == "timestamp":
                row.fields[key] = iso(value)
                if not parse_time(value):
                    row.invalid[key] = "not a time"
        return row


def _parse(row: StudioRow, key: str, cell: str | int) -> None:
    if isinstance(cell, int):
        del row.fields[key]
        row.invalid[key] = not_loaded(cell)
        return
    try:
        row.fields[key] = jsontext.loads(cell)
    except ValueError as error:
        row.invalid[key] = str(error)
    else:
        if key in _ARRAYS and not isinstance(row.fields[key], list):
            row.invalid[key] = "not an array"
