"""One recall server for all users: its memory, its calls, and a call after a new message."""

import asyncio
import random
import shutil
import sqlite3
import statistics
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mcp import Client, StdioServerParameters

from benchmarks.harness import Bench, Result, command, percentile
from benchmarks.harness.measure import status_mb
from benchmarks.recall import QUERIES, typical_user
from studio_tui.mcp.scopes import META_KEY
from studio_tui.recall.scope import Scope

USERS = 1000
AT_ONCE = 8
APPENDS = 50


@dataclass
class Server:
    client: Client
    pid: int

    async def call_ms(self, scope: Scope, query: str) -> float:
        start = time.perf_counter()
        meta: Any = {META_KEY: {"userId": scope.user, "tenant": scope.tenant}}
        done = await self.client.call_tool("recall", {"query": query}, meta=meta)
        assert not done.is_error, done.content
        return (time.perf_counter() - start) * 1000


def run(bench: Bench) -> Iterator[Result]:
    bench.cache.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=bench.cache) as folder:
        yield from asyncio.run(_many_users(bench.store("large"), Path(folder, "large.index")))
        long = Path(shutil.copy(bench.store("long100k"), folder))
        yield from asyncio.run(_long_conversation(long, Path(folder, "long.index")))


async def _many_users(store: Path, index: Path) -> list[Result]:
    """From an empty index, so each user's first call indexes them. The busiest user is among them."""
    busiest, *others = scopes_in(store, "GROUP BY 1, 2 ORDER BY count(*) DESC, 1")
    one_each = list({scope.user: scope for scope in others if scope.user != busiest.user}.values())
    scopes = [busiest, *random.Random(1).sample(one_each, USERS - 1)]
    async with _serving(store, index, "--scope-from-host") as server:
        waiting = iter(scopes)

        async def call_first_time() -> None:
            for scope in waiting:
                await server.call_ms(scope, QUERIES[0])

        await asyncio.gather(*(call_first_time() for _ in range(AT_ONCE)))
        typical = typical_user(index)
        tenant = ("--tenant", typical.tenant) if typical.tenant else ()
        async with _serving(store, index, "--user", typical.user, *tenant) as alone:
            await alone.call_ms(typical, QUERIES[0])
            pairs = [
                (await server.call_ms(scope, query), await alone.call_ms(typical, query))
                for scope, query in zip(scopes, cycle(QUERIES))
            ]
        peak = status_mb(server.pid, "VmHWM")
    shared, single = (percentile(times, 95) for times in zip(*pairs, strict=True))
    job = f"one server, {USERS:,} users of large"
    return [
        Result(f"{job}: memory", peak, unit="MB", target=150),
        Result(f"{job}: warm p95", shared, baseline=single, baseline_name="a one-user server's", target=2),
    ]


async def _long_conversation(store: Path, index: Path) -> list[Result]:
    (owner,) = scopes_in(store, "ORDER BY updated_at DESC LIMIT 1")
    other = next(one for one in scopes_in(store, "") if one.user != owner.user)
    async with _serving(store, index, "--scope-from-host") as server:
        await server.call_ms(other, QUERIES[0])
        quiet = [await server.call_ms(other, QUERIES[0]) for _ in range(APPENDS)]
        first, beside = asyncio.create_task(server.call_ms(owner, QUERIES[0])), []
        while not first.done():
            beside.append(await server.call_ms(other, QUERIES[0]))
        await first
        after, warm = [], []
        for number, query in zip(range(APPENDS), cycle(QUERIES)):
            _append(store, f"Message number {number} is about my refund.")
            after.append(await server.call_ms(owner, query))
            warm.append(await server.call_ms(owner, query))
    return [
        Result(
            "a call while another user's 100,000 messages are first indexed, p95",
            percentile(beside, 95),
            baseline=percentile(quiet, 95),
            baseline_name="the same call alone",
            target=2,
        ),
        Result(
            "a call after one new message in 100,000",
            statistics.mean(after),
            baseline=statistics.mean(warm),
            baseline_name="a warm call",
            target=2,
        ),
    ]


@asynccontextmanager
async def _serving(store: Path, index: Path, *options: str) -> AsyncIterator[Server]:
    """The SDK does not tell its server's process id, so a shell notes it."""
    noted = index.with_suffix(".pid")
    arguments = command("mcp", "--db", store, "--index", index, *options)
    shell = StdioServerParameters(
        command="sh", args=["-c", 'echo $$ >"$0"; exec "$@"', str(noted), *arguments]
    )
    async with Client(shell) as client:
        yield Server(client, int(noted.read_text()))


def scopes_in(store: Path, order: str) -> list[Scope]:
    sql = "SELECT user_id, metadata_json ->> 'tenantId' FROM anvia_memory_sessions WHERE user_id NOTNULL"
    with closing(sqlite3.connect(f"{store.resolve().as_uri()}?immutable=1", uri=True)) as db:
        return [Scope(*row) for row in db.execute(f"{sql} {order}")]


def _append(store: Path, text: str) -> None:
    """To the newest conversation, as the agent does."""
    now = "strftime('%Y-%m-%dT%H:%M:%fZ', 'now')"
    with closing(sqlite3.connect(store)) as db, db:
        (ref,) = db.execute("SELECT id FROM anvia_memory_sessions ORDER BY updated_at DESC").fetchone()
        db.execute(
            f"""INSERT INTO anvia_memory_messages
                (id, memory_session_id, run_id, turn, position, role, message_json, created_at)
                SELECT ?2, ?1, ?2, 1, max(position) + 1, 'user',
                       json_object('role', 'user', 'content', ?2), {now}
                FROM anvia_memory_messages WHERE memory_session_id = ?1""",
            (ref, text),
        )
        db.execute(f"UPDATE anvia_memory_sessions SET updated_at = {now} WHERE id = ?", (ref,))
