"""Commands on 1M messages while an agent writes to the same file, which is read without a lock."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from tempfile import TemporaryDirectory

from benchmarks.harness import Bench, Result, command, process_ms
from tests.support.writer import live_writer

JOBS = ("conversations", "search zeppelin", "usage", "check")
PAUSES = {"at about 50 commits a second": 0.02, "without a pause": 0}


def run(bench: Bench) -> Iterator[Result]:
    with TemporaryDirectory(dir=bench.cache) as folder:
        store = shutil.copy(bench.store("large"), folder)
        commands = {job: command(*job.split(), "--json", "--db", store) for job in JOBS}
        idle = dict(zip(JOBS, process_ms(*commands.values(), repeat=1), strict=True))
        for pace, pause in PAUSES.items():
            commits = lost = seconds = 0.0
            for job, arguments in commands.items():
                with live_writer(store, pause) as tally:
                    start = time.perf_counter()
                    subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)
                    taken = time.perf_counter() - start
                commits, lost, seconds = commits + tally.appended, lost + tally.failed, seconds + taken
                yield Result(f"`{job}`, {pace}", taken * 1000, baseline=idle[job], baseline_name="no writer")
            yield Result(
                f"Lost of the writer's {commits / seconds:,.0f} commits a second", lost, unit="", target=0
            )
