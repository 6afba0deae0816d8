"""Scans on SQLite. Usage is summed in Python: SQLite's JSON functions take longer to validate it."""

from collections.abc import Hashable, Sequence
from datetime import datetime
from typing import Literal

from stores.db.base import Database
from stores.db.prefilter import Prefilter
from stores.db.query import Query
from stores.db.scanning import Scanning
from stores.db.sqlite.file import SqliteFile
from stores.db.table import Table

_EPOCH_DAY = 2440587.5
_IS_UTF_16 = "length(CAST('a' AS BLOB)) > 1"
_JOINS_OTHER_BYTES = "(SELECT CAST(group_concat(char(0)) AS BLOB)) IS NOT x'00'"
"""The database is in UTF-16, or this SQLite is so old that it cuts a joined text at U+0000."""
_BLOCK_ROWS, _MOST_BLOCKS, _LARGE_BYTES = 200, 500, 50_000


class SqliteScanning(Scanning):
    is_remote = False
    rows_an_address = 1
    updates_move_rows = False

    def __init__(self, db: Database, file: SqliteFile) -> None:
        self._db = db
        self._file = file

    async def numbering(self, table: Table) -> Hashable:
        state = self._file.state()
        if state.needs_wal:  # the newest header may be in there
            return state.inode, (await self._db.fetch(Query("PRAGMA schema_version")))[0][0]
        return state.inode, int.from_bytes(state.numbering[1], signed=True)

    def may_hold(self, cell: str, prefilter: Prefilter, query: Query, *, is_json: bool = True) -> str:
        # LIKE is the quickest, but it folds only ASCII and does not look into a blob.
        in_ascii = _fits(cell, prefilter.likes(), query)
        if is_json:
            in_ascii = f"{in_ascii} OR {cell} GLOB '*\\u*'"
        search = prefilter.test(is_json)
        function = query.declare(lambda data: search(data.decode(errors="replace")))
        return f"""
            CASE WHEN length({cell}) = length(CAST({cell} AS BLOB)) AND {cell} < x'' THEN {in_ascii}
            ELSE {_IS_UTF_16} OR {function}(CAST({cell} AS BLOB)) END"""

    def narrowed(
        self, part: range, source: str, condition: str, cells: list[str], prefilter: Prefilter, query: Query
    ) -> str:
        """Testing a block of cells as one text takes a third as long as testing each."""
        if len(part) > _BLOCK_ROWS * _MOST_BLOCKS:  # Rowids can have huge gaps.
            return self._db.within("m", part, query)
        likes, test = prefilter.block_test()
        function, size = query.declare(test), self._db.byte_length
        # A large cell is not copied. An escape stands for it, which passes.
        light = (f"CASE WHEN {size(cell)} > {_LARGE_BYTES} THEN '\\u' ELSE {cell} END" for cell in cells)
        # Each call of the function waits for the interpreter's lock, so a block makes only one.
        joined = " || ".join(f"coalesce(group_concat({cell}), '')" for cell in light)
        passes = f"{_fits('joined', likes, query)} OR {function}(CAST(joined AS BLOB))"
        starts, last = query.bind(str(list(part[::_BLOCK_ROWS]))), query.bind(part.stop - 1)
        inside = f"m.rowid BETWEEN block.value AND min(block.value + {_BLOCK_ROWS - 1}, {last})"
        return f"""m.rowid IN (
            SELECT m.rowid FROM json_each({starts}) AS block CROSS JOIN {source} WHERE {inside}
            AND ({_JOINS_OTHER_BYTES} OR (
                SELECT {passes} FROM (SELECT {joined} AS joined FROM {source} WHERE {inside} AND {condition})
            )))"""

    def compare_time(self, cell: str, operator: Literal[">=", "<"], moment: datetime, query: Query) -> str:
        stored = f"""
            CASE typeof({cell}) WHEN 'text' THEN round((julianday({cell}) - {_EPOCH_DAY}) * 86400000)
            ELSE {cell} END"""
        return f"{stored} {operator} {query.bind(round(moment.timestamp() * 1000))}"

    def quarter(self, cell: str) -> str:
        # Half a millisecond is added, since a Julian day is not exact.
        from_text = f"(julianday({cell}) - {_EPOCH_DAY}) * 96 + 5e-7"
        return f"CAST(CASE typeof({cell}) WHEN 'text' THEN {from_text} ELSE {cell} / 900000 END AS INTEGER)"

    def json_at(self, cell: str, path: Sequence[str]) -> str:
        found = f"json_quote(json_extract({cell}, '$.{'.'.join(path)}'))"
        return f"CASE WHEN json_valid({cell}) THEN {found} ELSE 'null' END"

    def json_array_of(self, column: str) -> str:
        return f"'[' || group_concat({column}) || ']'"

    def evaluated_first(self, select: str) -> str:
        return f"({select} LIMIT -1)"


def _fits(cell: str, likes: list[str] | None, query: Query) -> str:
    terms = (f"{cell} LIKE {query.bind(one)}" + " ESCAPE '^'" * ("^" in one) for one in likes or ())
    return " AND ".join(terms) or "0"
