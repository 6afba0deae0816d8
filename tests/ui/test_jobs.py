"""The jobs of docs/jobs.md, by their keys, on a small terminal."""

import shutil
from contextlib import closing
from pathlib import Path

import sample_data
from tests.support.screens import SMALL, running
from tests.support.writer import append, connect


async def test_find_the_conversation_that_mentions_an_invoice():
    async with running(size=SMALL) as screen:
        await screen.press("f")
        await screen.type("INV-2291")
        await screen.press("enter", "enter")
        assert "charged-twice · u_sam" in screen.text
        assert "INV-2291" in screen.cursor_line("#conversation")
        await screen.press("escape")
        assert "3 hits in 1 conversation" in screen.text


async def test_which_message_makes_the_provider_answer_400():
    async with running(size=SMALL) as screen:
        assert "✗" in screen.text_of("#conversations").split("\n")[3]
        await screen.press("j", "e")
        assert screen.cursor_line("#conversation") == "✗ unanswered-call · error · #3"


async def test_why_the_order_number_was_forgotten():
    async with running(size=SMALL) as screen:
        await screen.press("j", "j", "5", "l", "slash")
        await screen.type("QF-47816")
        await screen.press("enter")
        assert "“QF-47816” is only in summarised rows (#0)" in screen.text


async def test_whether_tenant_scoping_split_a_thread():
    async with running(size=SMALL) as screen:
        await screen.press("c", "G")
        assert "▌! split-scope" in screen.text
        await screen.press("enter", "6")
        assert '["standing-order","u_idris"]' in screen.text
        assert '["standing-order","u_idris","northside-cafe"]' in screen.text
        await screen.press("slash")
        await screen.type("northside")
        await screen.press("enter", "enter")
        assert "standing-order · u_idris · 4 messages" in screen.text


async def test_what_burned_the_most_tokens():
    async with running(size=SMALL) as screen:
        for key, top in [("u", "gpt-5 "), ("2", "u_lena"), ("3", "year-end-statement")]:
            await screen.press(key)
            assert f"▌{top}" in screen.text
        await screen.press("enter")
        assert "year-end-statement · u_lena · 16 messages · 493,260 tokens" in screen.text


async def test_why_the_cache_rate_dropped():
    async with running(size=SMALL) as screen:
        await screen.press("j", "j", "4", "l", "G")
        await screen.until("cached fell from 1,152: the history was compacted")


async def test_which_tool_fails():
    async with running(size=SMALL) as screen:
        await screen.press("u", "8")
        await screen.until("1× The carrier did not answer in 10 s")
        assert "▌track_parcel" in screen.text
        await screen.press("enter")
        await screen.until("2 hits in 1 conversation")


async def test_watch_a_conversation_as_it_happens(tmp_path):
    path = shutil.copy(Path(sample_data.__file__).with_name("memory.sqlite"), tmp_path)
    async with running(path, size=SMALL) as screen:
        await screen.press("F")
        with closing(connect(path)) as db:
            append(
                db, screen.app.base_screen.conversations.rows.current.ref, ["Slate, please.", "Slate it is."]
            )
        await screen.until("Slate it is.")
        assert "● live" in screen.text


async def test_where_two_conversations_part():
    async with running(size=SMALL) as screen:
        await screen.press("slash")
        await screen.type("standing")
        await screen.press("enter", "d", "j", "d")
        await screen.until("They part at #0")
        assert " same" not in screen.text and "Yes, go ahead and confirm." in screen.text


async def test_what_a_langgraph_summary_removed():
    async with running(size=SMALL) as screen:
        await screen.press("h", "h", "j", "l", "l", "l")
        await screen.until("removed by a summary")
        await screen.press("slash")
        await screen.type("80 g")
        await screen.press("enter")
        assert "Steep 80 g" in screen.cursor_line("#conversation")
        await screen.press("M")
        assert "Takes oat milk." in screen.text
