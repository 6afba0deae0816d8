"""The commands that list and show, whole process, and the same reads from Python."""

import asyncio
import json
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.harness import Bench, Result, command, median_ms, process_ms
from benchmarks.postgres import BASELINE, JOIN_GROUP_LIMIT
from studio_tui.core.project.agents import Setup
from studio_tui.core.workspace import Workspace

START = "`sources`"


def run(bench: Bench) -> Iterator[Result]:
    large = bench.store("large")
    studio = partial(_studios_query, large)
    ours, baseline = process_ms(command("conversations", "--json", "--db", large), studio, repeat=9)
    yield Result(
        "`conversations --json`, 1M messages", ours, baseline=baseline, baseline_name=BASELINE, target=0.4
    )
    ours, baseline = median_ms(lambda: asyncio.run(_first_page(large)), studio)
    yield Result("The same page from Python", ours, baseline=baseline, baseline_name=BASELINE)
    for shape, name in (("large", "1M messages"), ("long", "a conversation of 10,000")):
        yield from _commands(bench.store(shape), name, lists=shape == "large")


def _commands(store: Path, name: str, lists: bool) -> Iterator[Result]:
    """Beside a command that only starts and finds the tables."""
    newest = json.loads(subprocess.check_output(command("conversations", "--json", "--db", store)))
    ref = newest["conversations"][0]["ref"]
    jobs = ["messages REF --json", "messages REF", "ledger REF --json", "context REF --json"]
    jobs += ["users --json", "status --json", "conversations --limit 0 --json"] * lists
    commands = [command(*job.replace("REF", ref).split(), "--db", store) for job in ("sources --json", *jobs)]
    start, *times = process_ms(*commands, repeat=3)
    for job, taken in zip(jobs, times, strict=True):
        yield Result(f"`{job}`, {name}", taken, baseline=start, baseline_name=START)


async def _first_page(store: Path) -> None:
    async with Workspace(Setup(targets=[store])) as workspace:
        await workspace.source().reader.page(limit=100)


def _studios_query(store: Path) -> None:
    with closing(sqlite3.connect(f"{store.resolve().as_uri()}?immutable=1", uri=True)) as db:
        db.execute(JOIN_GROUP_LIMIT.replace("s.metadata", "s.metadata_json")).fetchall()
