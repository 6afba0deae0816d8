import re
import sqlite3
from contextlib import closing

import pytest

from sample_data.conversation import Conversation, Row, moment
from sample_data.messages import user
from sample_data.studio_writing import write_studio
from sample_data.writing import write_memory
from studio_tui.core.project.agents import Agent, Setup
from tests.support import commands
from tests.support.screens import SMALL, WIDE, running
from tests.support.studio import log, observation, run, said, session, trace


@pytest.fixture
def store(tmp_path):
    rows = [
        run("r1", "a", [said("user", "First try")], 0, "error", error_json={"message": "503 overloaded"}),
        run("r2", "a", [said("user", "Second try"), said("assistant", "Done", traceId="t2")], 10),
        run("r3", "a", [said("user", "Never mind")], 20, "cancelled"),
        log("a", 0, "prompt.prepared", "debug"),
        log("a", 1, "run.failed", "error"),
        trace("t1", "a", [observation("turn", status="error", error="503")], 1, "error"),
        trace("t2", "a", [observation("lookup", "tool", input={"order": "[/x] 42"}, output="packed")], 11),
        trace("t3", "b", second=30),
    ]
    return write_studio(tmp_path / "studio.sqlite", [session("a", 5), session("b", 1, "travel")], rows)


async def test_sessions_narrow_by_agent_and_by_text(store):
    async with running(store) as screen:
        await screen.press("S", "h", "G")
        assert "Sessions 1" in screen.text and screen.cursor_line("#sessions").startswith("Title b")
        await screen.press("g", "enter", "slash")
        await screen.type("title A")
        await screen.press("enter")
        assert "Sessions 1 /title A" in screen.text and "Second try" in screen.text
        await screen.press("escape")
        assert "Sessions 2" in screen.text


async def test_a_session_shows_runs_faults_and_logs_by_level(store):
    async with running(store) as screen:
        await screen.press("S", "enter", "g", "e")
        assert screen.cursor_line("#session") == "✗ 503 overloaded"
        await screen.press("e", "2")
        assert "⊘ cancelled" in screen.cursor_line("#session")
        await screen.press("3")
        assert "prompt.prepared" in screen.text
        await screen.press("L")
        assert "Logs ≥ info" in screen.text and "run.failed" in screen.text
        assert "prompt.prepared" not in screen.text


async def test_a_cancelled_run_is_in_its_place_in_the_transcript_and_is_no_error(tmp_path):
    prompts = [Row(user(text), at=moment(seconds=at)) for text, at in (("Never mind", 0), ("Again", 10))]
    runs = [
        run("r1", "a", [], 0, "cancelled"),
        run("r2", "a", [], 10, "error", error_json={"message": "503"}),
    ]
    store = write_studio(tmp_path / "studio.sqlite", [session("a", messages=prompts)], runs)
    async with running(store) as screen:
        await screen.press("enter")
        drawn = screen.text
    for text in (drawn, commands.run("messages", "a", "--db", store).stdout):
        assert re.search("Never mind.*⊘ run cancelled.*Again.*✗ run failed", text, re.DOTALL)
    assert [one["runId"] for one in commands.answer("messages", "a", "--db", store)["errors"]] == ["r2"]


async def test_one_key_leads_between_conversation_session_and_trace(store):
    async with running(store) as screen:
        await screen.press("j", "o")
        assert screen.cursor_line("#sessions").startswith("Title b")
        await screen.press("k", "o")
        assert screen.cursor_line("#conversations").startswith("Title a")
        await screen.press("O")
        assert "Traces of one session 2" in screen.text
        await screen.press("j", "o")
        assert screen.cursor_line("#session").startswith("run 1")
        await screen.press("2", "j", "O")
        assert "Prompt t2" in screen.cursor_line("#traces")
        await screen.press("escape", "j", "O")
        assert "Run 3 left no trace" in screen.text
        await screen.press("t")
        assert "Traces 3" in screen.text
        await screen.press("g", "O")
        assert screen.cursor_line("#conversations").startswith("Title b")


async def test_a_session_leads_to_the_memory_of_its_agent(store, tmp_path):
    conversations = [Conversation("a", [user("Kept in memory")]), Conversation("z", [user("Elsewhere")])]
    agent = Agent("support", memory=str(write_memory(tmp_path / "memory.sqlite", conversations)))
    async with running(Setup(agents=[agent], studio_db=store)) as screen:
        await screen.press("S", "o")
        assert "Kept in memory" in screen.text_of("#conversation")
        await screen.press("S", "j", "o")
        assert "no source of memory has a conversation" in screen.text


@pytest.mark.parametrize(("key", "noun", "screen_key"), [("o", "session", "S"), ("O", "traces", "t")])
async def test_a_conversation_that_studio_never_saw_stays_on_show(key, noun, screen_key):
    async with running() as screen:
        await screen.press(key)
        assert screen.app.current_mode == "memory"
        assert f"Studio has no {noun} for gift-before-christmas." in screen.text
        await screen.press(screen_key)
        assert "Colombian" in screen.text


async def test_a_trace_without_a_prompt_is_named_by_its_reply_and_says_so():
    async with running() as screen:
        await screen.press("t", "j")
        assert "(reply) I ordered" in screen.cursor_line("#traces")


async def test_logs_say_their_day():
    async with running() as screen:
        await screen.press("S", "3")
        assert screen.text_of("#session").count("2026-12-18") == 1


async def test_traces_narrow_by_status_and_an_observation_unfolds(store):
    async with running(store) as screen:
        await screen.press("t", "j", "enter", "j", "j", "j", "enter")
        assert '"order":"[/x] 42"' in screen.text and "output packed" in screen.text
        await screen.press("h", "h", "j", "j")
        assert "Traces 1" in screen.text and "Prompt t1" in screen.cursor_line("#traces")
        await screen.press("e")
        assert screen.cursor_line("#trace") == "503"


async def test_traces_are_filtered_by_the_prompt_that_the_list_shows(store):
    async with running(store) as screen:
        await screen.press("t", "slash")
        await screen.type("pt t2")
        assert "Traces 1" in screen.text and "lookup" in screen.text


async def test_refresh_keeps_the_selection_and_tab_and_survives_a_deletion(store):
    async with running(store) as screen:
        await screen.press("S", "j", "4")
        write_studio(store, [session("new", 9)])
        await screen.press("r")
        assert "Sessions 3" in screen.text and "Title b" in screen.text_of("#session")
        with closing(sqlite3.connect(store)) as db, db:
            db.execute("DELETE FROM anvia_studio_sessions WHERE id = 'a'")
        await screen.press("k")
        assert "this session has been deleted" in screen.text
        await screen.press("r")
        assert "Sessions 2" in screen.text


async def test_follow_brings_a_new_run(store):
    async with running(store, follow=True) as screen:
        await screen.press("S")
        write_studio(store, rows=[run("r4", "a", [said("user", "Just now")], 40, "running")])
        await screen.until("Just now")
        assert screen.cursor_line("#session") == "Just now"


@pytest.mark.parametrize("key", "Stp")
async def test_without_a_studio_store_the_screen_says_what_to_do(tmp_path, key):
    async with running(write_memory(tmp_path / "memory.sqlite", [])) as screen:
        await screen.press(key, "j", "enter", "o", "O", "L", "e", "2", "h", "j")
        assert "Name Studio's SQLite file" in screen.text
        await screen.press("j")
        assert not any(key in screen.text.split("\n")[-1] for key in (" o ", " O ", " L ", " x "))


@pytest.mark.parametrize(
    ("key", "words"), [("S", "No sessions yet"), ("t", "No traces yet"), ("p", "No runs yet")]
)
async def test_an_empty_store_says_so(tmp_path, key, words):
    async with running(write_studio(tmp_path / "studio.sqlite")) as screen:
        await screen.press(key, "o", "O", "L", "e", "2")
        assert words in screen.text
        await screen.press("o")
        assert ("under the cursor" in screen.text) == (key != "p")


async def test_a_pipeline_run_shows_its_stages_and_its_logs_by_level():
    async with running() as screen:
        await screen.press("p")
        first = screen.text_of("#run")
        assert "━" in first and "input" in first and "debug" in first
        await screen.press("L")
        assert "debug" not in screen.text_of("#run")
        await screen.press("h", "j")
        assert screen.text_of("#run").split("\n")[:6] != first.split("\n")[:6]


async def test_status_is_a_snapshot_until_it_is_refreshed(store):
    async with running(store) as screen:
        await screen.press("s")
        write_studio(store, [session("new")])
        await screen.press("m", "s")
        assert "2 conversations" in screen.text
        await screen.press("r")
        assert "3 conversations" in screen.text
        await screen.press("G", "enter")
        assert '"runner"' in screen.text


@pytest.mark.parametrize(
    ("keys", "size"),
    [
        pytest.param("S", WIDE, id="sessions"),
        pytest.param("S j", SMALL, id="sessions-small"),
        pytest.param("S j j 2", WIDE, id="runs"),
        pytest.param("S 3", SMALL, id="logs-small"),
        pytest.param("S 4", SMALL, id="session-info-small"),
        pytest.param("s", WIDE, id="status"),
        pytest.param("t enter j j j enter", WIDE, id="traces"),
        pytest.param("t", SMALL, id="traces-small"),
        pytest.param("p", WIDE, id="pipelines"),
        pytest.param("s", SMALL, id="status-small"),
    ],
)
def test_snapshot_of_records(picture, keys, size):
    assert picture(*keys.split(), size=size)
