import csv
import io
import json
import os
import resource
import signal
import subprocess
import time

import pytest
from markdown_it import MarkdownIt

from sample_data.conversation import Conversation, Failure, moment
from sample_data.messages import assistant, call, checkpoint, image, reasoning, result, tool, user
from sample_data.writing import write_memory
from tests.support.commands import COMMAND, run
from tests.support.screens import SMALL, running

HOSTILE = "```\n<!-- hidden --> <img src=x> ![a](b) [c](d) `\x1b[2J\u202e\ud83c\r# title\n````"


@pytest.fixture
def store(tmp_path):
    hello = [user("Hello"), assistant("Hi there", tokens=(10, 2)), assistant("No usage")]
    conversations = [
        Conversation("a", hello, user_id="u_1", metadata={"agentId": "support"}),
        Conversation(
            "b", [user("Other")], user_id="u_2", metadata={"agentId": "billing"}, at=moment(hours=1)
        ),
    ]
    return write_memory(tmp_path / "memory.sqlite", conversations)


def output(*arguments):
    done = run("export", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_ref_or_the_filters_choose_what_is_exported(store):
    def chosen(*options):
        found = json.loads(output("--db", store, "--format", "json", *options))["conversations"]
        return [one["conversation"]["sessionId"] for one in found]

    assert chosen() == ["b", "a"]
    assert chosen("a") == chosen("--user", "u_1") == chosen("--agent", "support") == ["a"]


def test_the_sources_that_are_left_out_are_named():
    done = run("export", "--demo", "--json")
    assert "studio-sessions" in done.stderr and "memory.sqlite" not in done.stdout
    assert len(json.loads(output("--demo", "--json", "--source", "studio-sessions"))["conversations"]) == 5


def test_each_json_line_stands_alone(store):
    lines = [json.loads(line) for line in output("a", "--db", store, "--format", "jsonl").splitlines()]
    assert [line["type"] for line in lines] == ["export", "conversation", "record", "record", "record"]
    assert (lines[2]["sessionId"], lines[2]["message"]) == ("a", user("Hello"))


def test_csv_is_the_ledger_and_never_estimates(store):
    rows = list(csv.DictReader(io.StringIO(output("--db", store, "--format", "csv"))))
    assert [(row["position"], row["model"], row["totalTokens"], row["preview"]) for row in rows] == [
        ("1", "gpt-5", "12", "Hi there"),
        ("2", "", "", "No usage"),
    ]


def test_csv_cells_stay_text(tmp_path):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t =1"]
    conversations = [
        Conversation(text, [assistant(text, tokens=(1, 1), model=f"{text}/{text}")], user_id=text)
        for text in formulas
    ]
    store = write_memory(tmp_path / "m.sqlite", [*conversations, Conversation("x", [assistant("a;=1 \x1b")])])
    output("--db", store, "-o", tmp_path / "ledger.csv")
    assert (tmp_path / "ledger.csv").read_bytes().startswith(b"\xef\xbb\xbfref,")
    with (tmp_path / "ledger.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert not any(cell.strip().startswith(("=", "+", "-", "@")) for cell in cells)
    assert cells.count("'=1+1") == 5 and "a;'=1 \\u001b" in cells


def test_in_markdown_stored_text_is_only_ever_shown_as_text(tmp_path):
    messages = [
        user(HOSTILE, image("QUJD", HOSTILE)),
        assistant(
            reasoning(HOSTILE), HOSTILE, call(HOSTILE, HOSTILE, HOSTILE), tokens=(1, 1), model=f"a/{HOSTILE}"
        ),
        tool(result(HOSTILE, HOSTILE, HOSTILE)),
        {"role": "<b>narrator</b>", "content": HOSTILE},
    ]
    name = HOSTILE.replace("\ud83c", "")
    failures, summary = [Failure({"message": HOSTILE}, [user(HOSTILE)])], checkpoint(HOSTILE, 0)
    hostile = Conversation(
        name, messages, user_id=name, metadata={"k": HOSTILE}, failures=failures, checkpoint=summary
    )
    text = output("--db", write_memory(tmp_path / "m.sqlite", [hostile]))
    blocks = MarkdownIt().parse(text)
    tokens = [*blocks, *(child for block in blocks for child in block.children or ())]
    assert not {"html_block", "html_inline", "image", "link_open"} & {token.type for token in tokens}
    assert not any("hidden" in token.content for token in tokens if token.type == "text")
    assert sum("<!-- hidden -->" in token.content for token in tokens if token.type == "fence") == 9
    assert "\x1b" not in text and "\\u001b[2J\\u202e\\ud83c" in text


def test_a_file_is_private_takes_its_format_from_its_name_and_is_replaced_only_when_asked(store, tmp_path):
    file = tmp_path / "out.json"
    output("a", "--db", store, "-o", file)
    first = file.read_text()
    assert file.stat().st_mode & 0o777 == 0o600 and json.loads(first)["version"] == 1
    done = run("export", "b", "--db", store, "-o", file)
    assert (done.returncode, file.read_text()) == (2, first) and "--force" in done.stderr
    file.chmod(0o644)
    output("b", "--db", store, "-o", file, "--force")
    assert "Other" in file.read_text() and file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "name", ["memory.sqlite", "soft", "hard", "memory.sqlite-journal", "other.db", "a.json"]
)
def test_no_database_is_replaced_even_when_asked(store, tmp_path, name):
    (tmp_path / "soft").symlink_to(store)
    (tmp_path / "hard").hardlink_to(store)
    write_memory(tmp_path / "other.db", [])
    output("--db", store, "-o", tmp_path / "a.json")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = run("export", "--db", store, "--db", tmp_path / "a.json", "-o", tmp_path / name, "--force")
    assert done.returncode == 2 and "this belongs to" in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("name", "cause"), [(".", "a folder"), ("no/x.md", "no such file"), ("pipe", "regular")]
)
def test_a_bad_destination_is_named(store, tmp_path, name, cause):
    os.mkfifo(tmp_path / "pipe")
    done = run("export", "--db", store, "-o", name, "--force", cwd=tmp_path)
    assert done.returncode == 2 and cause in done.stderr


def test_running_out_of_space_keeps_the_older_file_and_leaves_nothing(store, tmp_path):
    (file := tmp_path / "out.json").write_text("older")

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    done = run("export", "--db", store, "-o", file, "--force", preexec_fn=little_room)
    assert done.returncode == 2 and "Nothing was written" in done.stderr
    assert file.read_text() == "older" and set(tmp_path.iterdir()) == {store, file}


@pytest.fixture(scope="module")
def slow_store(tmp_path_factory):
    conversations = [Conversation(f"s{n}", [user("a@b.example " * 200)] * 10) for n in range(500)]
    return write_memory(tmp_path_factory.mktemp("slow") / "memory.sqlite", conversations)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_half_file(slow_store, tmp_path, number):
    command = [COMMAND, "export", "--db", slow_store, "--redact", "-o", tmp_path / "out.json"]
    with subprocess.Popen(command) as process:
        while not any(tmp_path.iterdir()) and process.poll() is None:
            time.sleep(0.002)
        process.send_signal(number)
    assert (process.returncode, list(tmp_path.iterdir())) == (128 + number, [])


async def test_x_exports_the_conversation_and_asks_before_it_replaces_a_file(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with running(store) as screen:
        await screen.press("x", "enter")
        assert "Exported 1 conversation with 1 message to b.md" in screen.text
        (tmp_path / "b.json").write_text("older")
        await screen.press("x", "tab", "ctrl+r", "enter")
        assert "b.json exists" in screen.text and (tmp_path / "b.json").read_text() == "older"
        await screen.press("enter")
    assert "Other" in (tmp_path / "b.md").read_text()
    assert json.loads((tmp_path / "b.json").read_text())["redacted"] is True


async def test_x_on_the_users_rail_exports_a_users_conversations_and_shows_an_error(
    store, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    async with running(store) as screen:
        await screen.press("h", "G", "x", "ctrl+u")
        await screen.type("memory.sqlite")
        await screen.press("enter", "enter")
        assert "being inspected" in screen.text
        await screen.type(".csv")
        await screen.press("enter")
    assert "Hi there" in (tmp_path / "memory.sqlite.csv").read_text()


async def test_esc_cancels_a_running_export_and_leaves_no_file(slow_store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with running(slow_store) as screen:
        await screen.press("h", "x", "ctrl+r")
        screen.app.simulate_key("enter")
        while not any(tmp_path.iterdir()):
            await screen.pilot.pause(0)
        await screen.press("escape")
        assert list(tmp_path.iterdir()) == []
        await screen.press("x")
        assert "Enter export" in screen.text and "[ ] mask" in screen.text


async def test_the_dialog_does_not_call_a_redacted_export_lossless():
    async with running() as screen:
        await screen.press("x", "tab")
        assert "Loses nothing" in screen.text
        await screen.press("ctrl+r")
        assert "Loses only what is masked" in screen.text


async def test_the_dialog_redacts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    said = [user("try swordfish, 4111 1111 1111 1111"), user("mysql -pswordfish")]
    store, file = write_memory(tmp_path / "m.sqlite", [Conversation("a", said)]), tmp_path / "a.md"
    async with running(store) as screen:
        await screen.press("x", "ctrl+r", "enter")
        assert "Exported" in screen.text
    assert "try [secret-1], [card-1]" in file.read_text()


def test_snapshot_of_the_dialog(picture):
    assert picture("x", "tab", "ctrl+r", size=SMALL)
