"""The keys that show and save a repair, and those that compare two conversations."""

import asyncio
import shutil
from pathlib import Path

import pytest

import sample_data
from sample_data.conversation import Conversation, moment
from sample_data.messages import assistant, user
from sample_data.writing import write_memory
from studio_tui.core.repair import plan_repairs
from tests.core.checks.cases import HI, asks, gives, run
from tests.support.repairs import errors, repair, shell
from tests.support.screens import SMALL, WIDE, make_app, running


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def parting(tmp_path):
    start = [message for n in range(20) for message in (user(f"Question {n}"), assistant(f"Answer {n}"))]
    ends = {"morning": "It ships on Monday, by post.", "evening": "It ships on Friday, by post."}
    chats = [
        Conversation(name, [*start, user("When?"), assistant(end), *HI], at=moment(hours=-hours))
        for hours, (name, end) in enumerate(ends.items())
    ]
    return write_memory(tmp_path / "memory.sqlite", chats)


@pytest.mark.parametrize("keys", [["j", "l"], ["c"]], ids=["transcript", "checks"])
async def test_one_key_shows_the_repair_and_saves_it(keys):
    async with running(size=SMALL) as screen:
        await screen.press(*keys)
        await screen.until("w repair")
        await screen.press("w")
        await screen.until("Verified on a copy")
        assert "Add a result for the call" in screen.text and not list(Path().glob("*.sql"))
        await screen.press("w")
        assert "Wrote repair-change-address.sql" in screen.text and "Pause the agent" in screen.text
    copy = shutil.copy(Path(sample_data.__file__).with_name("memory.sqlite"), "copy.sqlite")
    assert "Repaired" in shell(copy, Path("repair-change-address.sql")) and await errors(copy) == []
    assert "Restored" in shell(copy, Path("repair-change-address.undo.sql"))


async def test_an_earlier_script_stays_and_a_bad_name_can_be_corrected():
    Path("repair-change-address.undo.sql").write_text("mine")
    async with running(size=SMALL) as screen:
        await screen.press("j", "w")
        await screen.until("Verified on a copy")
        await screen.press("w")
        assert "Wrote repair-change-address-2.sql" in screen.text
        await screen.press("W", "ctrl+u")
        await screen.type("no/where.sql")
        await screen.press("enter")
        assert "no such file or directory" in screen.text
        await screen.press("ctrl+u")
        await screen.type("fix.sql")
        await screen.press("enter")
        assert "Wrote fix.sql, and fix.undo.sql" in screen.text
    assert Path("repair-change-address.undo.sql").read_text() == "mine"


async def test_without_a_repair_it_says_why_and_saves_nothing(tmp_path):
    chats = [Conversation("fine", HI, at=moment(hours=1)), Conversation("torn", [*HI, "{"])]
    async with running(write_memory(tmp_path / "memory.sqlite", chats), size=SMALL) as screen:
        assert "w repair" not in screen.text
        await screen.press("w")
        await screen.until("has no error")
        await screen.press("w", "escape", "j", "w")
        await screen.until("Not repaired: What row #2 holds")
        await screen.press("w", "W")
    assert not list(Path().glob("*.sql"))


async def test_on_the_checks_screen_a_warning_is_mended_and_the_provider_counts(tmp_path):
    talk = user("One"), assistant("Two"), user("Three"), assistant("Four")
    chats = [
        Conversation("twice", [*talk, *run("again", *talk)]),
        Conversation("ids", [HI[0], asks("a:1"), gives("a:1")]),
    ]
    async with running(write_memory(tmp_path / "memory.sqlite", chats)) as screen:
        await screen.press("c", "w")
        await screen.until("Drop the 4 rows")
        await screen.press("escape", "P", "g", "w")
        await screen.until('Rename the call id "a:1"')


@pytest.mark.parametrize("size", [SMALL, WIDE])
async def test_a_marked_conversation_is_compared_with_another(parting, size):
    async with running(parting, size=size) as screen:
        await screen.press("d")
        assert "Marked morning" in screen.text and "◆ diff" in screen.text
        await screen.press("j", "d")
        await screen.until("They part at #41")
        line = next(one for one in screen.text.split("\n") if "Monday" in one)
        assert ("Friday" in line, "Friday" in screen.text) == (size == WIDE, True)
        assert "Question 3" not in screen.text
        await screen.press("enter")
        assert "Question 3" in screen.text
        await screen.press("e")
        assert screen.cursor_line("Viewer").startswith("~ #41 assistant")
        await screen.press("escape")
        assert "◆ diff" not in screen.text
        await screen.press("d", "d")
        assert "The mark is cleared" in screen.text


def test_snapshot_of_a_repair(picture):
    assert picture("j", "w", size=SMALL)


def test_snapshot_of_a_diff(picture, parting):
    assert picture("d", "j", "d", app=make_app(parting))


async def test_following_shows_a_repair_and_its_undoing(tmp_path):
    path = write_memory(tmp_path / "memory.sqlite", [Conversation("chat", [HI[0], asks("a"), *HI * 20])])
    async with running(path) as screen:
        await screen.press("F", "l", "g")
        await screen.until("unanswered-call")
        plan = await repair(path)
        await screen.until("The outcome of this call is unknown")
        await screen.press("g")
        assert "unanswered-call" not in screen.text and "w repair" not in screen.text
        shell(path, plan.script("undo.sql", undo=True))
        await screen.until("unanswered-call")


async def test_a_second_w_that_comes_before_the_repair_saves_it(monkeypatch):
    may_plan = asyncio.Event()

    async def slow_plan(*arguments):
        await may_plan.wait()
        return await plan_repairs(*arguments)

    monkeypatch.setattr("studio_tui.ui.dialogs.repair.plan_repairs", slow_plan)
    async with running(size=SMALL) as screen:
        await screen.press("j")
        await screen.pilot.press("w", "w")
        await screen.sees("Reading…")
        may_plan.set()
        await screen.until("Wrote repair-change-address.sql")
