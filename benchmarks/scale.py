"""The commands that read a whole store, on 10M messages against 1M."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Bench, Result, command, peak_mb

JOBS = ("status", "search zeppelin", "usage", "check", "export --format json", "recall index")


def run(bench: Bench) -> Iterator[Result]:
    """One run each, with memory sampled meanwhile. Ten times the size should take ten times as long."""
    stores = bench.store("large"), bench.store("huge")
    for job in JOBS:
        (baseline, _), (taken, peak) = (_once(job, store, bench.cache) for store in stores)
        yield Result(f"`{job}`, 10M messages", taken, baseline=baseline, baseline_name="on 1M")
        yield Result(f"`{job}`, 10M messages: memory", peak, unit="MB")


def _once(job: str, store: Path, cache: Path) -> tuple[float, float]:
    with store.open("rb") as file:  # both from the page cache, or the ratio would be the disk's
        while file.read(1 << 24):
            pass
    with TemporaryDirectory(dir=cache) as folder:
        index = ["--index", f"{folder}/index.sqlite"] if job.startswith("recall") else []
        start = time.perf_counter()
        peak = peak_mb(command(*job.split(), "--db", store, *index))
        return (time.perf_counter() - start) * 1000, peak
