"""Launch on 10M messages, and the commands that read a whole store on 10M against 1M."""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Bench, Result, command, peak_mb
from benchmarks.harness.session import is_filled, is_usable, opened

LAUNCHES = 5
JOBS = ("status", "search zeppelin", "usage", "check", "export --format json", "recall index")


def run(bench: Bench) -> Iterator[Result]:
    """One run each, with memory sampled meanwhile. Ten times the size should take ten times as long."""
    yield from launches(bench.store("small"), bench.store("huge"))
    stores = bench.store("large"), bench.store("huge")
    for job in JOBS:
        (baseline, _), (taken, peak) = (_once(job, store, bench.cache) for store in stores)
        yield Result(f"`{job}`, 10M messages", taken, baseline=baseline, baseline_name="on 1M")
        yield Result(f"`{job}`, 10M messages: memory", peak, unit="MB")


def launches(small: Path, huge: Path) -> Iterator[Result]:
    for until, is_ready, target in (("a usable first page", is_usable, 2), ("every count", is_filled, None)):
        times: dict[Path, list[float]] = {small: [], huge: []}
        for store in (small, huge) * (1 + LAUNCHES):
            with opened(str(store), wait=False) as terminal:
                times[store].append(terminal.until_screen(is_ready, timeout=120))
        baseline, taken = (statistics.median(some[1:]) for some in times.values())
        job = f"Launch, 10M messages, to {until}"
        yield Result(job, taken, baseline=baseline, baseline_name="launch on 1,000", target=target)


def _once(job: str, store: Path, cache: Path) -> tuple[float, float]:
    with store.open("rb") as file:  # both from the page cache, or the ratio would be the disk's
        while file.read(1 << 24):
            pass
    with TemporaryDirectory(dir=cache) as folder:
        index = ["--index", f"{folder}/index.sqlite"] if job.startswith("recall") else []
        start = time.perf_counter()
        peak = peak_mb(command(*job.split(), "--db", store, *index))
        return (time.perf_counter() - start) * 1000, peak
