"""`repair` as people and scripts use it, and the recipe of the manual."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sample_data
from sample_data.conversation import Conversation
from sample_data.messages import assistant, file, user
from sample_data.studio_writing import write_studio
from sample_data.writing import write_memory
from tests.core.checks.cases import HI, asks
from tests.reference import DOCS
from tests.support.commands import COMMAND, answer, run
from tests.support.node import ANVIA, require_anvia
from tests.support.postgres import require
from tests.support.repairs import shell

STUCK = Conversation("stuck", [user("Go"), asks("a"), *HI])


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_memory(tmp_path / "memory.sqlite", [STUCK, Conversation("fine", HI)])


def test_the_plan_as_json_and_private_scripts_while_the_store_stays_as_it_is(path):
    before = path.read_bytes()
    body = answer("repair", "--db", path, "-o", "fix.sql", "--undo", "undo.sql")
    (repair,) = body["repairs"]
    assert list(repair) == ["ref", "sessionId", "findings", "edits", "verified"]
    assert (repair["ref"], repair["sessionId"], repair["verified"]) == (STUCK.ref, "stuck", True)
    assert [(one["action"], one["position"]) for one in repair["edits"]] == [("add", 1)]
    assert ([one["rule"] for one in repair["findings"]], body["unrepairable"]) == (["unanswered-call"], [])
    assert {Path(name).stat().st_mode & 0o777 for name in ("fix.sql", "undo.sql")} == {0o600}
    assert path.read_bytes() == before
    assert "Pause the agent" in Path("fix.sql").read_text()


def test_people_get_a_diff_and_the_next_step(path):
    printed = run("repair", "stuck", "--db", path).stdout
    assert "+ #2 tool" in printed and "#2 → #3 user  Hi" in printed and "-o FILE writes" in printed
    assert f"  sqlite3 {path} < {path.parent}/a.sql\n" in run("repair", "--db", path, "-o", "a.sql").stdout


def test_a_healthy_conversation_gets_a_script_that_does_nothing(path):
    done = run("repair", "fine", "--db", path, "-o", "fix.sql")
    assert (done.returncode, "nothing to repair" in done.stdout) == (0, True)
    assert shell(path, Path("fix.sql")) == "There is nothing to change.\n"


def test_an_error_that_would_remain_exits_with_1(path):
    write_memory(path, [Conversation("torn", [*HI, "{"])])
    done = run("repair", "--db", path, "--json")
    body = json.loads(done.stdout)
    assert (done.returncode, len(body["repairs"])) == (1, 1)
    assert [one["sessionId"] for one in body["unrepairable"]] == ["torn"]
    assert "Not repaired: What row #2 holds is not known" in run("repair", "--db", path).stdout


@pytest.mark.parametrize("kind", ["studio", "export"])
def test_a_source_that_cannot_be_written_back_says_why(path, kind):
    if kind == "studio":
        write_studio(Path(kind), [STUCK])
    else:
        run("export", "--db", path, "--format", "json", "-o", kind)
    done = run("repair", "--db", kind, "-o", "fix.sql", "--json")
    (left,) = json.loads(done.stdout)["unrepairable"]
    assert ("Playground" if kind == "studio" else "No script can be written") in left["reason"]
    assert done.returncode == 1 and "No file was written" in done.stderr and not Path("fix.sql").exists()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["-o", "a.sql", "--undo", "./a.sql"], "cannot share a file"),
        (["-o", "a.sql", "--undo", "taken.sql"], "this file exists"),
        (["-o", "a.sql", "--undo", "no/such.sql"], "no such file"),
        (["-o", "memory.sqlite", "--force"], "being inspected"),
        (["-o", "-"], "only written to a file"),
        (["-o", ""], "no file name"),
        (["--rule", "orphan"], "no such rule"),
        (["nobody"], "no such conversation"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(path, options, said):
    Path("taken.sql").write_text("mine")
    done = run("repair", "--db", path, *options)
    assert (done.returncode, said in done.stderr) == (2, True), done.stderr
    assert sorted(one.name for one in Path().iterdir()) == ["memory.sqlite", "taken.sql"]
    assert Path("taken.sql").read_text() == "mine"


def test_the_recipe_of_the_manual(tmp_path):
    require(shutil.which("sqlite3"), "sqlite3 is not installed")
    shutil.copytree(Path(sample_data.__file__).parent, tmp_path / "sample_data")
    recipe = re.search(r"```sh\n(cp sample_data.*?)```", (DOCS / "repair.md").read_text(), re.DOTALL)[1]
    environment = os.environ | {"PATH": f"{Path(COMMAND).parent}:{os.environ['PATH']}"}
    for line in recipe.splitlines():
        done = subprocess.run(line, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == int("# exits 1" in line), f"{line}\n{done.stderr}"


def test_what_anvia_would_send_after_a_repair_is_accepted():
    require_anvia()
    scorer = [sys.executable, ANVIA.parent / "tools/score_wire.py", "--repair", "--faults=2", "--count=72"]
    environment = os.environ | {"PATH": f"{Path(COMMAND).parent}:{os.environ['PATH']}"}
    done = subprocess.run(scorer, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "288 of 288 repairs are right\n"), done.stderr


def test_recall_notices_a_repair_far_from_the_end(path):
    talk = [one for n in range(300) for one in (user(f"Question {n} on parcels"), assistant(f"Answer {n}"))]
    write_memory(
        path, [Conversation("long", [user("See", file("emVwcGVsaW4=", "text/csv")), *talk], user_id="u")]
    )
    search = "recall", "search", "zeppelin", "--user", "u", "--db", path, "--index", "index.sqlite"
    assert run("recall", "index", "--db", path, "--index", "index.sqlite").returncode == 0
    assert "Attached file" not in run(*search).stdout
    run("repair", "long", "--db", path, "--provider", "anthropic", "-o", "fix.sql")
    assert "Repaired" in shell(path, Path("fix.sql"))
    assert run("recall", "index", "--db", path, "--index", "index.sqlite").returncode == 0
    assert "Attached file" in run(*search).stdout
