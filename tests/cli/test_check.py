"""`check` as scripts and CI use it."""

import json
import os
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from sample_data.conversation import Conversation, moment
from sample_data.messages import assistant, user
from sample_data.writing import write_memory
from studio_tui.core.checks import CheckQuery, StoreCheck
from studio_tui.core.project.agents import Agent, Setup
from studio_tui.core.views.check import read_check
from studio_tui.core.workspace import Workspace
from tests.core.checks.cases import HI, asks, gives
from tests.support.commands import COMMAND, answer, run
from tests.support.node import ANVIA, require_anvia, run_node
from tests.support.writer import live_writer

SHARED = Path(__file__).parents[3] / "shared"
BROKEN = [user("Go"), asks("a"), user("Well?")]


@pytest.fixture
def store(tmp_path):
    conversations = [
        Conversation("broken", BROKEN, ref="r-broken"),
        Conversation("warned", [user("a\0b"), assistant("So.")]),
        Conversation("fine", [user("Go"), asks("call_1")]),
    ]
    return write_memory(tmp_path / "memory.sqlite", conversations)


def test_an_error_names_its_row_and_exits_with_1(store):
    done = run("check", "--db", store, "--json")
    body = json.loads(done.stdout)
    assert (done.returncode, body["checked"], len(body["findings"])) == (1, 3, 2)
    error = next(one for one in body["findings"] if one["severity"] == "error")
    assert "400" in error.pop("message")
    assert "result" in error.pop("fix")
    assert len(error.pop("id")) == 16
    assert error == {
        "rule": "unanswered-call",
        "fault": "unanswered-call",
        "places": [{"position": 1, "part": 0, "callId": "a"}],
        "severity": "error",
        "source": "agent-memory-1",
        "ref": "r-broken",
        "sessionId": "broken",
        "position": 1,
    }


def test_one_conversation_with_only_warnings_exits_with_0(store):
    body = answer("check", "warned", "--db", store)
    assert (body["checked"], [one["rule"] for one in body["findings"]]) == (1, ["nul-character"])


def test_a_provider_is_named_in_any_case_and_an_unknown_one_is_refused(store):
    assert "unportable-call-id" in run("check", "fine", "--db", store, "--provider", "Mistral").stdout
    done = run("check", "--db", store, "--provider", "acme")
    assert done.returncode == 2
    assert "anthropic" in done.stderr


def test_a_source_that_cannot_be_read_is_named_and_the_rest_are_checked(store, tmp_path):
    done = run("check", "--db", tmp_path / "gone.sqlite", "--db", store, "--json")
    assert (done.returncode, json.loads(done.stdout)["checked"]) == (2, 3)
    assert "gone.sqlite" in done.stderr
    alone = run("check", "--db", tmp_path / "gone.sqlite")
    assert (alone.returncode, alone.stdout) == (2, "")
    assert "gone.sqlite" in alone.stderr


def test_stored_text_in_a_report_stays_text(tmp_path):
    hostile = Conversation("\x1b]0;x\x07[red]", [user("Go"), asks("\x1b[2J\ud83d"), user("?")])
    report = run("check", "--db", write_memory(tmp_path / "m.sqlite", [hostile])).stdout
    assert "\x1b" not in report
    assert "\\u001b[2J\\ud83d" in report
    assert "[red]" in report


def test_the_sample_data_has_exactly_its_planted_faults():
    findings = json.loads(run("check", "--demo", "--json").stdout)["findings"]
    assert [(one["sessionId"], one["rule"]) for one in findings] == [
        ("change-address", "unanswered-call"),
        ("change-address", "stuck-conversation"),
        ("grinder-return", "compaction-loss"),
        ("standing-order", "split-scope"),
    ]


async def test_a_custom_inspector_is_checked_too():
    listed = {
        "ref": "r",
        "sessionId": "s",
        "createdAt": "2026-12-01T09:00:00Z",
        "updatedAt": "2026-12-01T09:00:00Z",
    }
    inspector = SimpleNamespace(
        list_conversations=lambda limit, user_id: [listed | {"messageCount": 3}],
        get_conversation=lambda ref: (
            listed | {"messageCount": 3, "messages": [{"message": one} for one in BROKEN]}
        ),
    )
    async with Workspace(Setup([Agent("a", memory=SimpleNamespace(inspector=inspector))])) as workspace:
        findings = [finding async for some in StoreCheck(workspace).steps() for finding in some]
    assert [(one.rule, one.position) for one in findings] == [("unanswered-call", 1)]


def many(count):
    """Enough for worker processes. The two halves of a split scope land in different batches."""
    talk = [make(f"message {n}") for n in range(3) for make in (user, assistant)]
    return [
        Conversation("split", HI, ref="0", user_id="u"),
        *(Conversation(f"chat-{n}", talk if n % 500 else BROKEN, user_id="u") for n in range(count)),
        Conversation("split", HI, ref="z"),
    ]


async def test_a_conversation_cleared_after_the_listing_is_left_out_and_shifts_no_other(tmp_path):
    halves = [Conversation("split", HI, ref="a", user_id="u"), Conversation("split", HI, ref="b")]
    path = write_memory(tmp_path / "m.sqlite", [*halves, Conversation("gone", HI, ref="c")])
    async with Workspace(Setup(targets=[path])) as workspace:
        check = StoreCheck(workspace)
        steps = check.steps()
        await anext(steps)
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("DELETE FROM anvia_memory_sessions WHERE id = 'c'")
        findings = [(one.rule, one.ref) async for some in steps for one in some]
    assert (check.checked, check.total, findings) == (2, 3, [("split-scope", "b")])


def test_session_ids_with_the_same_hash_are_not_one_session(tmp_path):
    assert zlib.crc32(b"plumless") == zlib.crc32(b"buckeroo")
    pair = [Conversation("plumless", HI, user_id="u"), Conversation("buckeroo", HI)]
    assert answer("check", "--db", write_memory(tmp_path / "m.sqlite", pair))["findings"] == []


def test_a_whole_store_is_checked_while_a_writer_runs_flat_out(tmp_path):
    path = write_memory(tmp_path / "m.sqlite", many(2500))
    with live_writer(path, synchronous="OFF") as tally:
        done = run("check", "--db", path, "--json", timeout=120)
    assert (done.returncode, done.stderr, tally.failed) == (1, "", 0)
    assert tally.appended > 50
    body = json.loads(done.stdout)
    assert body["checked"] == 2503
    assert [one["rule"] for one in body["findings"]] == ["unanswered-call"] * 5 + ["split-scope"]


def test_a_row_too_large_to_load_is_oversized_and_not_invalid(tmp_path):
    path = write_memory(
        tmp_path / "m.sqlite", [Conversation("huge", [user("Go"), asks("a"), gives("a"), *HI])]
    )
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE anvia_memory_messages SET message_json = hex(zeroblob(34e6)) WHERE position = 2")
    findings = json.loads(run("check", "--db", path, "--json").stdout)["findings"]
    assert [(one["rule"], one["position"]) for one in findings] == [("oversized-media", 2)]


@pytest.mark.skipif(not (SHARED / "faults").is_dir(), reason="the reference faults are not here")
def test_every_reference_fault_is_found_and_no_healthy_conversation_is_flagged():
    scorer = [sys.executable, SHARED / "tools/score_checks.py", SHARED / "faults"]
    path = os.pathsep.join([str(Path(COMMAND).parent), os.environ["PATH"]])
    done = subprocess.run(scorer, capture_output=True, text=True, env=os.environ | {"PATH": path})
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(("seed", "faults"), [(1, 1), (2, 2), (3, 3)])
def test_every_verdict_is_that_of_what_anvia_really_sends(seed, faults):
    require_anvia()
    scorer = [sys.executable, SHARED / "tools/score_wire.py", f"--seed={seed}", f"--faults={faults}"]
    path = os.pathsep.join([str(Path(COMMAND).parent), os.environ["PATH"]])
    done = subprocess.run(scorer, capture_output=True, text=True, env=os.environ | {"PATH": path})
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_real_agent_whose_user_types_instead_of_approving_is_stuck_at_its_call(tmp_path):
    assert "400" in run_node(ANVIA / "example.mjs", tmp_path / "m.sqlite")
    done = run("check", "--db", tmp_path / "m.sqlite", "--json")
    error = json.loads(done.stdout)["findings"][0]
    assert (done.returncode, error["rule"], error["position"]) == (1, "unanswered-call", 1)
    transcript = run("messages", "cancel", "--db", tmp_path / "m.sqlite").stdout
    assert "400 toolu_1 has no tool_result" in transcript
    assert "invalid_request_error" not in transcript


def found(*options):
    done = run("check", "--json", *options)
    body = json.loads(done.stdout)
    return done.returncode, body["checked"], [f"{one['sessionId']} {one['rule']}" for one in body["findings"]]


def test_rule_and_ignore_choose_the_findings_and_so_the_exit_status(store):
    assert found("--db", store, "--rule", "nul-character") == (0, 3, ["warned nul-character"])
    assert found("--db", store, "--ignore", "unanswered-call") == (0, 3, ["warned nul-character"])
    both = "--rule", "nul-character,unanswered-call", "--ignore", "nul-character"
    assert found("--db", store, *both) == (1, 3, ["broken unanswered-call"])
    done = run("check", "--db", store, "--ignore", "unanswered-calls")
    assert (done.returncode, done.stdout) == (2, "")
    assert "Did you mean unanswered-call?" in done.stderr


def test_since_and_user_choose_the_conversations(write_each_database):
    target = write_each_database(
        [
            Conversation("old", BROKEN, user_id="ann", at=moment(days=-9)),
            Conversation("revived", BROKEN, user_id="bo", at=moment(days=-9), updated_at=moment()),
            Conversation("split", HI, user_id="ann", at=moment(days=-9)),
            Conversation("split", HI),
        ]
    )
    since = "--db", target, "--since", moment(days=-1).isoformat()
    assert found(*since) == (1, 2, ["revived unanswered-call", "split split-scope"])
    assert found("--db", target, "--user", "ann") == (1, 2, ["old unanswered-call"])
    assert found(*since, "--user", "ann") == found(*since, "old") == (0, 0, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_baseline_leaves_out_what_is_known(store, tmp_path, encoding):
    baseline = tmp_path / "known.json"
    baseline.write_text(run("check", "--db", store, "--json").stdout, encoding=encoding, newline="\r\n")
    assert found("--db", store, "--baseline", baseline) == (0, 3, [])
    assert "nothing new · 2 known" in run("check", "--db", store, "--baseline", baseline).stdout
    write_memory(store, [Conversation("new", BROKEN)])
    assert found("--db", store, "--baseline", baseline) == (1, 4, ["new unanswered-call"])


def test_a_warning_that_has_become_an_error_is_new_and_a_baseline_needs_no_ids(store, tmp_path):
    body, baseline = json.loads(run("check", "--db", store, "--json").stdout), tmp_path / "known.json"
    baseline.write_text(json.dumps({"findings": [one | {"severity": "warning"} for one in body["findings"]]}))
    assert found("--db", store, "--baseline", baseline) == (1, 3, ["broken unanswered-call"])
    for finding in body["findings"]:
        del finding["id"]
    baseline.write_text(json.dumps(body))
    assert found("--db", store, "--baseline", baseline) == (0, 3, [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "No such file"),
        ("", "empty"),
        ('{"findings": [', "not JSON"),
        ("[]", "no list"),
        ('{"findings": [1]}', "finding 1"),
    ],
)
def test_a_bad_baseline_is_refused_with_its_cause(store, tmp_path, text, cause):
    if text is not None:
        (tmp_path / "known.json").write_text(text)
    done = run("check", "--db", store, "--baseline", tmp_path / "known.json")
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


async def test_pages_of_findings_add_up_to_what_the_command_prints(store):
    async with Workspace(Setup(targets=[store])) as workspace:
        pages = [(await read_check(workspace, CheckQuery(), offset, 1)).body() for offset in (0, 1)]
        whole = (await read_check(workspace, CheckQuery())).body()
    assert whole == json.loads(run("check", "--db", store, "--json").stdout)
    assert pages[0]["findings"] + pages[1]["findings"] == whole["findings"]
    assert [page.get("nextOffset") for page in pages] == [1, None]
