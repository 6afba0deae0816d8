import re
import sqlite3
from contextlib import closing

import pytest

from sample_data.conversation import Conversation
from sample_data.messages import answer as answered
from sample_data.messages import approval, tool, usage, user
from sample_data.studio_writing import StudioLayout, write_studio
from sample_data.writing import write_memory
from tests.support import commands
from tests.support.commands import answer
from tests.support.studio import called, log, observation, pipeline_run, run, said, session, trace

HOSTILE = "\x1b]0;title\x07[bold]\u202e"


@pytest.fixture
def store(tmp_path):
    return lambda sessions=(), rows=(), **more: write_studio(
        tmp_path / "studio.sqlite", sessions, rows, **more
    )


def printed(*arguments):
    done = commands.run(*arguments)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def ids(items):
    return [item["id"] for item in items]


def test_sessions_come_newest_first_with_a_true_total(store):
    db = store([session("a", 1), session("b", 3, "travel", user_id="u_1"), session("c", 2)])
    listed = answer("sessions", "--db", db, "--limit", 2)
    assert (ids(listed["sessions"]), listed["total"]) == (["b", "c"], 3)
    assert ids(answer("sessions", "--db", db, "--agent", "support")["sessions"]) == ["c", "a"]
    assert ids(answer("sessions", "--db", db, "--user", "u_1")["sessions"]) == ["b"]


def test_sessions_of_agents_with_memory_are_listed_too(store, tmp_path):
    store([session("a")])
    write_memory(tmp_path / "memory.sqlite", [Conversation("a", [user("Hi")])])
    config = 'studio.db = "studio.sqlite"\n[[agents]]\nid = "support"\nmemory = "memory.sqlite"\n'
    (tmp_path / "anvia-studio.toml").write_text(config)
    assert ids(answer("sessions", cwd=tmp_path)["sessions"]) == ["a"]


def test_several_stores_are_one_list_and_an_id_in_both_is_ambiguous(tmp_path):
    one = write_studio(tmp_path / "1.sqlite", [session("a", 1), session("same", 4)])
    two = write_studio(tmp_path / "2.sqlite", [session("b", 2), session("same", 0)])
    both = "--db", one, "--db", two
    assert ids(answer("sessions", *both)["sessions"]) == ["same", "b", "a", "same"]
    done = commands.run("session", "same", *both)
    assert done.returncode == 2 and "several sessions match" in done.stderr
    assert answer("session", "same", *both, "--source", "studio-sessions-2")["createdAt"].endswith(
        "00:00.000Z"
    )


@pytest.mark.parametrize("command", ["session", "logs", "trace", "pipeline"])
@pytest.mark.parametrize("name", ["nope", "", "%", "'; --"])
def test_an_unknown_id_is_an_error(store, command, name):
    done = commands.run(
        command, name, "--db", store([session("a")], [trace("t", "a"), pipeline_run("r", "p")])
    )
    assert (done.returncode, done.stdout) == (2, "") and "no such" in done.stderr


def test_a_database_without_studio_tables_says_where_they_are_kept(tmp_path):
    done = commands.run("traces", "--db", write_memory(tmp_path / "memory.sqlite", []))
    assert done.returncode == 2 and "memory.sqlite: no Studio session store" in done.stderr


def test_the_earliest_version_has_its_own_transcript_first_and_no_logs_or_pipelines(store):
    layout = StudioLayout("runner_", has_message_metadata=False, has_inline_messages=True)
    db = store([session("a")], [run("r", "a", [said("user", "later")])], layout=layout)
    with closing(sqlite3.connect(db)) as writer, writer:
        writer.execute(
            """UPDATE runner_sessions SET transcript_json = '[{"kind":"reasoning","text":"early"}]'"""
        )
    transcript = answer("session", "a", "--db", db)["transcript"]
    assert [(entry["entryId"], entry["text"]) for entry in transcript] == [(0, "early"), (1, "later")]
    assert "early" in printed("session", "a", "--db", db)
    assert answer("logs", "a", "--db", db) == {"logs": []}
    assert answer("pipelines", "--db", db)["pipelines"] == []
    status = answer("status", "--db", db)
    assert status["storage"] == {"sessions": "sqlite", "traces": "sqlite"}
    assert "pipelineRuns" not in status["counts"]


def test_pending_requests_show_their_real_outcome_and_the_prompt_once(store):
    asked = {"id": "ix_c1", "status": "pending"}
    question = {"id": "room", "question": "Which room?", "choices": [{"label": "Tatami", "value": "t"}]}
    messages = [tool(approval("c1", "refund", False, "Too much")), tool(answered("c2", "ask", room="t"))]
    rows = [
        run("r1", "a", [said("user", "Refund it"), called("refund", "c1", approval=asked)], 0, "suspended"),
        run("r2", "a", [said("user", "Refund it"), called("refund", "c1", result="Too much")], 5),
        run("r3", "a", [called("ask", "c2", question=asked | {"id": "ix_c2", "questions": [question]})], 9),
        run("r4", "a", [called("wipe", "c3", approval=asked | {"id": "ix_c3"})], 20, "suspended"),
    ]
    db = store([session("a", messages=messages)], rows)
    stored = answer("session", "a", "--db", db)["transcript"][1]["approval"]
    assert stored == asked | {"outcome": {"status": "rejected", "responseReason": "Too much"}}
    text = printed("session", "a", "--db", db)
    assert text.count("Refund it") == 1 and "resumes run 1" in text
    assert "✗ rejected · Too much" in text and "✓ answered · Tatami" in text
    assert text.count("waiting for a person") == 1


def test_the_log_tells_the_outcome_when_the_messages_are_in_the_agents_memory(store):
    entry = called("refund", "c1", approval={"id": "ix", "status": "pending"})
    responded = log("a", 0, "interaction.responded", metadata_json={"interactionId": "ix", "approved": True})
    db = store([session("a", messages=[])], [run("r1", "a", [entry], status="suspended"), responded])
    assert "✓ approved" in printed("session", "a", "--db", db)


def test_logs_are_not_capped_and_filter_by_level(store):
    levels = ["debug", "info", "warn", "error"]
    db = store([session("a")], [log("a", n, "x", levels[n % 4]) for n in reversed(range(1200))])
    assert [one["sequence"] for one in answer("logs", "a", "--db", db)["logs"]] == list(range(1200))
    assert {one["level"] for one in answer("logs", "a", "--db", db, "--level", "warn")["logs"]} == {
        "warn",
        "error",
    }


def test_traces_filter_by_agent_status_and_session_and_outlive_their_session(store):
    rows = [
        trace("t1", "alpha", second=1),
        trace("t2", "beta", second=3, status="error"),
        trace("t3", "deleted", second=2, metadata_json={"metadata": {"agentId": "travel"}}),
    ]
    db = store([session("alpha"), session("beta", agent="travel")], rows)

    def listed(*options):
        return ids(answer("traces", "--db", db, *options)["traces"])

    assert listed() == ["t2", "t3", "t1"]
    assert listed("--agent", "travel") == ["t2", "t3"]
    assert listed("--agent", "travel", "--status", "success") == ["t3"]
    assert (listed("--session", "al"), listed("--session", "deleted")) == (["t1"], ["t3"])
    assert answer("traces", "--db", db, "--agent", "travel", "--limit", 1)["total"] == 2


def test_usage_is_given_with_and_without_sub_agents(store):
    observations = [
        observation("turn", tokens=(100, 10)),
        observation("ask", "tool", 100),
        observation("child.run", "agent", 110, "ask"),
        observation("child.turn", start_ms=120, parent="child.run", tokens=(30, 3)),
        observation("child.failed", start_ms=220, parent="child.run", status="error"),
    ]
    db = store([session("a")], [trace("t", "a", observations, usage_json=usage(100, 10))])
    found = answer("trace", "t", "--db", db)
    whole = found["usageWithSubAgents"]
    assert (found["usage"]["totalTokens"], whole["totalTokens"], whole["withoutUsage"]) == (110, 143, 1)


def test_stages_are_rebuilt_from_the_logs(store):
    def stage(number, event, *path, **more):
        about = {"nodeId": path[-1], "nodePath": list(path), **more}
        return log("p", number, event, table="pipeline", at_ms=number, run_id="r", metadata_json=about)

    rows = [
        pipeline_run("r", "p", status="error"),
        stage(0, "branch.started", "a"),
        stage(1, "branch.started", "b"),
        stage(2, "step.started", "a", "x"),
        stage(3, "step.failed", "a", "x", durationMs=7),
        stage(4, "branch.completed", "b", durationMs=3),
        log("only-logged", 0, "pipeline.run_received", table="pipeline"),
    ]
    db = store(rows=rows)
    stages = answer("pipeline", "p", "--db", db)["runs"][0]["stages"]
    assert [(one["name"], one["status"], one.get("durationMs")) for one in stages] == [
        ("a", "unfinished", None),
        ("x", "error", 7),
        ("b", "success", 3),
    ]
    assert [(one["id"], one["runCount"]) for one in answer("pipelines", "--db", db)["pipelines"]] == [
        ("p", 1),
        ("only-logged", 0),
    ]


def test_a_bad_cell_marks_its_own_row_and_hides_nothing(store):
    rows = [
        run("r1", "a", "[{broken"),
        run("r2", "a", [7, said("user", HOSTILE + "\ud83c")], 5, error_json="{oops"),
        log("a", 0, HOSTILE, metadata_json="{", timestamp="yesterday"),
        trace("t1", "a", observations_json="nope", usage_json="{", started_at="soon"),
        trace("t2", "a", [None, observation(HOSTILE)], metadata_json="[" * 300 + "]" * 300),
        pipeline_run("r", "p", input_json="{", status=HOSTILE),
    ]
    db = store([session("a", metadata="{bad")], rows)
    opened = answer("session", "a", "--db", db)
    assert opened["rawMetadata"] == "{bad" and opened["transcript"][1]["text"] == HOSTILE + "\ud83c"
    assert (
        opened["runs"][0]["transcript"] == "[{broken"
        and "not JSON" in opened["runs"][0]["invalid"]["transcript"]
    )
    assert [set(one["invalid"]) for one in answer("traces", "--db", db)["traces"]] == [
        {"usage", "startedAt"},
        {"metadata"},
    ]
    for words in ("sessions", "session a", "logs a", "traces", "trace t1", "trace t2 --full", "pipeline p"):
        text = printed(*words.split(), "--db", db)
        assert "! " in text and "\x1b" not in text and "\u202e" not in text, words


def test_status_prints_counts_and_storage_apart():
    words = " ".join(commands.run("status", "--demo").stdout.split())
    assert re.search(r"Counts Conversations \d+ Messages \d+ Agents", words)
    assert "Agents 4 Sessions 5 Traces 8 Pipelines 2 Pipeline runs 4 Storage Sessions sqlite" in words


def test_status_counts_exactly_and_lists_what_is_unavailable(store, tmp_path):
    db = store([session(f"s{n}", agent=f"a{n % 2}") for n in range(130)], [pipeline_run("r", "p")])
    status = answer("status", "--db", db, "--db", tmp_path / "missing.sqlite")
    assert status["counts"] == {"agents": 2, "pipelines": 1, "sessions": 130, "traces": 0, "pipelineRuns": 1}
    assert set(status["capabilities"]) == {
        *("agents", "observability", "status", "sessions", "traces", "memory", "pipelines")
    }
    missing, sessions = status["sources"]
    assert not missing["available"] and "no such file" in missing["reason"]
    assert sessions["size"] == {"conversations": 130, "messages": 130, "bytes": db.stat().st_size}


def test_status_of_agent_memory_leaves_out_what_only_studio_knows(write_each_database):
    db = write_each_database([Conversation("a", [user("Hi")], metadata={"agentId": "billing"})])
    status = answer("status", "--db", db)
    assert (status["storage"], status["counts"]) == ({}, {"agents": 1, "pipelines": 0})
    assert set(status["capabilities"]) == {"agents", "observability", "status", "memory"}
    assert status["unsupportedCapabilities"] == ["sessions", "traces"]
    assert status["sources"][0]["size"]["messages"] == 1 and status["sources"][0]["generation"]


def test_status_takes_agents_and_capabilities_from_the_configuration():
    status = answer("status", "--demo")
    assert status["counts"]["agents"] == 4
    assert status["capabilities"]["tools"] == status["capabilities"]["knowledge"] == {"enabled": True}
    assert "not the health" in printed("status", "--demo")


def test_an_unreadable_studio_store_is_neither_supported_nor_unsupported(tmp_path):
    (tmp_path / "anvia-studio.toml").write_text('studio.db = "gone.sqlite"\n')
    status = answer("status", cwd=tmp_path)
    assert status["unsupportedCapabilities"] == [] and "sessions" not in status["capabilities"]
    assert "no such file" in status["studioError"]
