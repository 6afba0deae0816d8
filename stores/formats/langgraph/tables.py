"""Which of a database's tables belong together."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from stores.db.table import Table

_CHECKPOINT = {"threadid", "checkpointns", "checkpointid"}
CHECKPOINT_KEYS = _CHECKPOINT | {"parentcheckpointid", "type", "checkpoint", "metadata"}
WRITE_KEYS = _CHECKPOINT | {"taskid", "idx", "channel", "type"}
BLOB_KEYS = {"threadid", "checkpointns", "channel", "version", "type", "blob"}
_ITEM = {"key", "value", "createdat", "updatedat"}
STORE_KEYS, JS_STORE_KEYS = _ITEM | {"prefix"}, _ITEM | {"namespacepath"}
_USUAL_NAME = re.compile(r"(checkpoint_)?(writes|blobs)|store")


@dataclass(frozen=True)
class Tables:
    checkpoints: Table
    writes: Table
    blobs: Table | None
    """Only on Postgres, where a checkpoint does not hold its channels' values."""
    store: Table | None


def find_tables(tables: Sequence[Table], needs_blobs: bool) -> list[Tables]:
    """A backup of the checkpoints alone is no set, as the writes beside it belong to the original."""
    found = []
    # No foreign key ties the tables, so the others are compared as if they were called `checkpoints`.
    renamed = {
        table.label: replace(table, name=_USUAL_NAME.sub("checkpoints", table.name)) for table in tables
    }

    def closest(table: Table, keys: set[str]) -> Table | None:
        candidates = [one for one in tables if one.has(keys)]
        best = renamed[table.label].companion([renamed[one.label] for one in candidates])
        return next((one for one in candidates if renamed[one.label] is best), None)

    for writes in (table for table in tables if table.has(WRITE_KEYS)):
        checkpoints, blobs = closest(writes, CHECKPOINT_KEYS), closest(writes, BLOB_KEYS)
        if checkpoints and closest(checkpoints, WRITE_KEYS) is writes and (blobs or not needs_blobs):
            store = closest(writes, STORE_KEYS) or closest(writes, JS_STORE_KEYS)
            found.append(Tables(checkpoints, writes, blobs if needs_blobs else None, store))
    return found
