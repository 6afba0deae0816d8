"""The memory commands, and what every command shares."""

import json
import os
import pickle
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from typer.main import get_command

from sample_data.conversation import Conversation, Failure, Row
from sample_data.messages import assistant, user
from sample_data.writing import write_memory
from stores.errors import Remedy, StoreError
from studio_tui.cli.app import MODULES, build
from studio_tui.cli.app import run as run_here
from studio_tui.render.hints import IN_COMMANDS, ON_SCREEN
from tests.support.commands import COMMAND, answer, run
from tests.support.writer import append, connect

HOSTILE = "\x1b[2J\x9b31m \u202e [/bold] [red]x \ud83d \0"


@pytest.fixture
def db(tmp_path):
    path = tmp_path / "memory.sqlite"
    damaged = [user("Hi"), '{"role": "user", "cont', Row(assistant("Hello", tokens=(5, 2)), at="yesterday")]
    hostile = Conversation(
        "\x1b]0;title\x07[/x]",
        [user(HOSTILE), assistant(HOSTILE, tokens=(1, 1), model=f"p/{HOSTILE}")],
        user_id="\x1b[31m",
        ref="hostile",
        failures=[Failure({"message": HOSTILE}, [user(HOSTILE)])],
    )
    write_memory(path, [Conversation("damaged", damaged, metadata="{oops"), hostile])
    return path


def test_lists_have_true_totals_and_filters():
    assert len((page := answer("conversations", "--demo", "--limit", 3))["conversations"]) == 3
    assert page["total"] == len(answer("conversations", "--demo", "--limit", 0)["conversations"]) == 16
    assert answer("conversations", "--demo", "--user", " u_maya ")["total"] == 2
    assert answer("conversations", "--demo", "--user", "default")["conversations"][0]["anonymous"]
    assert answer("users", "--demo", "--source", "studio-sessions")["source"]["kind"] == "studio"
    assert "3 of 16. --limit 0 lists them all." in run("conversations", "--demo", "--limit", 3).stdout


def test_the_ledger_says_what_it_does_not_know():
    totals = answer("ledger", "imported-ticket-1187", "--demo")["totals"]
    assert (totals["responses"], totals["withoutUsage"], totals["totalTokens"]) == (1, 1, 0)
    assert "Usage unavailable" in run("ledger", "imported-ticket-1187", "--demo").stdout
    assert answer("ledger", "sour-espresso", "--demo")["totals"]["incomplete"]


def test_one_bad_row_never_hides_the_rest(db):
    body = answer("messages", "damaged", "--db", db)
    good, broken, badly_timed = body["records"]
    assert (good["message"], broken["raw"]) == (user("Hi"), '{"role": "user", "cont')
    assert "message" not in broken
    assert (badly_timed["createdAt"], badly_timed["error"]) == ("yesterday", "createdAt is not a time")
    assert body["conversation"]["rawMetadata"] == "{oops"
    assert [entry["text"] for entry in body["transcript"]] == ["Hi", "Hello"]
    assert "not JSON" in run("messages", "damaged", "--db", db).stdout


def test_a_message_over_the_limit_is_a_placeholder(db):
    with closing(sqlite3.connect(db)) as connection, connection:
        huge = "json_object('role', 'user', 'content', printf('%.*c', 65 << 20, 'x'))"
        connection.execute(f"UPDATE anvia_memory_messages SET message_json = {huge} WHERE rowid = 2")
    records = answer("messages", "damaged", "--db", db)["records"]
    assert (records[1]["position"], records[1]["error"][:28]) == (1, "not loaded: 68,157,468 bytes")
    assert records[2]["message"]


@pytest.mark.parametrize(
    "words", ["users", "conversations", "messages hostile", "steps hostile", "ledger hostile"]
)
def test_stored_text_never_acts_on_the_terminal(db, words):
    done = run(*words.split(), "--db", db, env={"LC_ALL": "C", "PYTHONUTF8": "0"})
    assert (done.returncode, done.stderr) == (0, "")
    assert r"\u001b" in done.stdout
    assert not set(done.stdout) & set("\x1b\x9b\u202e\0\x07")


def test_json_keeps_stored_text_exactly(db):
    assert answer("messages", "hostile", "--db", db)["messages"][0]["content"] == HOSTILE


def application_tables(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE orders (id)")


@pytest.mark.parametrize(
    ("prepare", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.mkdir(), "this is a folder"),
        (os.mkfifo, "not a regular file"),
        (lambda path: path.touch(), "the file is empty"),
        (lambda path: path.write_text("name,age\n" * 50), "not a SQLite database"),
        (lambda path: path.write_bytes(b"SQLite format 3\0" + b"\xff" * 5000), "damaged"),
        (application_tables, "no memory tables"),
    ],
)
@pytest.mark.parametrize("command", ["conversations", "tui"])
def test_bad_input_names_the_target_and_the_cause(tmp_path, prepare, cause, command):
    prepare(tmp_path / "my #1.db")
    before = list(tmp_path.iterdir())
    done = run(command, "--db", "./my #1.db", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("anvia-studio: ./my #1.db: ")
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert list(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("messages welcome --demo", "several conversations match"),
        ("messages nobody --demo", "nobody: no such conversation"),
        ("users --demo --source x", "There are: agent-memory-1 (anvia_memory_sessions), agent-memory-2"),
        ("users --demo --limit -1", "--limit"),
        ("users --demo --db x", "cannot be combined"),
        ("users --config nowhere.toml", "nowhere.toml: no such file"),
        ("--demo", "there is no terminal"),
    ],
)
def test_wrong_usage_exits_2(words, message):
    done = run(*words.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_url_typed_in_the_wrong_place_does_not_show_its_password():
    for words in (["users", "--demo"], ["messages", "--demo"], ["users", "--config"], []):
        done = run(*words, "postgres://u:hunter2@localhost/db")
        assert done.returncode == 2
        assert "hunter2" not in done.stderr


def test_sources_lists_what_is_unavailable_and_exits_0(db):
    sources = answer("sources", "--db", "gone.sqlite", "--db", db)["sources"]
    assert [(one["ref"], one["available"]) for one in sources] == [
        ("agent-memory-1", False),
        ("agent-memory-2", True),
    ]


def test_the_target_can_come_from_the_environment(tmp_path):
    path = tmp_path / "with space é.sqlite"
    write_memory(path, [Conversation("one")])
    home = {"HOME": str(tmp_path), "ANVIA_STUDIO_DB": f"~/{path.name}"}
    assert answer("conversations", env=home)["total"] == 1
    assert answer("conversations", "--demo", env=home)["total"] == 16


def test_a_closed_pipe_ends_quietly_and_a_full_disk_is_an_error():
    read, write = os.pipe()
    os.close(read)
    done = subprocess.run([COMMAND, "conversations", "--demo"], stdout=write, stderr=subprocess.PIPE)
    os.close(write)
    assert (done.returncode, done.stderr) == (128 + signal.SIGPIPE, b"")
    if sys.platform == "linux":
        done = subprocess.run(
            f"'{COMMAND}' users --demo >/dev/full", shell=True, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (2, "anvia-studio: output: No space left on device\n")


def test_version_help_and_completion():
    assert run("--version").stdout.startswith("anvia-studio 0.")
    listed = run("--help").stdout
    assert all(f"\n  {command} " in listed for commands in MODULES.values() for command in commands)
    asking = {"_ANVIA_STUDIO_COMPLETE": "complete_bash", "COMP_WORDS": "anvia-studio conv", "COMP_CWORD": "1"}
    assert run(env=asking).stdout.split() == ["conversations"]


@pytest.mark.parametrize(
    "words", ["--help", "conversations --demo --json", "messages teiki-bin --demo --json"]
)
def test_scripts_never_import_textual(words):
    done = run(*words.split(), env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "typer" in done.stderr
    assert "textual" not in done.stderr


def single_options(group, words=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from single_options(command, (name,))
        for one in command.params:
            if one.param_type_name == "option" and not (one.multiple or one.is_flag):
                yield [*words, name], one.opts


def test_no_option_of_any_command_drops_one_of_two_values(capsys):
    options = list(single_options(get_command(build())))
    assert len(options) > 100
    for words, spellings in options:
        with pytest.raises(SystemExit) as ending:
            run_here([*words, spellings[-1], "1", f"{spellings[0]}=2"])
        assert ending.value.code == 2
        assert f"{spellings[0]} takes one value, and was given 2" in capsys.readouterr().err


def test_a_flag_may_be_repeated_and_a_value_may_look_like_an_option():
    assert answer("conversations", "--demo", "--demo", "--user", "--user")["total"] == 0


def test_each_interface_words_a_hint_for_itself():
    assert set(IN_COMMANDS) == set(Remedy)
    for remedy in Remedy:
        error = StoreError("it", "is gone", remedy, ["a detail"])
        assert not re.search("--|`", error.worded(ON_SCREEN) + str(error))
        assert not re.search("(?i)press|refresh", error.worded(IN_COMMANDS) + str(error))
        assert str(pickle.loads(pickle.dumps(error))) == f"it: is gone. {remedy}\n  a detail"
    assert "`conversations` lists the refs." in run("messages", "nobody", "--demo").stderr


def test_follow_prints_each_record_once_as_it_is_saved(tmp_path):
    path = tmp_path / "memory.sqlite"
    write_memory(path, [Conversation("chat", [user("old")], ref="chat", failures=[Failure('"boom"')])])
    command = [COMMAND, "messages", "chat", "--db", path, "--follow", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as following:
        lines = [following.stdout.readline() for _ in range(2)]
        with closing(connect(path)) as db:
            append(db, "chat")
            lines += [following.stdout.readline() for _ in range(2)]
            db.execute("DELETE FROM anvia_memory_sessions")
        rest, complaint = following.communicate(timeout=20)
    assert [json.loads(line).get("position", "failure") for line in lines] == [0, "failure", 1, 2]
    assert (rest, following.returncode) == ("", 2)
    assert "has been cleared" in complaint


@pytest.mark.parametrize(("words", "key"), [(["usage"], "totals"), (["search", "a"], "results")])
def test_a_model_can_be_named_in_any_case(words, key):
    lower, upper = (answer(*words, "--demo", "--model", name)[key] for name in ("gpt-5", "GPT-5"))
    assert lower == upper != answer(*words, "--demo", "--model", "other")[key]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--demo users", "users: a command comes before its options"),
        ("users --demo --limit 1e3", "'--limit': it must be a whole number"),
        ("users --demo --limit -1", "it must be 0 or more"),
        ("usage --demo --by x", "by 'x': this is no grouping. Give one of model, user"),
        ("search --demo", "Missing argument 'TEXT'"),
    ],
)
def test_a_slip_on_the_command_line_is_named(words, said):
    done = run(*words.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr


@pytest.mark.parametrize("words", ["conversations", "recall list", "recall activity"])
def test_a_huge_limit_is_everything(tmp_path, words):
    env = {"ANVIA_STUDIO_INDEX": str(tmp_path / "index.sqlite")}
    run("recall", "index", "--demo", env=env)
    huge, none = (run(*words.split(), "--demo", "--json", "--limit", n, env=env) for n in ("9" * 30, "0"))
    assert (huge.returncode, huge.stdout) == (0, none.stdout)


def test_ctrl_c_while_it_starts_ends_it_quietly(tmp_path):
    (tmp_path / "typer.py").write_text("import signal; signal.raise_signal(signal.SIGINT)")
    done = run("sources", "--demo", env={"PYTHONPATH": str(tmp_path)})
    assert (done.returncode, done.stdout, done.stderr) == (130, "", "")


@pytest.mark.parametrize("option", ["--user", "--agent"])
def test_a_blank_filter_is_none(option):
    assert answer("conversations", "--demo", option, " ") == answer("conversations", "--demo")
