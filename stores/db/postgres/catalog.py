"""Lists tables with their columns, and whether this role may read them."""

from collections.abc import Collection

from stores.db.query import Row
from stores.db.table import Table

# With row-level security on and no policy for this role, a table would only look empty.
# A table that inherits is read through its parent, unless its name ends with the parent's, as a tenant's.
_TABLES = """
    WITH tables AS MATERIALIZED (
        SELECT t.oid, nspname, relname, relkind IN ('v', 'm', 'f') AS is_view,
            has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(t.oid, 'SELECT') AND (
                NOT row_security_active(t.oid) OR EXISTS (
                    SELECT FROM pg_policy, unnest(polroles) AS who
                    WHERE polrelid = t.oid AND polpermissive AND polcmd IN ('r', '*')
                      AND CASE who WHEN 0 THEN TRUE ELSE pg_has_role(who, 'USAGE') END)) AS readable
        FROM pg_class AS t JOIN pg_namespace AS n ON n.oid = relnamespace
        WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition AND relpersistence <> 't'
          AND NOT EXISTS (
            SELECT FROM pg_inherits JOIN pg_class AS parent ON parent.oid = inhparent
            WHERE inhrelid = t.oid AND right(t.relname, length(parent.relname)) <> parent.relname)
          AND nspname NOT IN ('pg_catalog', 'information_schema')
          AND t.oid IN (
            SELECT attrelid FROM pg_attribute
            WHERE replace(replace(lower(attname), '_json', ''), '_', '') = ANY(ARRAY[{keys}]::text[]))
    )
    SELECT nspname, relname, readable, is_view, attname, format_type(atttypid, NULL), (
        SELECT n.nspname || '.' || p.relname
        FROM pg_constraint
        JOIN pg_class AS p ON p.oid = confrelid AND NOT p.relispartition
        JOIN pg_namespace AS n ON n.oid = p.relnamespace
        WHERE conrelid = tables.oid AND contype = 'f' AND conkey[1] = attnum LIMIT 1),
        pg_postmaster_start_time()
    FROM tables JOIN pg_attribute ON attrelid = tables.oid AND attnum > 0 AND NOT attisdropped
    ORDER BY nspname, relname, attnum
"""


def tables_sql(keys: Collection[str]) -> str:
    """Each row ends with the time at which the server started, which saves a query of its own."""
    return _TABLES.format(keys=", ".join("'" + key.replace("'", "''") + "'" for key in sorted(keys)))


def tables_in(rows: list[Row]) -> list[Table]:
    """The tables in the rows of `tables_sql`, whose values are all text."""
    found: dict[tuple[str, str], Table] = {}
    for schema, name, readable, view, column, declared, parent, _ in rows:
        table = found.setdefault((schema, name), Table(name, {}, {}, schema, readable == "t", view == "t"))
        table.columns[column] = declared
        if parent:
            table.references[column] = parent
    return list(found.values())
