"""How many worker processes this machine, or this container, has room for."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

WORKER_BYTES = 60 << 20
MEMORY_BUDGET = 8 * WORKER_BYTES
"""The workers together take no more than this, and no more than a quarter of the memory that there is."""

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")


def worker_count() -> int:
    """One for each core, but that one is left for the agent where there are more than two."""
    cores = usable_cores()
    affordable = min(MEMORY_BUDGET, usable_memory() // 4) // WORKER_BYTES
    return max(1, min(cores - 1 if cores > 2 else cores, affordable))


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [*_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([cores, *(math.ceil(quota / period) for quota, period in quotas)])


def usable_memory() -> int:
    limits = [*_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *(limit for (limit,) in limits)])


def _limits(controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in these files, for each cgroup around this process that sets a limit in them.

    Version 2 of cgroups has no named controllers. No limit is `max` there, and -1 in version 1.
    """
    with suppress(OSError):
        for line in OWN_CGROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            own = Path(path.lstrip("/"))
            for group in (own, *own.parents) if controller in controllers.split(",") else ():
                with suppress(OSError, ValueError):
                    texts = [(CGROUPS / controller / group / name).read_text() for name in files]
                    if min(numbers := [int(word) for word in " ".join(texts).split()]) > 0:
                        yield numbers
