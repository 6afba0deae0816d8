"""Time and memory. Memory is read from /proc, so it needs Linux."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

Command = Sequence[str | Path]
SAMPLE_SECONDS = 0.005


def command(*arguments: str | Path) -> list[str]:
    """The installed `anvia-studio` with these arguments."""
    return [str(Path(sys.executable).with_name("anvia-studio")), *map(str, arguments)]


def median_ms(*jobs: Callable[[], object], repeat: int = 5) -> list[float]:
    """Each job's median time, after one warm-up. They take turns, so other load falls on all alike."""
    rounds = [[_elapsed_ms(job) for job in jobs] for _ in range(1 + repeat)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def process_ms(
    *jobs: Command | Callable[[], object], repeat: int = 5, ok: Container[int] = (0,)
) -> list[float]:
    """As `median_ms`, but a job may be a command, timed from start to exit. `ok` are its good statuses."""
    return median_ms(*(job if callable(job) else partial(_run, job, ok) for job in jobs), repeat=repeat)


def once_ms(store: Path, *jobs: Command | Callable[[], object], ok: Container[int] = (0,)) -> list[float]:
    """As `process_ms`, for jobs too long to repeat. Reading their store stands for the warm-up."""
    with store.open("rb") as file:
        while file.read(1 << 24):
            pass
    return [_elapsed_ms(job if callable(job) else partial(_run, job, ok)) for job in jobs]


def peak_mb(arguments: Command, ok: Container[int] = (0,)) -> float:
    """The most memory that a command and its children held at once. Sampling is slow: time it apart."""
    peak = 0.0
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, tree_mb(process.pid), status_mb(process.pid, "VmHWM"))
            time.sleep(SAMPLE_SECONDS)
    _expect(process.returncode, ok, arguments)
    return peak


def tree_mb(pid: int) -> float:
    """Resident memory of a process and its descendants. Pages that they share count once for each."""
    return status_mb(pid, "VmRSS") + sum(map(tree_mb, _children(pid)))


def cpu_ms(pid: int) -> float:
    """The user and system time that a process has used."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:13])) * 1000 / os.sysconf("SC_CLK_TCK")


def percentile(values: Sequence[float], percent: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[percent - 1]


def _elapsed_ms(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return (time.perf_counter() - start) * 1000


def _run(arguments: Command, ok: Container[int]) -> None:
    _expect(subprocess.run(arguments, stdout=subprocess.DEVNULL).returncode, ok, arguments)


def _expect(status: int, ok: Container[int], arguments: Command) -> None:
    if status not in ok:
        raise subprocess.CalledProcessError(status, arguments[:2])  # the rest may hold a password


def _children(pid: int) -> Iterator[int]:
    with suppress(OSError):  # it has just ended
        for thread in Path(f"/proc/{pid}/task").iterdir():
            yield from map(int, (thread / "children").read_text().split())


def status_mb(pid: int, field: str) -> float:
    with suppress(OSError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith(f"{field}:"):
                return int(line.split()[1]) * 1024 / 1e6
    return 0
