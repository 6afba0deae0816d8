"""The threads that SQLite files are read in.

The C library keeps what a thread has freed for that thread alone. asyncio's pool takes turns among its
threads, so each would come to hold as much as the largest message. Here the first idle one does the work.
"""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

_THREADS = min(32, (os.cpu_count() or 1) + 4)
_jobs_by_thread = {ThreadPoolExecutor(1): 0 for _ in range(_THREADS)}


async def in_thread(job: Callable[[], T]) -> T:
    thread = min(_jobs_by_thread, key=_jobs_by_thread.__getitem__)
    _jobs_by_thread[thread] += 1
    try:
        return await asyncio.wrap_future(thread.submit(job))
    finally:
        _jobs_by_thread[thread] -= 1
