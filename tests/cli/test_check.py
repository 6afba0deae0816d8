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

from sample_data.conversation import Conversation
from sample_data.messages import assistant, user
from sample_data.writing import write_memory
from studio_tui.core.checks import StoreCheck
from studio_tui.core.project.agents import Agent, Setup
from studio_tui.core.workspace import Workspace
from tests.core.checks.cases import HI, asks, gives
from tests.support.commands import COMMAND, answer, run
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
