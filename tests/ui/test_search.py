import asyncio

import pytest

from sample_data.conversation import Conversation, moment
from sample_data.messages import user
from sample_data.writing import write_memory
from stores.reader import FIRST_BATCH
from studio_tui.core.project.agents import Agent, Setup
from studio_tui.core.search import pattern as search_pattern
from tests.support.screens import SMALL, running


async def search(screen, text):
    await screen.press("f")
    await screen.type(text)
    await screen.press("enter")


async def test_find_the_conversation_that_mentions_an_invoice():
    async with running(size=SMALL) as screen:
        await search(screen, "inv-2291")
        assert "3 hits in 1 conversation" in screen.text
        await screen.press("G", "enter")
        assert screen.app.current_mode == "memory"
        assert "charged-twice" in screen.text and "I was charged twice for invoice INV-2291" in screen.text
        await screen.press("escape")
        assert "user · #0" in screen.cursor_line("#hits")
        await screen.press("m")
        await search(screen, "no such words")  # typing replaces the last search
        assert screen.app.screen.text.value == "no such words" and "No hits" in screen.text


async def test_esc_leads_from_the_field_to_the_hits_and_then_to_memory():
    async with running() as screen:
        await search(screen, "INV-2291")
        await screen.press("slash", "escape")
        assert screen.app.current_mode == "search"
        await screen.press("escape")
        assert screen.app.current_mode == "memory"


async def test_filters_and_regular_expressions():
    async with running() as screen:
        await screen.press("f", "ctrl+r")
        await screen.type(r"inv-\d+1")
        await screen.press("tab")
        await screen.type("role:user since:soon")
        await screen.press("enter")
        assert "since 'soon': this is not a time" in screen.text
        await screen.press(*["backspace"] * 4)
        await screen.type("3d")
        await screen.press("enter")
        assert "1 hit in 1 conversation" in screen.text


async def test_more_hits_on_request_keep_the_cursor(tmp_path):
    path = write_memory(tmp_path / "m.sqlite", [Conversation("c", [user("[/b] needle \x1b[2J")] * 300)])
    async with running(path) as screen:
        await search(screen, "needle")
        assert "The newest 200 hits" in screen.text and "[/b] needle \\u001b[2J" in screen.text
        await screen.press("G", "plus")
        assert "300 hits in 1 conversation" in screen.text and "#100" in screen.cursor_line("#hits")


async def test_hits_stream_in_and_escape_cancels():
    class Stalling:
        def list_conversations(self, limit, user_id):
            return [
                {"ref": str(n), "updatedAt": str(moment(days=-n)), "messageCount": 1} for n in range(last + 1)
            ]

        async def get_conversation(self, ref):
            if ref == str(last) and stalls:
                await asyncio.Event().wait()
            return {"messages": [user("a needle" if ref == "0" else "hay")]}

    stalls, last = False, 2 * FIRST_BATCH - 1  # The scan stalls in the second of two equal parts.
    async with running(Setup(agents=[Agent(id="a", memory=Stalling())])) as screen:
        stalls = True
        await screen.press("f")
        await screen.type("needle")
        screen.app.simulate_key("enter")
        await screen.sees("a needle")
        assert "50% · 1 hit in 1 conversation · Esc cancels" in screen.text
        await screen.press("escape")
        assert "Cancelled at 50%" in screen.text and "a needle" in screen.text


async def test_a_runaway_pattern_ends_with_its_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(search_pattern, "SECONDS_A_TEXT", 0.05)
    async with running(
        write_memory(tmp_path / "m.sqlite", [Conversation("c", [user("a" * 60 + "!")])])
    ) as screen:
        await screen.press("f", "ctrl+r")
        await screen.type("(a|aa)+$")
        await screen.press("enter")
        assert "Avoid nested repeats" in screen.text


@pytest.mark.parametrize("size", [SMALL, (160, 48)], ids=["small", "wide"])
def test_snapshot_hits(picture, size):
    assert picture("f", "text:order", "enter", "j", size=size)


def test_snapshot_before_a_search(picture):
    assert picture("f", size=SMALL)
