"""Launch on 10M messages, and the memory of each command that reads them all."""

import statistics
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Bench, Result, command, peak_mb
from benchmarks.harness.scans import SCAN_MB
from benchmarks.harness.session import is_usable, opened

LAUNCHES = 5
SCANS = (
    "recall index",
    "export --format json",
    "check",
    "tools",
    "usage --by conversation",
    "usage --by user",
    "search zeppelin",
)


def run(bench: Bench) -> Iterator[Result]:
    huge = bench.store("huge")
    yield _launch(bench.store("small"), huge)
    # Sharing the cores changes no command's memory, and saves minutes.
    with ThreadPoolExecutor(2) as pool:
        yield from pool.map(partial(_memory, huge, bench.cache), SCANS)


def _launch(small: Path, huge: Path) -> Result:
    times: dict[Path, list[float]] = {small: [], huge: []}
    for store in (small, huge) * (1 + LAUNCHES):
        with opened(str(store), wait=False) as terminal:
            times[store].append(terminal.until_screen(is_usable, timeout=120))
    baseline, taken = (statistics.median(some[1:]) for some in times.values())
    job = "Launch, 10M messages, to a usable first page"
    return Result(job, taken, baseline=baseline, baseline_name="launch on 1,000", target=2)


def _memory(store: Path, cache: Path, job: str) -> Result:
    with TemporaryDirectory(dir=cache) as folder:
        index = ["--index", f"{folder}/index.sqlite"] if job.startswith("recall") else []
        peak = peak_mb(command(*job.split(), "--db", store, *index))
    return Result(f"`{job}`, 10M messages: memory", peak, unit="MB", target=SCAN_MB)
