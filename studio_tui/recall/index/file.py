"""The index file: opening it safely, and sharing it between threads and processes."""

import asyncio
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from stores import StoreError
from studio_tui.core.text.paths import expanded
from studio_tui.recall.index.schema import APPLICATION_ID, FUNCTIONS, MIGRATIONS

P = ParamSpec("P")
T = TypeVar("T")
Db = sqlite3.Connection

PATIENCE = 120.0
"""Seconds to wait for another writer. The longest one rewrites the file after an erasure."""
BUSY_TIMEOUT = 0.01
ANOTHER_PATH = "Give --index a new path."
READERS = 3

_NO_SPACE = sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR


def default_path() -> Path:
    if chosen := os.environ.get("ANVIA_STUDIO_INDEX"):
        return expanded(chosen)
    from platformdirs import user_data_path

    return user_data_path("anvia-studio", appauthor=False) / "recall.sqlite"


class IndexFull(StoreError):
    """The index cannot be written for lack of space. What only needs to read can go on."""


class Index:
    """Work is given as a function of a connection, and runs in a thread, in one transaction.

    Writes take turns in the order asked for. Reads run beside them and beside each other.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._writer = ThreadPoolExecutor(1, "recall-writer")
        self._readers = ThreadPoolExecutor(READERS, "recall-reader")
        self._connections: dict[int, Db] = {}
        self._opening = threading.Lock()
        self._last_write: Future[Any] | None = None

    @property
    def is_writing(self) -> bool:
        return self._last_write is not None and not self._last_write.done()

    @property
    def exists(self) -> bool:
        return os.path.exists(self.path)  # noqa: PTH110 (pathlib raises in a folder that we may not enter)

    async def read(self, work: Callable[Concatenate[Db, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        def read(db: Db) -> T:
            with transaction(db, "DEFERRED"):
                return work(db, *args, **kwargs)

        def run() -> T:
            with suppress(IndexFull), self._explained():
                return read(self._connection())
            with self._explained(), self._opening, closing(_connect(self.path, alone=True)) as db:
                return read(db)

        return await asyncio.wrap_future(self._readers.submit(run))

    async def write(self, work: Callable[Concatenate[Db, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        def write(db: Db) -> T:
            with transaction(db):
                return work(db, *args, **kwargs)

        return await self.outside_transaction(write)

    async def outside_transaction(
        self, work: Callable[Concatenate[Db, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        def run() -> T:
            with self._explained():
                return work(self._connection(), *args, **kwargs)

        self._last_write = writing = self._writer.submit(run)
        return await asyncio.wrap_future(writing)

    def close(self) -> None:
        for db in list(self._connections.values()):
            db.interrupt()
        for threads in self._readers, self._writer:
            threads.shutdown(cancel_futures=True)
        while self._connections:
            _, db = self._connections.popitem()
            db.execute("SELECT 1")  # This uses up the interrupt, which would stop the last checkpoint.
            db.close()

    def _connection(self) -> Db:
        """This thread's own."""
        thread = threading.get_ident()
        if thread not in self._connections:
            with self._opening:
                self._connections[thread] = _connect(self.path)
        return self._connections[thread]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = f"the recall index cannot be opened ({error.strerror})"
            raise StoreError(str(self.path), cause, ANOTHER_PATH) from None
        except sqlite3.DatabaseError as error:
            kind = IndexFull if _code(error) in _NO_SPACE else StoreError
            raise kind(str(self.path), *_explain(error)) from None


@contextmanager
def transaction(db: Db, kind: str = "IMMEDIATE") -> Iterator[None]:
    _retry_while_busy(db, f"BEGIN {kind}")
    with db:
        yield


@contextmanager
def waiting(db: Db) -> Iterator[None]:
    """For the statements that take their own locks."""
    db.execute(f"PRAGMA busy_timeout = {int(PATIENCE / 10 * 1000)}")
    try:
        yield
    finally:
        db.execute(f"PRAGMA busy_timeout = {int(BUSY_TIMEOUT * 1000)}")


def _retry_while_busy(db: Db, statement: str) -> None:
    """SQLite's own waiting backs off so far that it misses the gaps between an indexer's batches."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            db.execute(statement)
            return
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.002)


def _connect(path: Path, *, alone: bool = False) -> Db:
    """With `alone` it locks others out, and needs no `-shm` file, for which the disk may be too full."""
    path = Path(os.path.realpath(path))
    _create_or_verify(path)
    db = sqlite3.connect(path, timeout=BUSY_TIMEOUT, isolation_level=None, check_same_thread=False)
    try:
        if alone:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
        _retry_while_busy(db, "SELECT count(*) FROM sqlite_master")
        if _version(db, path) < len(MIGRATIONS):
            _migrate(db, path)
        # Only now: the application id has to be in the main file, where `_create_or_verify` looks for it.
        _retry_while_busy(db, "PRAGMA journal_mode = WAL")
        db.executescript(
            "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 33554432"
        )
    except BaseException:
        db.close()
        raise
    return db


def _create_or_verify(path: Path) -> None:
    """Make the file, private from its first byte, or else make sure that it is ours."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
    elif path.is_file() and not path.stat().st_size:
        path.chmod(0o600)
    elif not path.is_file() or _application_id(path) != APPLICATION_ID:
        raise StoreError(str(path), "this is not a recall index, and was left as it is", ANOTHER_PATH)


def _application_id(path: Path) -> int | None:
    """Read without a lock, since the path may be an agent's database given by mistake."""
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
        try:
            db.execute("PRAGMA writable_schema = ON")  # tolerates a header that is ahead of the file's size
            return int(db.execute("PRAGMA application_id").fetchone()[0])
        except sqlite3.DatabaseError:
            return None


def _version(db: Db, path: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        cause = f"this recall index has format {version}, from a later release"
        raise StoreError(str(path), cause, "Upgrade anvia-studio.")
    return version


def _migrate(db: Db, path: Path) -> None:
    for function in FUNCTIONS:
        db.create_function(function.__name__, -1, function, deterministic=True)
    with waiting(db), transaction(db):
        for script in MIGRATIONS[_version(db, path) :]:  # asked again: another process may have been first
            for statement in script.split(";\n"):  # `executescript` would commit
                db.execute(statement)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _explain(error: sqlite3.Error) -> tuple[str, str]:
    match _code(error):
        case code if code in _NO_SPACE:
            hint = "Free some space and run it again: what was indexed is kept."
            return f"the recall index cannot be written ({error})", hint
        case sqlite3.SQLITE_BUSY:
            return "another process keeps the recall index locked", "Try again when it has finished."
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
            hint = "Restore a backup: a new index would not know what was forgotten."
            return f"the recall index is damaged ({error})", hint
        case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY:
            return (
                f"the recall index cannot be used ({error})",
                "You must be able to write it and its folder.",
            )
    return f"the recall index failed ({error})", "Try again."
