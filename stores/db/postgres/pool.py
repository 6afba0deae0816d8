"""A few connections to one server.

asyncpg's own pool ends the transaction and forgets the statements whenever a connection is given back, so
each read would take three round trips instead of one.
"""

import asyncio
from collections.abc import Sequence
from typing import Any

import asyncpg

from stores.db.postgres.connection import LOST, ReadingConnection, connect
from stores.db.postgres.url import Settings
from stores.db.query import Row


class Pool:
    def __init__(self, settings: Settings) -> None:
        self.loop = asyncio.get_running_loop()
        self._settings = settings
        self._size = settings.pool_size
        self._idle: list[ReadingConnection] = []
        self._busy: set[ReadingConnection] = set()
        self._opening: asyncio.Task[Exception | None] | None = None
        self._changed = asyncio.Event()
        self._is_closed = False

    @property
    def held(self) -> int:
        return len(self._busy) + len(self._idle)

    async def fetch(self, sql: str, params: Sequence[Any] | None) -> list[Row]:
        connection = await self._acquire()
        try:
            return await self._use(connection, sql, params)
        except LOST:  # what ended this connection has probably ended the others
            while self._idle:
                self._idle.pop().drop()
        return await self._use(await self._acquire(), sql, params)

    async def close(self) -> None:
        self._is_closed = True
        self._changed.set()
        if self._opening:
            self._opening.cancel()
        await asyncio.sleep(0)  # a read that was just cancelled can then stop its query on the server
        for connection in self._busy:
            connection.drop()
        idle, self._idle = self._idle, []
        await asyncio.gather(*(connection.close() for connection in idle))

    async def _acquire(self) -> ReadingConnection:
        """A connection that another read gives back, or a new one, whichever comes first."""
        await asyncio.sleep(0)  # those who already wait go first
        while not self._is_closed:
            if self._idle:
                return self._idle.pop()
            if not self._opening and len(self._busy) < self._size:
                self._opening = asyncio.create_task(self._open())
            opening = self._opening
            self._changed.clear()
            await self._changed.wait()
            if opening and opening.done() and not opening.cancelled() and (error := opening.result()):
                raise error
        raise ConnectionResetError

    async def _open(self) -> Exception | None:
        """Opening goes on if its read is cancelled, for the next read. All who wait share one failure."""
        try:
            self._idle.append(await connect(self._settings))
        except Exception as error:
            if not (self.held and isinstance(error, asyncpg.TooManyConnectionsError)):
                return error
            self._size = self.held
        finally:
            self._opening = None
            self._changed.set()
        return None

    async def _use(self, connection: ReadingConnection, sql: str, params: Sequence[Any] | None) -> list[Row]:
        self._busy.add(connection)
        rows = None
        try:
            rows = await connection.fetch(sql, params)
            return rows
        finally:
            self._busy.remove(connection)
            if not connection.is_closed():  # one that is still cancelling its query is used last
                self._idle.insert(0 if rows is None else len(self._idle), connection)
            self._changed.set()
