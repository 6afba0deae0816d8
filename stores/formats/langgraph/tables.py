"""Which of a database's tables belong together."""

from collections.abc import Sequence
from dataclasses import dataclass

from stores.db.base import Table

_CHECKPOINT = {"threadid", "checkpointns", "checkpointid"}
CHECKPOINT_KEYS = _CHECKPOINT | {"parentcheckpointid", "type", "checkpoint", "metadata"}
WRITE_KEYS = _CHECKPOINT | {"taskid", "idx", "channel", "type"}
BLOB_KEYS = {"threadid", "checkpointns", "channel", "version", "type", "blob"}
STORE_KEYS = {"prefix", "key", "value", "createdat", "updatedat"}


@dataclass(frozen=True)
class Tables:
    checkpoints: Table
    writes: Table
    blobs: Table | None
    """Only on Postgres, where a checkpoint does not hold its channels' values."""
    store: Table | None


def find_tables(tables: Sequence[Table], needs_blobs: bool) -> list[Tables]:
    found = []
    for checkpoints in (table for table in tables if table.has(CHECKPOINT_KEYS)):
        writes, blobs, store = (
            checkpoints.companion([table for table in tables if table.has(keys)])
            for keys in (WRITE_KEYS, BLOB_KEYS, STORE_KEYS)
        )
        if writes and (blobs or not needs_blobs):
            found.append(Tables(checkpoints, writes, blobs if needs_blobs else None, store))
    return found
