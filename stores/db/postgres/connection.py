"""A connection that reads only in short, read-only transactions.

Nothing is set for a session: through PgBouncer it would reach the agent's connections, and stop its writes.
"""

import asyncio
import csv
import io
import math
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import asyncpg
from asyncpg.prepared_stmt import PreparedStatement

from stores.db.postgres.url import Settings
from stores.db.query import Row

LINGER = 0.005
"""Seconds that a transaction waits for a next query, which then saves two round trips.

It waits as long as one round trip took, where that is longer.
"""
LONGEST_TRANSACTION = 0.5
"""No query joins an older one, so that its table locks never hold up a migration for long."""
CLOSE_TIMEOUT = 0.5
REMEMBERED_STATEMENTS = 64
_EPOCH, _MICROSECOND = datetime(2000, 1, 1, tzinfo=UTC), timedelta(microseconds=1)

LOST = (
    OSError,
    asyncpg.PostgresConnectionError,
    asyncpg.AdminShutdownError,
    asyncpg.CrashShutdownError,
    asyncpg.IdleInTransactionSessionTimeoutError,
    asyncpg.IdleSessionTimeoutError,
    asyncpg.InternalClientError,  # the server said goodbye between two queries, and has yet to hang up
    asyncpg.SerializationError,  # a replica gave way to its primary's changes
)


class NoAnswer(Exception):
    """The server took a query, and then did not even report its timeout."""


class ReadingConnection:
    """One connection that only reads. Its transaction ends by itself, after the caller has had the rows."""

    def __init__(self, connection: "asyncpg.Connection[asyncpg.Record]", settings: Settings) -> None:
        self._driver = connection
        self._settings = settings
        self._described: dict[str, PreparedStatement[asyncpg.Record]] = {}
        self._began: float | None = None
        self._round_trip = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._ending: asyncio.Task[None] | None = None

    def is_closed(self) -> bool:
        return self._driver.is_closed()

    async def fetch(self, sql: str, params: Sequence[Any] | None) -> list[Row]:
        """With None for `params`, every value comes as text, and one round trip is enough."""
        settings = self._settings
        if self._timer:
            self._timer.cancel()
        try:
            async with asyncio.timeout(settings.connect_timeout):
                await self._begin()
            began, self._began = self._began, -math.inf  # a failed query spoils the transaction
            try:
                async with asyncio.timeout(settings.statement_timeout + settings.connect_timeout):
                    rows = await (self._copy(sql) if params is None else self._run(sql, params))
            except TimeoutError:
                raise NoAnswer from None
            self._began = began
            return rows
        except (*LOST, NoAnswer):
            self._driver.terminate()
            raise
        finally:
            linger = max(LINGER, min(self._round_trip, LONGEST_TRANSACTION))
            self._timer = asyncio.get_running_loop().call_later(linger, self._end)

    async def close(self) -> None:
        """End the transaction first if the server answers: a pooler would else discard its connection."""
        try:
            if ending := self._end():
                await asyncio.wait([ending], timeout=CLOSE_TIMEOUT)
        finally:
            self.drop()

    def drop(self) -> None:
        for pending in (self._timer, self._ending):
            if pending:
                pending.cancel()
        self._driver.terminate()

    async def _run(self, sql: str, params: Sequence[Any]) -> list[Row]:
        """A statement whose types are remembered saves a round trip. It is unnamed, so is sent each time."""
        statement = self._described.pop(sql, None) or await self._driver.prepare(sql, name="")
        rows: list[Any] = await statement.fetch(*params)
        self._described[sql] = statement
        if len(self._described) > REMEMBERED_STATEMENTS:
            del self._described[next(iter(self._described))]
        return rows

    async def _copy(self, sql: str) -> list[Row]:
        output = io.BytesIO()

        async def write(data: bytes) -> None:
            output.write(data)

        await self._driver.copy_from_query(sql, output=write, format="csv")
        return list(csv.reader(io.StringIO(output.getvalue().decode(), newline="")))

    async def _begin(self) -> None:
        if self._ending:
            await asyncio.shield(self._ending)
        if self._driver.is_closed():
            raise ConnectionResetError
        if self._began is not None and time.monotonic() - self._began < LONGEST_TRANSACTION:
            return
        end, self._began = "" if self._began is None else "ROLLBACK;", -math.inf
        asked = time.monotonic()
        # READ COMMITTED gives each query a fresh snapshot. JIT compiling takes longer than these queries.
        await self._driver.execute(f"""{end}
            BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY;
            SET LOCAL statement_timeout = {self._settings.statement_timeout * 1000:.0f};
            SET LOCAL idle_in_transaction_session_timeout = '5s';
            SET LOCAL lock_timeout = '5s'; SET LOCAL timezone = 'UTC'; SET LOCAL jit = off""")
        self._began = time.monotonic()
        self._round_trip = self._began - asked

    def _end(self) -> "asyncio.Task[None] | None":
        if self._began is not None and not self._driver.is_closed():
            self._began, self._ending = None, asyncio.create_task(self._roll_back())
        return self._ending

    async def _roll_back(self) -> None:
        try:
            async with asyncio.timeout(self._settings.connect_timeout):
                await self._driver.execute("ROLLBACK")
        except Exception:  # nobody waits for this; the next query makes a new connection
            self._driver.terminate()


async def connect(settings: Settings) -> ReadingConnection:
    connection = await asyncpg.connect(
        settings.dsn,
        password=settings.password,
        ssl=settings.tls,
        timeout=settings.connect_timeout,
        statement_cache_size=0,  # a pooler may give each transaction another server connection
        server_settings={"application_name": "anvia-studio"},
    )
    for name in ("timestamp", "timestamptz"):  # built in, so this asks nothing of the server
        await connection.set_type_codec(
            name, schema="pg_catalog", format="tuple", encoder=_encode_time, decoder=_decode_time
        )
    return ReadingConnection(connection, settings)


def _decode_time(stored: tuple[int]) -> datetime | str:
    """Prisma's times have no zone, and hold UTC. One past the year 9999 must not fail its whole query."""
    try:
        return _EPOCH + _MICROSECOND * stored[0]
    except OverflowError:
        return "far future" if stored[0] > 0 else "far past"


def _encode_time(time: datetime) -> tuple[int]:
    return ((time.replace(tzinfo=time.tzinfo or UTC) - _EPOCH) // _MICROSECOND,)
