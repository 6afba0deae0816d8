"""Long work on the event loop that keys need not wait for."""

import asyncio
from time import perf_counter, thread_time

_BUSY = 0.0001
_STAND_BACK = 0.008


class Pace:
    """Progress is painted sparingly: a key that comes right after a paint waits for the next frame."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._last = perf_counter()

    def is_due(self, at_once: bool = False) -> bool:
        """A yes starts the next wait."""
        now = perf_counter()
        if due := at_once or now - self._last > self._seconds:
            self._last = now
        return due


async def give_way() -> None:
    """Give the loop a turn. If something used it, stand back: a key takes many turns to reach its paint."""
    start = thread_time()  # By the clock, other processes on a busy machine would seem to use the loop.
    await asyncio.sleep(0)
    # After heavy work even an idle turn can be slow, and a worker process has nobody to stand back for.
    if thread_time() - start > _BUSY and len(asyncio.all_tasks()) > 1:
        await asyncio.sleep(_STAND_BACK)
