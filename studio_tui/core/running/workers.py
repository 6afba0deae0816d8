"""Spreads heavy reading over worker processes: Python decodes on one core, and keys must not wait for it.

These are plain subprocesses, which end with their input. `concurrent.futures` would import the user's script
again in each of them, and loky's outlive a parent that is killed.
"""

import asyncio
import gc
import os
import pickle
import signal
import struct
import sys
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from stores import StoreError
from stores.discovery import DatabaseStore, Store, store_for
from stores.errors import Overtaken
from stores.reader import MemoryReader
from studio_tui.core.project.sources import Source
from studio_tui.core.running.capacity import worker_count

T = TypeVar("T")
R = TypeVar("R")

MIN_ITEMS = 4
"""With fewer, starting a process costs more than it saves."""
_LENGTH = struct.Struct("Q")


async def map_reader(
    source: Source, job: Callable[[MemoryReader, T], Awaitable[R]], items: Sequence[T]
) -> AsyncGenerator[R]:
    """`await job(reader, item)` for each item, in order. The job, items and results must pickle."""
    reader = source.reader
    count = await _workers_for(source.store, len(items))
    if not (count and source.store):
        for item in items:
            yield await _retry_if_overtaken(job, reader, item)
        return
    workers: list[asyncio.subprocess.Process] = []
    try:
        for _ in range(count):
            workers.append(await _start_worker())
            _send(workers[-1], (source.store.target, reader.identity, reader.agents, job))
        asked: deque[asyncio.subprocess.Process] = deque()
        for number, item in enumerate(items):
            if len(asked) == 2 * len(workers):  # one at work and one waiting, each
                yield await _receive(asked.popleft(), source)
            asked.append(workers[number % len(workers)])
            _send(asked[-1], item)
        while asked:
            yield await _receive(asked.popleft(), source)
    finally:
        for worker in workers:
            with suppress(ProcessLookupError):
                if worker.returncode is None:
                    # `worker.kill()` may reap a dead one before asyncio does, which then prints a warning.
                    os.killpg(worker.pid, signal.SIGKILL)
        for worker in workers:
            await worker.communicate()


async def _workers_for(store: Store | None, item_count: int) -> int:
    """How many workers to start. With none, the job is done in this process."""
    if item_count < MIN_ITEMS or not (isinstance(store, DatabaseStore) and store.can_be_reopened):
        return 0
    count, spare = min(worker_count(), item_count // 2), await store.db.spare_connections()
    return count if spare is None else max(0, min(count, spare))


async def _retry_if_overtaken(
    job: Callable[[MemoryReader, T], Awaitable[R]], reader: MemoryReader, item: T
) -> R:
    for _ in range(3):
        with suppress(Overtaken):
            return await job(reader, item)
    return await job(reader, item)


async def _start_worker() -> asyncio.subprocess.Process:
    pipe = asyncio.subprocess.PIPE
    # With more arenas, each of its threads would keep megabytes of its own.
    environment = {"MALLOC_ARENA_MAX": "1", **os.environ}
    # Its own process group keeps Ctrl+C from it: it ends when we kill it, or when its input does.
    return await asyncio.create_subprocess_exec(
        sys.executable,
        "-P",
        "-m",
        __name__,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        process_group=0,
        env=environment,
    )


def _send(worker: asyncio.subprocess.Process, value: object) -> None:
    assert worker.stdin
    worker.stdin.write(pickle.dumps(value))


async def _receive(worker: asyncio.subprocess.Process, source: Source) -> Any:
    assert worker.stdout and worker.stderr
    try:
        (length,) = _LENGTH.unpack(await worker.stdout.readexactly(_LENGTH.size))
        result = pickle.loads(await worker.stdout.readexactly(length))
    except asyncio.IncompleteReadError:
        last_line = (await worker.stderr.read()).decode(errors="replace").strip().rpartition("\n")[2]
        cause = f"a worker process ended early ({last_line or 'killed'})"
        raise StoreError(source.label, cause, "Check that there is memory enough.") from None
    if isinstance(result, StoreError):
        raise result
    return result


def _reply(result: object) -> None:
    data = pickle.dumps(result)
    sys.stdout.buffer.write(_LENGTH.pack(len(data)) + data)
    sys.stdout.buffer.flush()


async def _work() -> None:
    target, identity, agents, job = pickle.load(sys.stdin.buffer)
    try:
        store = store_for(target)
        if isinstance(store, DatabaseStore):
            store.db.use_one_connection()
        found = await store.inspect()
        reader = next((one for one in found.readers if one.identity == identity), None)
        if reader is None:
            raise StoreError(target.label, "its tables changed during the read", "Try again.")
        reader.agents = agents
        while True:
            # Waiting happens in a thread: the loop must stay free to end a Postgres transaction.
            item = await asyncio.to_thread(pickle.load, sys.stdin.buffer)
            await asyncio.to_thread(_reply, await _retry_if_overtaken(job, reader, item))
    except StoreError as error:
        _reply(error)


if __name__ == "__main__":
    os.nice(5)
    gc.set_threshold(100_000)  # decoded messages hold no cycles
    with suppress(EOFError, BrokenPipeError):
        asyncio.run(_work())
