import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from benchmarks.harness import Bench, Result, measure, peak_mb, process_ms


def rows(path, query):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(query).fetchall()


def test_a_generated_store_has_its_shape_and_the_same_rows_every_time(tmp_path):
    first, second = (Bench(tmp_path / name).store("small") for name in "ab")

    assert rows(first, "SELECT count(*), count(DISTINCT user_id) FROM anvia_memory_sessions") == [(50, 5)]
    messages = rows(first, "SELECT * FROM anvia_memory_messages")
    assert len(messages) == 1_000
    assert messages == rows(second, "SELECT * FROM anvia_memory_messages")


def test_a_missed_target_is_marked():
    slow = Result("list", 50, baseline=100, baseline_name="scan", target=0.4)

    assert slow.row() == "| list | 50 ms | scan, 100 ms | 0.50× | ≤ 0.4× | **no** |"
    assert Result("memory", 80, unit="MB", target=100).row() == "| memory | 80 MB |  |  | ≤ 100 MB | yes |"


def test_a_command_that_fails_is_not_timed():
    with pytest.raises(subprocess.CalledProcessError):
        process_ms([sys.executable, "-c", "raise SystemExit(2)"])


@pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")
def test_peak_memory_includes_child_processes(tmp_path, monkeypatch):
    held, seen = tmp_path / "held", tmp_path / "seen"
    child = f"""import os, time; held = b'x' * 80_000_000; open({str(held)!r}, 'w').close()
while not os.path.exists({str(seen)!r}): time.sleep(0.01)"""
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
    tree_mb = measure.tree_mb

    def sample(pid):
        """The child lives until a whole sample has been taken while it held its memory."""
        was_held, found = held.exists(), tree_mb(pid)
        if was_held:
            seen.touch()
        return found

    monkeypatch.setattr(measure, "tree_mb", sample)
    assert peak_mb([sys.executable, "-c", parent]) > 80
