"""The stores that benchmarks run on, each made once and kept."""

import os
import sqlite3
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from benchmarks.harness.generate import SHAPES, generate
from tests.support.layouts import POSTGRES, copy_script
from tests.support.server import Server, throwaway_server

_COLUMNS = (
    "id, scope_key, session_id, user_id, metadata_json, created_at, updated_at",
    "id, memory_session_id, run_id, turn, position, role, message_json, created_at",
)


@dataclass
class Bench:
    cache: Path
    ready: Path | None = None  # a folder of stores made elsewhere; only read
    cleanup: ExitStack = field(default_factory=ExitStack)
    _databases: dict[str, str] = field(default_factory=dict)

    def store(self, shape: str) -> Path:
        """A SQLite memory store of one of `SHAPES`. Copy it if you need to write."""
        return self.cached(f"{shape}.sqlite", lambda path: generate(path, SHAPES[shape]))

    def cached(self, name: str, write: Callable[[Path], object]) -> Path:
        """The file of that name, which `write` makes if no earlier run has."""
        if self.ready and (self.ready / name).exists():
            return self.ready / name
        path = self.cache / name
        if not path.exists():
            print(f"Writing {path}", file=sys.stderr)
            self.cache.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_suffix(".part")
            unfinished.unlink(missing_ok=True)
            write(unfinished)
            unfinished.rename(path)
        return path

    @cached_property
    def server(self) -> Server:
        return self.cleanup.enter_context(throwaway_server("max_wal_size = 4GB"))

    def postgres(self, shape: str) -> str:
        """The URL of a database with the rows of `store(shape)`, on a server that lasts for this run."""
        if shape not in self._databases:
            print(f"Loading {shape} into PostgreSQL", file=sys.stderr)
            self._databases[shape] = load(self.store(shape), self.server)
        return self._databases[shape]


def load(path: Path, server: Server) -> str:
    url, layout = server.create_database(), replace(POSTGRES, has_checkpoint=False)
    server.sql(";".join(layout.schema()), url)
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as db:
        for table, columns in zip(layout.tables, _COLUMNS, strict=False):
            cursor = db.execute(f"SELECT {columns} FROM {table}")
            while rows := cursor.fetchmany(50_000):
                server.sql(copy_script(table, rows), url)
    server.sql("VACUUM ANALYZE", url)  # as autovacuum would have left it
    server.sql("CHECKPOINT", url)
    os.sync()  # else gigabytes are still being written while we measure
    return url
