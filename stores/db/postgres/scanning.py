"""Scans on Postgres, which filters and sums on the server."""

from collections.abc import Hashable, Sequence
from datetime import datetime
from typing import Literal

from stores.db.base import Database, Query, Table, as_text
from stores.db.prefilter import Sieve
from stores.db.scanning import Scanning
from stores.models.generation import COUNTERS

_FILES = """
    SELECT string_agg(pg_relation_filenode(part)::text, ' ' ORDER BY part) FROM (
        SELECT $1::text::regclass UNION SELECT relid FROM pg_partition_tree($1::text::regclass)
    ) AS parts (part)"""


class PostgresScanning(Scanning):
    is_remote = True
    rows_an_address = 8
    updates_move_rows = True

    def __init__(self, db: Database) -> None:
        self._db = db

    async def numbering(self, table: Table) -> Hashable:
        """VACUUM FULL and CLUSTER write a new file. A plain VACUUM moves no row."""
        query = Query(_FILES)
        query.bind(table.sql)
        return str((await self._db.fetch(query))[0][0])

    def may_hold(self, cell: str, sieve: Sieve, query: Query, *, is_json: bool = True) -> str:
        text = f'{as_text(cell)} COLLATE "C"'  # other collations fold by their locale, and slowly
        loose, spelled = [sieve.loose], "".join(map(_pattern, sieve.places))
        if is_json:
            loose.append("%^\\u%")
            spelled += r"|\\u"
        patterns = ", ".join(f"like_escape({query.bind(one)}::text, '^')" for one in loose)
        # CASE keeps the planner from running the slow test first.
        return f"CASE WHEN lower({text}) LIKE ANY(ARRAY[{patterns}]) THEN {text} ~ {query.bind(spelled)} END"

    def compare_time(self, cell: str, operator: Literal[">=", "<"], moment: datetime, query: Query) -> str:
        return f"CASE WHEN isfinite({cell}) THEN {cell} {operator} {query.bind(moment)} END"

    def day(self, cell: str) -> str:
        return f"to_char({cell}, 'YYYY-MM-DD')"

    def json_at(self, cell: str, path: Sequence[str]) -> str:
        return f"{cell}::jsonb #> '{{{','.join(path)}}}'"

    def gather_usage(self, rows: str) -> str:
        """Only what is plainly valid is summed here. The rest goes back as it is, for Python to judge.

        It is a key, not gathered with json_agg, which would make the server sort all rows on its disk.
        """
        counters = ", ".join(f"""{_number(f"usage -> '{name}'")} AS "{name}\"""" for name in COUNTERS)
        sums = ", ".join(f"""'{name}', sum("{name}")""" for name in COUNTERS)
        names = ", ".join(f'"{name}"' for name in COUNTERS)
        return f"""
            SELECT owner, day, is_response, CASE WHEN is_plain THEN json_build_array(json_build_object(
                'provider', provider, 'modelId', model, 'usage', json_build_object({sums})
            ))::text ELSE '[' || repeat(doubtful || ',', count(*)::int - 1) || doubtful || ']' END,
            CASE WHEN is_plain THEN count(*) ELSE 1 END
            FROM (
                SELECT *, is_response AND jsonb_typeof(provider) = 'string' AND jsonb_typeof(model) = 'string'
                    AND num_nulls({names}) = 0 AND least({names}) >= 0 AND greatest({names}) <= 1e12
                    AND CASE WHEN details IS NULL THEN TRUE
                    WHEN jsonb_typeof(details) = 'object' THEN (
                        SELECT count(*) = count(amount) AND sum(amount) = 2 * {_whole("details -> 'total'")}
                        FROM (SELECT {_whole("value")} AS amount FROM jsonb_each(details)) AS amounts
                    ) END AS is_plain
                FROM (
                    SELECT owner, day, is_response, document, document -> 'provider' AS provider,
                        coalesce(document -> 'modelId', document -> 'model') AS model,
                        usage -> 'details' AS details, {counters}
                    FROM (
                        SELECT *, document -> 'usage' AS usage FROM ({rows} OFFSET 0) AS stored OFFSET 0
                    ) AS opened OFFSET 0
                ) AS read OFFSET 0
            ) AS judged, LATERAL (
                SELECT CASE WHEN is_plain IS NOT TRUE THEN coalesce(document::text, 'null') END AS doubtful
            ) AS kept
            GROUP BY owner, day, is_response, is_plain, provider, model, doubtful"""


def _number(value: str) -> str:
    return f"CASE WHEN jsonb_typeof({value}) = 'number' THEN ({value})::numeric END"


def _whole(value: str) -> str:
    """A JSON value as a number, if it is a count that every kind of arithmetic adds exactly."""
    number = _number(value)
    return f"CASE WHEN scale({number}) = 0 AND {number} BETWEEN 0 AND 1e12 THEN {number} END"


def _pattern(characters: str) -> str:
    """By code point, and by UTF-8 bytes too, which is what a SQL_ASCII database sees."""
    spellings = {codes for one in characters for codes in ((ord(one),), tuple(one.encode()))}
    options = ("".join(f"\\U{code:08x}" for code in codes) for codes in sorted(spellings))
    return f"(?:{'|'.join(options)})" if characters else ".*"
