import json
import signal
import subprocess
import sys

import pytest

from tests.recall.talk import talk
from tests.support.commands import COMMAND, answer, run

FACT = "The code is amber."
LINE = json.dumps({"query": "code", "userId": "ana"})


@pytest.fixture
async def options(world):
    await world.indexed(talk("a", FACT), talk("b", "code \x1b[2J[/red]", user_id="7", tenant="acme"))
    return world.options


def test_index_list_show_search_and_activity(options):
    listed = answer("recall", "list", "--user", "ana", *options)
    (chunk,) = listed["chunks"]
    assert (listed["total"], chunk["sessionId"], chunk["createdAt"]) == (1, "a", "2026-12-01T09:00:00.000Z")
    assert answer("recall", "show", chunk["id"], *options) == chunk
    (hit,) = answer("recall", "search", "code", "--user", "ana", *options)["results"]
    assert [hit[key] for key in ("id", "ref", "text")] == [chunk["id"], chunk["ref"], FACT]
    activity = answer("recall", "activity", *options)
    assert [(one["query"], one["results"]) for one in activity["queries"]] == [("code", 1)]
    assert {"lastRecallAt", "lastIndexedAt", "quiet"} < set(activity)


async def test_forgetting_asks_first_and_says_what_it_leaves(world, options):
    chunk = await world.id_of(FACT)
    for typed in "", "n\n":
        refused = run("recall", "forget", chunk, *options, input=typed)
        assert (refused.returncode, "Not affected: the agent's database" in refused.stderr) == (2, True)
    assert await world.texts("code") == [FACT]
    assert (
        json.loads(run("recall", "forget", chunk, "--json", *options, input="y\n").stdout)["daysLeft"] == 45
    )
    assert "Days left" in run("recall", "list", "--forgotten", *options).stdout
    assert answer("recall", "restore", chunk, *options)["state"] == "active"


@pytest.mark.parametrize(
    "command",
    ["list", "search code --user 7 --tenant acme", "briefing --user 7 --tenant acme --conversation b"],
)
def test_people_see_stored_text_as_text(options, command):
    assert "code \\u001b[2J[/red]" in run("recall", *command.split(), *options).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["recall", "search", "code", "--user", " "], "blank"),
        (["recall", "search", "code"], "needs TEXT and --user"),
        (["recall", "search", "--batch", "--user", "ana"], "from each line"),
        (["recall", "show", "1-9999999"], "no such chunk"),
        (["mcp", "--user", ""], "blank"),
    ],
)
def test_wrong_usage(options, arguments, cause):
    done = run(*arguments, *options)
    assert (done.returncode, done.stdout, done.stderr.count("\n"), cause in done.stderr) == (2, "", 1, True)


@pytest.mark.parametrize("command", [["recall", "index"], ["mcp", "--user", "ana"]])
def test_a_missing_store_makes_no_index(world, command):
    done = run(*command, *world.options)
    assert (done.returncode, "memory.sqlite" in done.stderr, list(world.folder.iterdir())) == (2, True, [])


def test_the_default_index_is_in_the_data_folder(world):
    world.write(talk("a", FACT))
    home = {"HOME": str(world.folder), "XDG_DATA_HOME": str(world.folder / "share")}
    assert answer("recall", "index", "--db", world.store, env=home)["index"].endswith(
        "anvia-studio/recall.sqlite"
    )
    assert len(list(world.folder.rglob("recall.sqlite"))) == 1


def test_a_batch_as_people_save_it_keeps_answers_beside_their_questions(options):
    lines = [
        f"\ufeff{LINE}",
        "",
        "{oops",
        '{"query": "code", "userId": "7", "tenantId": "acme"}',
        '{"query": "code", "userId": " "}',
        '{"query": "code\u2028é", "userId": 7, "tenant": "acme", "note": 1}',
    ]
    done = run(
        "recall",
        "search",
        "--batch",
        *options,
        input="\r\n".join(lines),
        encoding="utf-8",
        env={"LC_ALL": "C"},
    )
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(len(one["results"]), one.get("error", "")[:6]) for one in answers] == [
        (1, ""), (0, "line 3"), (0, "line 4"), (0, "line 5"), (1, ""),
    ]  # fmt: skip
    assert (done.returncode, done.stderr.count("\n")) == (2, 3)
    assert answers[3]["error"] == "line 5: userId is blank"


@pytest.mark.parametrize("ending", ["closed pipe", "SIGTERM"])
def test_a_batch_answers_line_by_line_and_ends_quietly(options, ending):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([COMMAND, "recall", "search", "--batch", *options], text=True, **pipes) as process:
        print(LINE, file=process.stdin, flush=True)
        assert FACT in process.stdout.readline()
        if ending == "SIGTERM":
            process.terminate()
        else:
            process.stdout.close()
            print(LINE, file=process.stdin, flush=True)
        assert process.wait(20) == (-signal.SIGTERM if ending == "SIGTERM" else 128 + signal.SIGPIPE)
        assert process.stderr.read() == ""


def test_json_needs_no_screen_server_or_model(options):
    done = run(
        "recall", "search", "code", "--user", "ana", "--json", *options, env={"PYTHONPROFILEIMPORTTIME": "1"}
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "sqlite3" in imported
    assert not imported & {"textual", "rich", "mcp", "numpy"}


def test_without_the_extra_semantic_says_how_to_install_it(options):
    script = "import sys; sys.modules['onnxruntime'] = None; from studio_tui.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "recall", "index", "--semantic", *options],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "anvia-studio[semantic]" in done.stderr) == (2, True)
