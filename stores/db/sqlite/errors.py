"""What went wrong with a SQLite file, and what to do about it."""

import sqlite3

from stores.db.sqlite.file import SqliteFile
from stores.errors import StoreError


def explain(file: SqliteFile, error: sqlite3.Error) -> StoreError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if sqlite3.sqlite_version_info < (3, 37) and "STRICT" in str(error):
        cause = f"its tables need SQLite 3.37, and this Python has {sqlite3.sqlite_version}"
        return StoreError(file.label, cause, "Use a newer Python, such as one that uv installs.")
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return damaged(file, error)
    if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
        return StoreError(
            file.label, str(error), "Run as a user who may read it, and its -wal and -shm files."
        )
    return StoreError(file.label, str(error), "Try again.")


def busy(file: SqliteFile, seconds: float) -> StoreError:
    cause = f"a writer kept the file busy for {seconds:.0f} seconds"
    return StoreError(file.label, cause, "Try again when it has committed, or pauses.")


def kept_locked(file: SqliteFile) -> StoreError:
    cause = "a writer never lets go of its lock: it is in exclusive locking mode, or left a transaction open"
    hint = "Stop that program, or have it commit and run without PRAGMA locking_mode = EXCLUSIVE."
    return StoreError(file.label, cause, hint)


def crashed(file: SqliteFile) -> StoreError:
    return StoreError(
        file.label,
        f"a writer crashed or is stuck in mid-commit ({file.path.name}-journal is live)",
        "Start the agent again, which rolls it back. Do not delete the journal.",
    )


def damaged(file: SqliteFile, detail: object) -> StoreError:
    hint = "Copy it again with sqlite3's .backup, or restore a backup."
    return StoreError(file.label, f"the database is damaged or cut short ({detail})", hint)


def rewritten(file: SqliteFile) -> StoreError:
    return StoreError(file.label, "the file was vacuumed, migrated or replaced during the read", "Try again.")
