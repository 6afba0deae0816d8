import sqlite3
from contextlib import closing
from pathlib import Path

import sample_data
from sample_data.__main__ import write_samples

COMMITTED = Path(sample_data.__file__).parent


def dump(path):
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
        return list(db.iterdump())


def test_the_script_reproduces_the_committed_rows(tmp_path):
    written = write_samples(tmp_path)

    assert {path.name for path in tmp_path.iterdir()} == {path.name for path in COMMITTED.glob("*.sqlite")}
    for path in written:
        assert dump(path) == dump(COMMITTED / path.name), "run `python -m sample_data`"
