"""The relations that hold a table's rows: itself, its partitions and heirs, and the tables under a view."""

from collections.abc import Sequence

from stores.db.query import Query
from stores.db.table import Table

_PARTS = """
    WITH RECURSIVE parts (part) AS (
        SELECT name::regclass::oid FROM unnest($1::text[]) AS name
        UNION
        SELECT below FROM parts, LATERAL (
            SELECT inhrelid FROM pg_inherits WHERE inhparent = part
            UNION ALL
            SELECT refobjid FROM pg_rewrite AS rule
            JOIN pg_class AS viewed ON viewed.oid = ev_class AND viewed.relkind = 'v'
            JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = rule.oid
            WHERE ev_class = part AND refclassid = 'pg_class'::regclass
        ) AS found (below)
    )"""


def over_parts(aggregate: str, tables: Sequence[Table]) -> Query:
    """A query for one aggregate over the `pg_class` rows of these tables' parts, at any depth."""
    query = Query(f"{_PARTS} SELECT {aggregate} FROM parts JOIN pg_class ON oid = part")
    query.bind([table.sql for table in tables])
    return query
