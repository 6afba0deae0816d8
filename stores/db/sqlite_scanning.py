"""Scans on SQLite. Usage is summed in Python: SQLite's JSON functions take longer to validate it."""

from collections.abc import Hashable, Sequence
from datetime import datetime
from typing import Literal

from stores.db.base import Database, Query, Table, as_text
from stores.db.scanning import Scanning
from stores.db.sieve import Sieve
from stores.db.sqlite_file import SqliteFile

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
        text = as_text(cell)
        # GLOB folds any script, but is ten times slower than LIKE.
        spelled = f"""
            {text} LIKE {query.bind(sieve.loose)} ESCAPE '^' AND CASE
            WHEN length({text}) = length(CAST({cell} AS BLOB))
            THEN {text} LIKE {query.bind(sieve.plain)} ESCAPE '^'
            ELSE {text} GLOB {query.bind(f"*{''.join(map(_glob, sieve.places))}*")} END"""
        return f"({spelled} OR {text} GLOB '*\\u*')" if is_json else f"({spelled})"

    def compare_time(self, cell: str, operator: Literal[">=", "<"], moment: datetime, query: Query) -> str:
        stored = f"""
            CASE typeof({cell}) WHEN 'text' THEN round((julianday({cell}) - {_EPOCH_DAY}) * 86400000)
            ELSE {cell} END"""
        return f"{stored} {operator} {query.bind(round(moment.timestamp() * 1000))}"

    def day(self, cell: str) -> str:
        return f"CASE typeof({cell}) WHEN 'text' THEN date({cell}) ELSE date({cell} / 1000, 'unixepoch') END"

    def json_object(self, cell: str, path: Sequence[str]) -> str:
        text, place = as_text(cell), f"'$.{'.'.join(path)}'"
        return f"""
            CASE WHEN json_valid({text}) AND json_type({text}, {place}) = 'object'
            THEN json_extract({text}, {place}) END"""


def _glob(characters: str) -> str:
    if not characters:
        return "*"
    return f"[{characters}]" if len(characters) > 1 or characters in "*?[" else characters
