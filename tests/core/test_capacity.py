"""How many workers a scan takes."""

import os

import pytest

from studio_tui.core.running import capacity

GB = 1 << 30


@pytest.mark.parametrize(
    ("cores", "files", "workers"),
    [
        (1, {}, 1),
        (2, {}, 2),
        (3, {}, 2),
        (8, {"pod/app/cpu.max": "max 100000", "pod/app/memory.max": "max"}, 7),
        (64, {}, 8),
        (64, {"pod/app/cpu.max": "400000 100000"}, 3),
        (64, {"pod/cpu.max": "50000 100000", "pod/app/cpu.max": "max 100000"}, 1),
        (64, {"memory.max": GB // 2}, 2),
        (64, {"cpu/cpu.cfs_quota_us": 200000, "cpu/cpu.cfs_period_us": 100000}, 2),
        (4, {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, 3),
        (64, {"memory/docker/memory.limit_in_bytes": GB // 8}, 1),
    ],
)
def test_workers_fit_the_cores_and_memory_of_a_container(tmp_path, monkeypatch, cores, files, workers):
    own = "4:cpu,cpuacct:/docker\n3:memory:/docker\n0::/pod/app\n"
    for name, text in {"own": own, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}")
    monkeypatch.setattr(capacity, "CGROUPS", tmp_path)
    monkeypatch.setattr(capacity, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(cores), raising=False)
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 16 * GB // 4096, "SC_PAGE_SIZE": 4096}.get)
    assert capacity.worker_count() == workers
