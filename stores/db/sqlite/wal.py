"""Reads a SQLite file whose -wal is in use, as any reader does: in WAL mode a reader blocks no commit."""

import sqlite3
from queue import SimpleQueue
from threading import Thread, current_thread

import aiosqlite

from stores.db.query import Query, Row
from stores.db.sqlite.file import SqliteFile
from stores.db.sqlite.lockfree import bindings, decode_text, pragmas_for
from stores.errors import StoreError

_CHUNK_ROWS = 64


async def read_wal(file: SqliteFile, query: Query) -> list[Row]:
    uri = f"{file.path.as_uri()}?mode=ro"
    if file.has_shm():
        # Else, with no writer about, we would rebuild the -shm under the write lock, and fail its commit.
        uri += "&readonly_shm=1"
    elif not file.is_ours():
        cause = "its -wal has no -shm, and one that this user made could lock the agent out"
        raise StoreError(file.label, cause, "Run as the file's owner, or start the agent.")
    threads: SimpleQueue[Thread] = SimpleQueue()

    def connect() -> sqlite3.Connection:
        threads.put(current_thread())
        return sqlite3.connect(uri, uri=True, timeout=0)

    try:
        async with aiosqlite.Connection(connect, _CHUNK_ROWS) as connection:
            try:
                connection.text_factory = decode_text
                await connection.executescript(pragmas_for(query))
                for name, function in query.functions.items():
                    await connection.create_function(name, 1, function)
                return list(await connection.execute_fetchall(query.sql, bindings(query)))
            finally:
                await connection.interrupt()  # Cancelling the task does not stop the query.
    finally:
        # When opening fails or is cancelled, aiosqlite does not wait for its thread, which prints a
        # traceback if the loop has closed by the time it ends.
        threads.get(timeout=1).join(timeout=1)
