"""The commands that list, whole process."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.harness import Bench, Result, command, process_ms
from sample_data.writing import SQLITE_ADAPTER

STUDIOS_QUERY = """
    SELECT s.id, s.session_id, s.user_id, s.metadata_json, s.created_at, s.updated_at, count(m.id)
    FROM anvia_memory_sessions AS s LEFT JOIN anvia_memory_messages AS m ON m.memory_session_id = s.id
    GROUP BY s.id ORDER BY s.updated_at DESC, s.id DESC LIMIT 100
"""


def run(bench: Bench) -> Iterator[Result]:
    large = bench.store("large")
    listing = command("conversations", "--json", "--db", large)
    ours, baseline = process_ms(listing, partial(_ask_as_studio, large), repeat=9)
    job = "`conversations`, 1M messages"
    yield Result(job, ours, baseline=baseline, baseline_name="Studio's list query", target=0.4)

    stores = (bench.cached(f"sets-{sets}.sqlite", partial(_write_sets, sets)) for sets in (200, 1))
    ours, baseline = process_ms(*(command("sources", "--json", "--db", store) for store in stores))
    yield Result("`sources`, 200 sets of tables", ours, baseline=baseline, baseline_name="one set", target=2)


def _ask_as_studio(store: Path) -> None:
    with closing(sqlite3.connect(f"{store.resolve().as_uri()}?immutable=1", uri=True)) as db:
        db.execute(STUDIOS_QUERY).fetchall()


def _write_sets(count: int, path: Path) -> None:
    schema = ";".join(SQLITE_ADAPTER.schema())
    sets = ";".join(schema.replace("anvia_", f"tenant{number}_") for number in range(count))
    with closing(sqlite3.connect(path)) as db:
        db.executescript(f"BEGIN; {sets}; COMMIT")
