"""Recall: building and refreshing the index of 1M messages, and one user's query."""

import asyncio
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Bench, Result, command, median_ms, peak_mb, process_ms
from studio_tui.core.project.agents import Setup
from studio_tui.core.workspace import Workspace
from studio_tui.recall.index.keys import DOCUMENT_BITS
from studio_tui.recall.scope import Scope
from studio_tui.recall.service import Recall

QUERIES = (
    "Where is my refund for the invoice?",
    "please check the order",
    "webhook timeout after the database migration",
    "certificate audit",
    "What is the boiling point of ethanol?",
)


def run(bench: Bench) -> Iterator[Result]:
    large = bench.store("large")
    bench.cache.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=bench.cache) as scratch:
        folder = Path(scratch)
        index = folder / "large-index.sqlite"
        build = command("recall", "index", "--db", large, "--index", index)
        yield Result("recall index, large: memory", peak_mb(build), unit="MB", target=300)
        index.unlink()
        full = _once_ms(build)
        bare = _bare_build_ms(index, folder / "bare.sqlite")
        yield Result("recall index, large", full, baseline=bare, baseline_name="bare FTS5 build", target=4)
        (again,) = process_ms(build)
        yield Result("recall index, unchanged", again, baseline=full, baseline_name="full index", target=0.02)

        scope = typical_user(index)
        small, small_index = _only(scope.user, large, folder / "small.sqlite"), folder / "small-index.sqlite"
        _once_ms(command("recall", "index", "--db", small, "--index", small_index))
        places = (large, index), (small, small_index)
        alone = "the same user alone in a store"
        among, single = _query_ms(scope, *places)
        yield Result("one user's query, large", among, baseline=single, baseline_name=alone, target=2)
        tenant = ("--tenant", scope.tenant) if scope.tenant else ()
        search = "recall", "search", QUERIES[0], "--user", scope.user, *tenant, "--json"
        among, single = process_ms(*(command(*search, "--db", db, "--index", at) for db, at in places))
        yield Result("the same, whole process", among, baseline=single, baseline_name=alone, target=2)


def _once_ms(arguments: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)
    return (time.perf_counter() - start) * 1000


def _bare_build_ms(index: Path, path: Path) -> float:
    """The same text, already extracted, into a plain FTS5 table with one statement."""
    with closing(sqlite3.connect(path)) as db:
        db.execute("ATTACH ? AS ours", (str(index),))
        db.execute("CREATE VIRTUAL TABLE bare USING fts5 (text, tokenize='porter')")
        start = time.perf_counter()
        with db:
            db.execute("INSERT INTO bare SELECT text FROM ours.chunks")
        return (time.perf_counter() - start) * 1000


def typical_user(index: Path) -> Scope:
    """The user and tenant whose conversations are closest to ten."""
    sql = f"""SELECT user, tenant FROM documents JOIN scopes ON scopes.id = slot >> {DOCUMENT_BITS}
              WHERE user NOTNULL GROUP BY user, tenant ORDER BY abs(count(*) - 10), user"""
    with closing(sqlite3.connect(index)) as db:
        return Scope(*db.execute(sql).fetchone())


def _only(user: str, store: Path, path: Path) -> Path:
    with closing(sqlite3.connect(path, uri=True)) as db, db:
        db.execute("ATTACH ? AS whole", (f"{store.resolve().as_uri()}?immutable=1",))
        for (definition,) in db.execute("SELECT sql FROM whole.sqlite_master WHERE sql NOTNULL").fetchall():
            db.execute(definition)
        db.execute(
            "INSERT INTO anvia_memory_sessions SELECT * FROM whole.anvia_memory_sessions WHERE user_id = ?",
            (user,),
        )
        db.execute(
            "INSERT INTO anvia_memory_messages SELECT * FROM whole.anvia_memory_messages"
            " WHERE memory_session_id IN (SELECT id FROM main.anvia_memory_sessions)"
        )
    return path


def _query_ms(scope: Scope, *places: tuple[Path, Path]) -> list[float]:
    """In a running process, as `mcp` answers: with the check against the source, and the log."""
    with asyncio.Runner() as runner:
        stack = AsyncExitStack()

        async def opened(store: Path, index: Path) -> Recall:
            workspace = await stack.enter_async_context(Workspace(Setup(targets=[store])))
            return await stack.enter_async_context(Recall(workspace, index))

        async def ask(recall: Recall) -> None:
            for query in QUERIES:
                await recall.search(query, scope)

        jobs = [partial(lambda one: runner.run(ask(one)), runner.run(opened(*place))) for place in places]
        times = median_ms(*jobs, repeat=25)
        runner.run(stack.aclose())
    return [total / len(QUERIES) for total in times]
