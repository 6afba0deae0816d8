"""Bad cells and bad files, through every command and screen."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import sample_data
from sample_data.conversation import Conversation
from sample_data.messages import assistant, user
from sample_data.writing import write_memory
from stores import jsontext
from tests.faults.damage import VALUES, commands, damaged
from tests.support.screens import running

STORES = ["memory.sqlite", "studio.sqlite"]
TOUR = "j l j l 2 3 4 5 6 1 h j j c j escape u 2 3 4 s f e enter j escape S j j l 2 3 t j l j p j l j R i"


def assert_all_work(cli, name, path):
    for command in commands(name):
        for form in [[]] if command[0] == "export" else [[], ["--json"]]:
            done = cli(*command, *form, "--db", path)
            assert done.status < 2 or ": no such " in done.err, (command, done.err)  # its id was damaged
            if form and done.status < 2:
                json.loads(done.out)


@pytest.mark.parametrize("name", STORES)
def test_no_cell_stops_a_command(cli, tmp_path, name):
    assert_all_work(cli, name, damaged(name, tmp_path, list(VALUES.values()), seed=0, share=0.3))


@pytest.mark.parametrize("name", STORES)
async def test_no_cell_stops_a_screen(tmp_path, name):
    async with running(damaged(name, tmp_path, list(VALUES.values()), seed=1)) as screen:
        await screen.press(*TOUR.split())  # raises on an internal error
        await screen.press("escape", "m")
        assert "Conversations" in screen.text


def test_a_message_over_the_limit_is_a_placeholder_everywhere(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(jsontext, "MAX_BYTES", 300_000)
    path = write_memory(tmp_path / "m.sqlite", [Conversation("big", [user("Hi"), assistant("zq" * 200_000)])])
    for command in (["messages", "big"], ["check"], ["export", "--format", "json"], ["context", "big"]):
        shown = cli(*command, "--db", path).out
        assert "zqzq" not in shown
        assert command[0] == "context" or "is over" in " ".join(shown.split())


@pytest.mark.parametrize("at_once", [500, 1], ids=["short", "counted in parts"])
@pytest.mark.parametrize("position", ["1.5", "2.5", "'last'", "x'01'"])
def test_a_message_without_a_position_is_not_hidden_silently(cli, tmp_path, monkeypatch, position, at_once):
    monkeypatch.setattr("stores.sql.reader._COUNTED_AT_ONCE", at_once)
    path = write_memory(tmp_path / "m.sqlite", [Conversation("c", [user("a"), assistant("b"), user("c")])])
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(f"UPDATE anvia_memory_messages SET position = {position} WHERE position = 1")
    body = json.loads(cli("messages", "c", "--json", "--db", path).out)
    assert [record["position"] for record in body["records"]] == [0, 2]
    assert "1 of its messages cannot be shown" in body["conversation"]["error"]
    findings = json.loads(cli("check", "--json", "--db", path).out)["findings"]
    assert [finding["rule"] for finding in findings] == ["invalid-row"]


@pytest.mark.parametrize("name", STORES)
@pytest.mark.parametrize("kept", [50, 0.5, -100])
def test_a_file_that_is_cut_short_is_refused_by_every_command(cli, tmp_path, name, kept):
    path = Path(shutil.copy(Path(sample_data.__file__).with_name(name), tmp_path))
    whole = path.read_bytes()
    path.write_bytes(whole[: int(len(whole) * kept) if kept == 0.5 else kept])
    for command in commands(name):
        if command[0] != "recall" or command[1] == "index":
            done = cli(*command, "--db", path)
            assert "cut short" in " ".join((done.err + done.out).split()), command
            assert done.status == 2 or command[0] in ("sources", "status"), command
