"""Copies of the sample stores with bad cells in them, and every command that reads one."""

import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import sample_data

DEEP = "[" * 10_000 + "]" * 10_000
VALUES = {
    "null": "NULL",
    "blob": "x'00ff80fe'",
    "the same as a blob": "CAST({cell} AS BLOB)",
    "invalid UTF-8": "substr({cell}, 1, 30) || CAST(x'ff80' AS TEXT) || substr({cell}, 31)",
    "integer": "9223372036854775807",
    "fraction": "1.5",
    "infinity": "9e999",
    "text": "'soon'",
    "empty": "''",
    "array": "'[1, null, [], {}]'",
    "deep": f"'{DEEP}'",
    "deep inside": f"""'{{"role":"assistant","content":"x","metadata":{{"userId":"u","a":{DEEP}}}}}'""",
}


def damaged(name, folder, values, seed, share=0.15):
    """About this share of the cells get one of these SQL values. Constraints are dropped, and keys kept."""
    path, chance = shutil.copy(Path(sample_data.__file__).with_name(name), folder), random.Random(seed)
    with closing(sqlite3.connect(path)) as db:
        db.executescript("""
            PRAGMA synchronous = OFF; PRAGMA writable_schema = ON;
            UPDATE sqlite_master SET sql = replace(replace(sql, ' NOT NULL', ''), ' STRICT', '');
            PRAGMA writable_schema = RESET""")
        cells = db.execute("""
            SELECT t.name, c.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c
            WHERE t.type = 'table' AND NOT (c.pk AND t.name LIKE '%sessions') ORDER BY 1, 2""").fetchall()
        for table, column in cells:
            for (rowid,) in db.execute(f"SELECT rowid FROM {table} ORDER BY 1").fetchall():
                if chance.random() < share:
                    value = chance.choice(values).replace("{cell}", column)
                    db.execute(f"UPDATE OR IGNORE {table} SET {column} = {value} WHERE rowid = {rowid}")
        db.commit()
    return path


def commands(name):
    """Every command that has something to say about this sample store."""

    def ids(query):
        source = Path(sample_data.__file__).with_name(name).as_uri()
        with closing(sqlite3.connect(f"{source}?immutable=1", uri=True)) as db:
            return [found for (found,) in db.execute(f"{query} ORDER BY 1 LIMIT 3")]

    yield from (["sources"], ["users"], ["conversations"], ["status"], ["check"], ["search", "e"])
    yield from (["search", "order", "--since", "2020-01-01"], ["search", "o.d", "--regex"])
    yield from (["usage", "--by", group] for group in ("model", "user", "conversation", "day"))
    yield from (["recall", "index"], ["recall", "list"], ["recall", "search", "order", "--user", "u_maya"])
    yield ["recall", "briefing", "--user", "u_maya"]
    yield from (["export", "--format", form] for form in ("markdown", "json", "jsonl", "csv"))
    yield ["export", "--format", "json", "--redact"]
    is_studio = name == "studio.sqlite"
    for ref in ids(f"SELECT id FROM anvia_{'studio' if is_studio else 'memory'}_sessions"):
        yield from ([command, ref] for command in ("messages", "steps", "ledger", "context", "check"))
        if is_studio:
            yield from (["session", ref], ["logs", ref])
    if is_studio:
        yield from (["sessions"], ["traces"], ["pipelines"])
        yield from (["trace", one, "--full"] for one in ids("SELECT id FROM anvia_studio_traces"))
        runs = "anvia_studio_pipeline_runs"
        named = ids(f"SELECT DISTINCT pipeline_id FROM {runs}") + ids(f"SELECT run_id FROM {runs}")
        yield from (["pipeline", one] for one in named)
