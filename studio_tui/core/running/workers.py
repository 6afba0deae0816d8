"""Spreads heavy reading over worker processes: Python decodes on one core, and keys must not wait for it.

These are plain subprocesses. `multiprocessing` would import the user's script again in each of them.
"""

import asyncio
import gc
import os
import pickle
import struct
import sys
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from stores import StoreError
from stores.discovery import store_for
from stores.errors import Overtaken
from stores.reader import MemoryReader
from studio_tui.core.project.sources import Source

T = TypeVar("T")
R = TypeVar("R")

MIN_ITEMS = 4
"""With fewer, starting a process costs more than it saves."""
MAX_WORKERS = 2
"""Each takes about 50 MB."""
_LENGTH = struct.Struct("Q")


async def map_reader(
    source: Source, job: Callable[[MemoryReader, T], Awaitable[R]], items: Sequence[T]
) -> AsyncGenerator[R]:
    """`await job(reader, item)` for each item, in order. The job, items and results must pickle."""
    reader = source.reader
    if len(items) < MIN_ITEMS or not (source.store and source.store.can_be_reopened):
        for item in items:
            yield await _insist(job, reader, item)
        return
    workers: list[asyncio.subprocess.Process] = []
    try:
        for _ in range(min(MAX_WORKERS, os.cpu_count() or 1)):
            workers.append(await _start())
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
                worker.kill()
        for worker in workers:
            await worker.communicate()


async def _insist(job: Callable[[MemoryReader, T], Awaitable[R]], reader: MemoryReader, item: T) -> R:
    for _ in range(3):
        with suppress(Overtaken):
            return await job(reader, item)
    return await job(reader, item)


async def _start() -> asyncio.subprocess.Process:
    pipe = asyncio.subprocess.PIPE
    lean = {"MALLOC_ARENA_MAX": "1", **os.environ}  # else each of its threads keeps megabytes of its own
    # Its own process group keeps Ctrl+C from it: it ends when we kill it, or when its input does.
    return await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe, stderr=pipe, process_group=0, env=lean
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
        last_words = (await worker.stderr.read()).decode(errors="replace").strip().rpartition("\n")[2]
        cause = f"a worker process ended early ({last_words or 'killed'})"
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
        found = await store_for(target).inspect()
        reader = next((one for one in found.readers if one.identity == identity), None)
        if reader is None:
            raise StoreError(target.label, "its tables changed during the read", "Try again.")
        reader.agents = agents
        while True:
            # Waiting happens in a thread: the loop must stay free to end a Postgres transaction.
            item = await asyncio.to_thread(pickle.load, sys.stdin.buffer)
            await asyncio.to_thread(_reply, await _insist(job, reader, item))
    except StoreError as error:
        _reply(error)


if __name__ == "__main__":
    os.nice(5)
    gc.set_threshold(100_000)  # decoded messages hold no cycles
    with suppress(EOFError, BrokenPipeError):
        asyncio.run(_work())
