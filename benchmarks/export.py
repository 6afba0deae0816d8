"""Exports of 1M messages, whole process, and opening the JSON one again."""

import json
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.harness import Bench, Result, command, peak_mb, process_ms

BASELINE = "parsing and writing every row"


def run(bench: Bench) -> Iterator[Result]:
    store = bench.store("large")
    export = partial(command, "export", "--db", store, "--format")
    jobs = [["json"], ["json", "--redact"], ["markdown"], ["csv"]]
    baseline, *times = process_ms(partial(_copy_rows, store), *(export(*job) for job in jobs), repeat=1)
    for job, time in zip(jobs, times, strict=True):
        yield Result(f"`export --format {' '.join(job)}`", time, baseline=baseline, baseline_name=BASELINE)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "large.json")
        yield Result("`export --format json`, memory", peak_mb(export("json", "-o", file)), unit="MB")
        reopen = command("conversations", "--json", "--db", file)
        yield Result("`conversations` on that export", process_ms(reopen, repeat=1)[0])
        yield Result("`conversations` on that export, memory", peak_mb(reopen), unit="MB")


def _copy_rows(store: Path) -> None:
    with closing(sqlite3.connect(f"{store.resolve().as_uri()}?immutable=1", uri=True)) as db:
        for (message,) in db.execute("SELECT message_json FROM anvia_memory_messages"):
            json.dumps(json.loads(message))
