"""A copy of one conversation in memory, on which its script is tried. A backup would lock the real file."""

import sqlite3
from contextlib import closing
from dataclasses import replace

from stores.db.query import quote
from stores.db.table import Table
from stores.editing import CannotRepair
from stores.formats.anvia.repair.statements import MemoryTables, StoredConversation, StoredRow, Transition
from stores.sql.scripts import SqliteScripts


def try_on_copy(tables: MemoryTables, old: StoredConversation, new: StoredConversation) -> StoredConversation:
    """What the copy holds after the script. It is SQLite, so Postgres' statements run in that dialect."""
    tables = MemoryTables(_without_schema(tables.sessions), _without_schema(tables.messages), tables.owner)
    dialect = SqliteScripts()

    def run(before: StoredConversation, after: StoredConversation) -> StoredConversation:
        block = dialect.block(Transition(tables, dialect, before, after).block([], "its guards do not hold"))
        db.executescript(dialect.script("", [], [block], ""))
        return _read(db, tables, after)

    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        try:
            _fill(db, tables, old)
            result, undone = run(old, new), run(new, old)
        except sqlite3.Error as error:
            raise CannotRepair(f"The script failed on a copy of the conversation: {error}.") from None
    if undone != old:
        raise CannotRepair("On a copy of the conversation, undoing the script did not restore it.")
    return result


def _without_schema(table: Table) -> Table:
    return replace(table, name=table.label, schema=None)


def _fill(db: sqlite3.Connection, tables: MemoryTables, stored: StoredConversation) -> None:
    sessions, messages = tables.sessions, tables.messages
    for table in (sessions, messages):
        db.execute(f"CREATE TABLE {table.sql} ({', '.join(map(quote, table.columns))})")
    key, position, role, message = (messages.keys[name] for name in ("id", "position", "role", "message"))
    db.execute(
        f"CREATE UNIQUE INDEX by_position ON {messages.sql} ({quote(tables.owner)}, {quote(position)})"
    )
    session = {sessions.keys["id"]: stored.ref, sessions.keys.get("compactionstate"): stored.checkpoint}
    rows = [
        {key: row.key, position: row.position, role: row.role, message: row.message} | row.others
        for row in stored.rows
    ]
    for table, cells in ((sessions, [session]), (messages, rows)):
        insert = f"INSERT INTO {table.sql} VALUES ({', '.join('?' * len(table.columns))})"
        db.executemany(insert, ([row.get(column) for column in table.columns] for row in cells))


def _read(db: sqlite3.Connection, tables: MemoryTables, like: StoredConversation) -> StoredConversation:
    """Of each row, the cells that `like` has for it."""
    sessions, messages = tables.sessions, tables.messages
    db.row_factory = sqlite3.Row
    session = db.execute(f"SELECT * FROM {sessions.sql}").fetchone()
    checkpoint = session[sessions.keys["compactionstate"]] if "compactionstate" in sessions.keys else None
    others = {row.key: row.others for row in like.rows}
    rows = []
    for row in db.execute(f"SELECT * FROM {messages.sql} ORDER BY {quote(messages.keys['position'])}"):
        key, position, role, message = (
            row[messages.keys[name]] for name in ("id", "position", "role", "message")
        )
        rows.append(
            StoredRow(key, position, role, message, {name: row[name] for name in others.get(key, ())})
        )
    return StoredConversation(like.ref, checkpoint, rows)
