"""Reads that start before the screen that will ask for them has been imported."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

PAGE = 100
"""Rows that a list loads at a time."""


class HeadStart:
    def __init__(self) -> None:
        self._started: dict[Hashable, asyncio.Task[Any]] = {}

    def start(self, read: Callable[[*Arguments], Coroutine[Any, Any, T]], *arguments: *Arguments) -> None:
        task = self._started[read, arguments] = asyncio.create_task(read(*arguments))
        task.add_done_callback(lambda done: done.cancelled() or done.exception())  # it may never be asked for

    async def ask(self, read: Callable[[*Arguments], Coroutine[Any, Any, T]], *arguments: *Arguments) -> T:
        """What was started with these arguments, once; after that, a new read."""
        started: asyncio.Task[T] | None = self._started.pop((read, arguments), None)
        return await (started or read(*arguments))
