"""The format of docs/adding-a-format.md, installed outside the package, gets every view."""

import json
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.reference import DOCS
from tests.support.commands import COMMAND, answer, run

PAGE = (DOCS / "adding-a-format.md").read_text()
CODE, ENTRY_POINT = (re.search(rf"```{kind}\n(.*?)```", PAGE, re.DOTALL)[1] for kind in ("python", "toml"))


def say(path, chat, line):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(
            "CREATE TABLE IF NOT EXISTS chat_lines (id INTEGER PRIMARY KEY, chat, owner, said_at, line)"
        )
        row = chat, line if isinstance(line, str) else json.dumps(line)
        db.execute("INSERT INTO chat_lines VALUES (NULL, ?, 'ada', strftime('%Y-%m-%dT%H:%M:%fZ'), ?)", row)


@pytest.fixture
def db(tmp_path, monkeypatch):
    (tmp_path / "chat_lines.py").write_text(CODE)
    (installed := tmp_path / "chat_lines-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: chat-lines\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(
        ENTRY_POINT.replace("project.entry-points.", "").replace('"', "")
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    path = tmp_path / "lines.sqlite"
    say(path, "trip", {"from": "user", "words": "My suitcase is turquoise."})
    say(path, "trip", {"from": "assistant", "words": "Noted.", "tokens": [12, 3]})
    say(path, "broken", "{cut")
    return path


def test_it_is_short():
    assert len(CODE.splitlines()) < 100


def test_lists_transcript_search_usage_and_checks(db):
    assert [one["sessionId"] for one in answer("conversations", "--db", db)["conversations"]] == [
        "broken",
        "trip",
    ]
    assert "My suitcase is turquoise." in run("messages", "trip", "--db", db).stdout
    assert [hit["ref"] for hit in answer("search", "TURQUOISE", "--db", db)["results"]] == ["trip"]
    assert answer("usage", "--db", db)["totals"]["totalTokens"] == 15
    findings = json.loads(run("check", "--db", db, "--json").stdout)["findings"]
    assert [(one["ref"], one["rule"]) for one in findings] == [("broken", "invalid-row")]


def test_follow(db):
    arguments = [COMMAND, "messages", "trip", "--follow", "--json", "--db", db]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as follower:
        try:
            assert "Noted." in follower.stdout.readline() + follower.stdout.readline()
            say(db, "trip", {"from": "user", "words": "It has wheels."})
            assert "It has wheels." in follower.stdout.readline()
        finally:
            follower.terminate()


def test_export_and_recall(db, tmp_path):
    assert run("export", "--db", db, "-o", tmp_path / "all.json").returncode == 0
    assert (
        answer("steps", "trip", "--db", tmp_path / "all.json")["steps"]
        == answer("steps", "trip", "--db", db)["steps"]
    )
    index = "--index", tmp_path / "index.sqlite", "--db", db
    assert run("recall", "index", *index).returncode == 0
    found = answer("recall", "search", "suitcase", "--user", "ada", *index)["results"]
    assert "turquoise" in found[0]["text"]
