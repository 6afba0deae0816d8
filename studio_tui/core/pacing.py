"""Long work on the event loop that keys need not wait for."""

import asyncio
from time import perf_counter

_BUSY = 0.0001
_STAND_BACK = 0.008


async def give_way() -> None:
    """Give the loop a turn. If something used it, stand back: a key takes many turns to reach its paint."""
    start = perf_counter()
    await asyncio.sleep(0)
    if perf_counter() - start > _BUSY:
        await asyncio.sleep(_STAND_BACK)
