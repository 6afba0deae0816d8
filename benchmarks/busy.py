"""An agent with no busy timeout writes to 1M messages while commands read them. It must lose no commit."""

import shutil
import subprocess
from collections.abc import Iterator
from tempfile import TemporaryDirectory

from benchmarks.harness import Bench, Result, command
from tests.support.writer import live_writer

JOBS = ("conversations", "search zeppelin", "usage", "check")
PAUSES = {"about 50 times a second": 0.02, "without a pause": 0}


def run(bench: Bench) -> Iterator[Result]:
    with TemporaryDirectory(dir=bench.cache) as folder:
        store = shutil.copy(bench.store("large"), folder)
        for pace, pause in PAUSES.items():
            with live_writer(store, pause) as tally:
                for job in JOBS:
                    subprocess.run(
                        command(*job.split(), "--db", store), check=True, stdout=subprocess.DEVNULL
                    )
            name = f"Commits lost of {tally.appended + tally.failed:,}, written {pace} beside four commands"
            yield Result(name, tally.failed, unit="", target=0)
