"""Scans on SQLite. Usage is summed in Python: SQLite's JSON functions take longer to validate it."""

from collections.abc import Hashable, Sequence
from datetime import datetime
from typing import Literal

from stores.db.base import Database, Query, Table
from stores.db.prefilter import Sieve, anchors
from stores.db.scanning import Scanning
from stores.db.sqlite.file import SqliteFile

_EPOCH_DAY = 2440587.5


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

    def may_hold(self, cell: str, sieve: Sieve, query: Query, *, is_json: bool = True) -> str:
        # GLOB folds any script, but is slower than LIKE. Neither looks into a blob.
        spelled = " OR ".join(f"{cell} GLOB {query.bind(pattern)}" for pattern in _globs(sieve.places))
        if sieve.loose != "%":
            spelled = f"""
                {_like(cell, sieve.loose, query)} AND CASE WHEN length({cell}) = length(CAST({cell} AS BLOB))
                THEN {_like(cell, sieve.plain, query)} ELSE {spelled} END"""
        is_blob = f"{cell} >= x''"  # quicker than typeof
        return f"({spelled} OR {cell} GLOB '*\\u*' OR {is_blob})" if is_json else f"({spelled})"

    def compare_time(self, cell: str, operator: Literal[">=", "<"], moment: datetime, query: Query) -> str:
        stored = f"""
            CASE typeof({cell}) WHEN 'text' THEN round((julianday({cell}) - {_EPOCH_DAY}) * 86400000)
            ELSE {cell} END"""
        return f"{stored} {operator} {query.bind(round(moment.timestamp() * 1000))}"

    def day(self, cell: str) -> str:
        return f"CASE typeof({cell}) WHEN 'text' THEN date({cell}) ELSE date({cell} / 1000, 'unixepoch') END"

    def json_at(self, cell: str, path: Sequence[str]) -> str:
        found = f"json_quote(json_extract({cell}, '$.{'.'.join(path)}'))"
        return f"CASE WHEN json_valid({cell}) THEN {found} ELSE 'null' END"

    def json_array_of(self, column: str) -> str:
        return f"'[' || group_concat({column}) || ']'"

    def evaluated_first(self, select: str) -> str:
        return f"({select} LIMIT -1)"


def _like(cell: str, pattern: str, query: Query) -> str:
    return f"{cell} LIKE {query.bind(pattern)}" + " ESCAPE '^'" * ("^" in pattern)


def _globs(places: Sequence[str]) -> list[str]:
    """One for each form of the first character: a pattern that starts with a set is six times slower."""
    start = min(anchors(places), key=lambda index: len(places[index]), default=None)
    if start is None:
        return ["*"]
    rest = "".join(map(_glob, places[start + 1 :]))
    return [f"*{_glob(first)}{rest}*" for first in places[start]]


def _glob(characters: str) -> str:
    if not characters:
        return "*"
    return f"[{characters}]" if len(characters) > 1 or characters in "*?[" else characters
