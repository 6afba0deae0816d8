"""Lists tables with their columns, and whether this role may read them."""

from collections.abc import Collection

from stores.db.base import Query, Row, Table

# With row-level security on and no policy for this role, a table would only look empty.
_TABLES = """
    WITH tables AS MATERIALIZED (
        SELECT t.oid, nspname, relname,
            has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(t.oid, 'SELECT') AND (
                NOT row_security_active(t.oid) OR EXISTS (
                    SELECT FROM pg_policy, unnest(polroles) AS who
                    WHERE polrelid = t.oid AND polpermissive AND polcmd IN ('r', '*')
                      AND CASE who WHEN 0 THEN TRUE ELSE pg_has_role(who, 'USAGE') END)) AS readable
        FROM pg_class AS t JOIN pg_namespace AS n ON n.oid = relnamespace
        WHERE relkind IN ('r', 'p') AND NOT relispartition AND relpersistence <> 't'
          AND nspname NOT IN ('pg_catalog', 'information_schema')
          AND t.oid IN (
            SELECT attrelid FROM pg_attribute
            WHERE replace(replace(lower(attname), '_json', ''), '_', '') = ANY($1::text[]))
    )
    SELECT nspname, relname, readable, attname, format_type(atttypid, NULL), (
        SELECT n.nspname || '.' || p.relname
        FROM pg_constraint
        JOIN pg_class AS p ON p.oid = confrelid AND NOT p.relispartition
        JOIN pg_namespace AS n ON n.oid = p.relnamespace
        WHERE conrelid = tables.oid AND contype = 'f' AND conkey[1] = attnum LIMIT 1)
    FROM tables JOIN pg_attribute ON attrelid = tables.oid AND attnum > 0 AND NOT attisdropped
    ORDER BY nspname, relname, attnum
"""


def tables_query(keys: Collection[str]) -> Query:
    query = Query(_TABLES)
    query.bind(sorted(keys))
    return query


def tables_in(rows: list[Row]) -> list[Table]:
    """From the rows of `tables_query`."""
    found: dict[tuple[str, str], Table] = {}
    for schema, name, is_readable, column, declared, parent in rows:
        table = found.setdefault((schema, name), Table(name, {}, {}, schema, is_readable))
        table.columns[column] = declared
        if parent:
            table.references[column] = parent
    return list(found.values())
