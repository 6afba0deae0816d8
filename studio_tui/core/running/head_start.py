"""Reads that start before the screen that will ask for them has been imported."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar, TypeVarTuple, cast

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

PAGE = 100
"""Rows that a list loads at a time."""


class HeadStart:
    def __init__(self) -> None:
        self._started: list[tuple[object, asyncio.Task[Any]]] = []

    def start(self, read: Callable[[*Arguments], Coroutine[Any, Any, T]], *arguments: *Arguments) -> None:
        """Reads run in the order of these calls, so that the first does not share a core with the next."""
        earlier = [task for _, task in self._started]

        async def in_turn() -> T:
            if earlier:
                await asyncio.wait(earlier)
            return await read(*arguments)

        task = asyncio.create_task(in_turn())
        self._started.append(((read, arguments), task))
        task.add_done_callback(lambda done: done.cancelled() or done.exception())  # it may never be asked for

    async def ask(self, read: Callable[[*Arguments], Coroutine[Any, Any, T]], *arguments: *Arguments) -> T:
        """What was started with these arguments, once; after that, a new read."""
        for index, (asked, task) in enumerate(self._started):
            if asked == (read, arguments):
                del self._started[index]
                return cast(T, await task)
        return await read(*arguments)
