"""The Checks screen and the Context tab, by keys."""

import asyncio
import re

import pytest

from sample_data.conversation import Conversation, Failure, moment
from sample_data.messages import approval, assistant, call, checkpoint, result, tool, user
from sample_data.writing import write_memory
from studio_tui.core.checks import store
from tests.core.checks.cases import HI, asks, gives
from tests.support.screens import SMALL, WIDE, running

FORGOTTEN = "c", "j", "j", "enter", "5"


async def find(screen, text):
    await screen.press("slash")
    await screen.type(text)
    await screen.press("enter")


@pytest.fixture
def faulty(tmp_path):
    """Newest first, a warning and then an error, over and over."""
    talks = [
        Conversation(f"chat-{n}", [user("a\0b" if n % 2 == 0 else ""), HI[1]], at=moment(hours=-n))
        for n in range(6)
    ]
    return write_memory(tmp_path / "m.sqlite", talks)


@pytest.fixture
def gate(monkeypatch):
    """Holds a check back: each release lets two more conversations be read."""
    permits, check_batch = asyncio.Semaphore(1), store._check_batch

    async def held(*arguments):
        await permits.acquire()
        return await check_batch(*arguments)

    monkeypatch.setattr(store, "BATCH", 2)
    monkeypatch.setattr(store, "_check_batch", held)
    return permits


async def test_enter_opens_the_row_that_gets_the_400s_and_esc_comes_back():
    async with running() as screen:
        await screen.press("c")
        assert "23 conversations checked · 2 errors · 2 warnings" in screen.text
        assert "Fix: Add a tool message" in screen.text_of("#finding")
        await screen.press("enter")
        assert screen.cursor_line("#conversation").startswith("assistant · #3")
        await screen.press("escape", "e")
        assert "stuck-conversation" in screen.cursor_line("#findings")


async def test_findings_stream_in_errors_first_and_the_cursor_stays_on_its_own(faulty, gate):
    async with running(faulty) as screen:
        await screen.pilot.press("c")
        await screen.sees("2 of 6 conversations")
        await screen.pilot.press("j")
        gate.release()
        gate.release()
        await screen.settle()
        assert "chat-0" in screen.cursor_line("#findings")
        rows = screen.text_of("#findings").split("\n")[2:]
        assert [row[1:].split()[2] for row in rows] == [f"chat-{n}" for n in (1, 3, 5, 0, 2, 4)]


async def test_esc_cancels_and_keeps_what_was_found(faulty, gate):
    async with running(faulty) as screen:
        await screen.pilot.press("c")
        await screen.sees("2 of 6 conversations")
        await screen.press("escape")
        assert "Cancelled after 2 of 6 conversations · 1 error · 1 warning" in screen.text
        for _ in range(3):
            gate.release()
        await screen.press("r")
        assert "6 conversations checked" in screen.text


async def test_refresh_finds_what_is_new_and_keeps_the_place(faulty):
    async with running(faulty) as screen:
        await screen.press("c", "G")
        write_memory(faulty, [Conversation("newest", [gives("a")], at=moment(hours=1))])
        await screen.press("r")
        assert "orphan-result" in screen.text
        assert "chat-4" in screen.cursor_line("#findings")


async def test_the_filter_narrows_the_list_and_esc_clears_it():
    async with running() as screen:
        await screen.press("c")
        await find(screen, "SPLIT")
        assert "standing-order" in screen.cursor_line("#findings")
        assert "change-address" not in screen.text
        assert "1 of 4 findings shown" in screen.text
        await screen.press("escape")
        assert "change-address" in screen.text


async def test_x_offers_to_export_the_conversation_of_the_finding():
    async with running() as screen:
        await screen.press("c", "G", "x")
        assert "standing-order.md" in screen.text


async def test_a_healthy_store_says_so_and_p_tries_each_provider(tmp_path):
    target = write_memory(tmp_path / "m.sqlite", [Conversation("fine", [user("Go"), asks("x" * 65)])])
    async with running(target) as screen:
        await screen.press("c")
        assert "1 conversation checked · no findings" in screen.text
        await screen.press("enter", "y", "P", "P")
        assert "Findings · openai" in screen.text
        assert "unportable-call-id" in screen.cursor_line("#findings")


@pytest.mark.parametrize("way_back", ["enter", "escape"])
async def test_the_chosen_provider_also_judges_the_transcript_and_its_repair(tmp_path, way_back):
    rows = [user("Go"), asks("x" * 65), gives("x" * 65)]
    async with running(write_memory(tmp_path / "m.sqlite", [Conversation("long-id", rows)])) as screen:
        assert "✗" not in screen.text
        await screen.press("c", "P", "P", way_back)
        await screen.until("✗ unportable-call-id")
        assert "✗" in screen.text_of("#conversations")
        await screen.press("w")
        await screen.until("Rename")


async def test_a_source_that_cannot_be_read_is_named(faulty, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with running(faulty, "gone.sqlite") as screen:
        await screen.press("c")
        assert "Skipped" in screen.text
        assert "gone.sqlite" in screen.text
        assert "6 conversations checked" in screen.text


async def test_the_context_tab_says_why_the_order_number_was_forgotten():
    async with running() as screen:
        await screen.press(*FORGOTTEN)
        assert "The model gets a summary and 6 messages · 6 summarised" in screen.text
        await find(screen, "qf-47816")
        assert "“qf-47816” is only in summarised rows (#0)" in screen.text
        await find(screen, "three weeks")
        assert "“three weeks” is in the context" in screen.text
        assert "three weeks" in screen.cursor_line("#conversation")
        await find(screen, "Cleaning did")
        assert "Cleaning did" in screen.cursor_line("#conversation")


async def test_the_context_tab_shows_no_failed_run_but_knows_what_is_in_it(tmp_path):
    failure = Failure({"message": "503 down"}, [user("Ship to Porto")])
    talks = [
        Conversation("talk", HI, failures=[failure], at=moment(hours=1)),
        Conversation("talk", [user("gold plan")], user_id="u_1"),
    ]
    async with running(write_memory(tmp_path / "m.sqlite", talks)) as screen:
        await screen.press("l", "5")
        assert "503" not in screen.text
        for fact, verdict in (
            ("Porto", "only in a failed run"),
            ("gold", "only in a sibling"),
            ("zzz", "nowhere"),
        ):
            await find(screen, fact)
            assert f"“{fact}” is {verdict}" in screen.text


async def test_a_result_stands_alone_when_its_call_was_summarised(tmp_path):
    rows = [user("Go"), asks("c1"), gives("c1", value="the answer"), assistant("So.")]
    talk = Conversation("talk", rows, checkpoint=checkpoint("The gist.", 1))
    async with running(write_memory(tmp_path / "m.sqlite", [talk])) as screen:
        await screen.press("l", "5")
        dropped, sent = screen.text_of("#conversation").split("Sent next")
        assert "the answer" not in dropped
        assert "tool · #2" in sent
        await screen.press("G")
        await find(screen, "the answer")
        assert "the answer" in screen.cursor_line("#conversation")


async def test_the_context_of_an_empty_conversation(tmp_path):
    async with running(write_memory(tmp_path / "m.sqlite", [Conversation("empty")])) as screen:
        await screen.press("l", "5", "j", "y")
        assert "the model gets only the next prompt" in screen.text
        await find(screen, "x")
        assert "is nowhere" in screen.text


@pytest.mark.parametrize(
    ("keys", "size"),
    [
        pytest.param(("c",), WIDE, id="findings"),
        pytest.param(("c", "G"), SMALL, id="findings-small"),
        pytest.param((*FORGOTTEN, "slash", "text:QF-47816", "enter"), WIDE, id="context"),
        pytest.param(("slash", "text:sour", "enter", "l", "5", "g"), SMALL, id="context-small"),
    ],
)
def test_snapshot(picture, keys, size):
    assert picture(*keys, size=size)


async def test_the_context_tab_says_what_was_added_what_is_not_sent_and_what_takes_the_room(tmp_path):
    asked = assistant(call("a", "export"), tokens=(2000, 9), window=200_000)
    rows = [
        user("Export all"),
        asked,
        tool(approval("a", "export")),
        tool(result("a", "export", "x" * 900_000)),
    ]
    async with running(write_memory(tmp_path / "m.sqlite", [Conversation("big", rows)])) as screen:
        await screen.press("5", "l", "G")
        assert "The model gets 3 messages · 1 part not sent" in screen.text
        assert "Added since: 900 kB in 1 message · #3 · export" in screen.text
        assert "#2 · tool · not sent" in screen.text
        assert "Compaction may still run" in screen.text
        await screen.press("enter")
        assert re.search(r"#3 · export +900 kB +100%", screen.text)
