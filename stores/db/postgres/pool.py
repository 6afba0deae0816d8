"""A few connections. asyncpg's own pool would reset the session after each read, at a round trip each."""

import asyncio
from collections.abc import Sequence
from typing import Any

import asyncpg

from stores.db.base import Row
from stores.db.postgres.link import LOST, Link, connect
from stores.db.postgres.url import Settings


class Pool:
    def __init__(self, settings: Settings) -> None:
        self.loop = asyncio.get_running_loop()
        self._settings = settings
        self._size = settings.pool_size
        self._idle: list[Link] = []
        self._busy: set[Link] = set()
        self._opening: asyncio.Task[Exception | None] | None = None
        self._changed = asyncio.Event()
        self._is_closed = False

    async def fetch(self, sql: str, params: Sequence[Any]) -> list[Row]:
        link = await self._acquire()
        try:
            return await self._use(link, sql, params)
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
        for link in self._busy:
            link.drop()
        idle, self._idle = self._idle, []
        await asyncio.gather(*(link.close() for link in idle))

    async def _acquire(self) -> Link:
        """Whichever comes first: a connection that another read gives back, or a new one."""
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
        """Goes on if its read is cancelled, as the next will want it. All who wait share one failure."""
        try:
            self._idle.append(await connect(self._settings))
        except Exception as error:
            held = len(self._busy) + len(self._idle)
            if not (held and isinstance(error, asyncpg.TooManyConnectionsError)):
                return error
            self._size = held
        finally:
            self._opening = None
            self._changed.set()
        return None

    async def _use(self, link: Link, sql: str, params: Sequence[Any]) -> list[Row]:
        self._busy.add(link)
        rows = None
        try:
            rows = await link.fetch(sql, params)
            return rows
        finally:
            self._busy.remove(link)
            if not link.connection.is_closed():  # one that is still cancelling its query is used last
                self._idle.insert(0 if rows is None else len(self._idle), link)
            self._changed.set()
