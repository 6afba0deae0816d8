"""Finds the tables that may be Anvia's, and whether this role may read them."""

from stores.db.base import Row, Table
from stores.errors import StoreError

# With row-level security on and no policy for this role, a table would only look empty.
TABLES = """
    WITH keys AS (
        SELECT attrelid AS oid, array_agg(replace(lower(attname), '_', '')) AS keys FROM pg_attribute
        WHERE replace(lower(attname), '_', '')
            IN ('scopekey', 'sessionid', 'runid', 'turn', 'position', 'messages')
        GROUP BY 1
    ), tables AS (
        SELECT t.oid, nspname, relname,
            CASE WHEN keys @> '{scopekey, sessionid}' THEN 'sessions'
                 WHEN keys @> '{runid, turn, position}' THEN 'messages'
                 WHEN keys @> '{runid, messages}' THEN 'errors' END AS purpose,
            has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(t.oid, 'SELECT') AND (
                NOT row_security_active(t.oid) OR EXISTS (
                    SELECT FROM pg_policy, unnest(polroles) AS who
                    WHERE polrelid = t.oid AND polpermissive AND polcmd IN ('r', '*')
                      AND CASE who WHEN 0 THEN TRUE ELSE pg_has_role(who, 'USAGE') END)) AS readable
        FROM keys JOIN pg_class AS t USING (oid) JOIN pg_namespace AS n ON n.oid = relnamespace
        WHERE relkind IN ('r', 'p') AND NOT relispartition AND relpersistence <> 't'
    )
    SELECT nspname, relname, purpose, readable, attname, format_type(atttypid, NULL), (
        SELECT n.nspname || '.' || p.relname
        FROM pg_constraint
        JOIN pg_class AS p ON p.oid = confrelid AND NOT p.relispartition
        JOIN pg_namespace AS n ON n.oid = p.relnamespace
        WHERE conrelid = tables.oid AND contype = 'f' AND conkey[1] = attnum LIMIT 1)
    FROM tables JOIN pg_attribute ON attrelid = tables.oid AND attnum > 0 AND NOT attisdropped
    WHERE purpose IS NOT NULL ORDER BY nspname, relname, attnum
"""


def readable_tables(rows: list[Row], label: str) -> list[Table]:
    """From the rows of TABLES. It is an error if what this role may not read leaves no memory to show."""
    found: dict[tuple[str, str], Table] = {}
    hidden: dict[str, None] = {}
    purposes = set()
    for schema, name, purpose, is_readable, column, declared, parent in rows:
        if not is_readable:
            hidden[f"{schema}.{name}"] = None
            continue
        purposes.add(purpose)
        table = found.setdefault((schema, name), Table(name, {}, {}, schema))
        table.columns[column] = declared
        if parent:
            table.references[column] = parent
    if hidden and not purposes >= {"sessions", "messages"}:
        hint = "Grant it USAGE on the schema and SELECT on them, and a policy if row-level security is on."
        raise StoreError(label, f"this role may not read {', '.join(list(hidden)[:6])}", hint)
    return list(found.values())
