import pytest

from sample_data.conversation import Conversation, Row, moment
from sample_data.messages import assistant
from sample_data.writing import write_memory
from tests.support.screens import SMALL, running


async def test_find_what_burned_the_most_tokens():
    async with running(size=SMALL) as screen:
        await screen.press("u")
        assert screen.cursor_line("#groups").startswith("gpt-5 ")
        await screen.press("2")
        assert screen.cursor_line("#groups").startswith("u_lena")
        await screen.press("enter")
        assert "user u_lena" in screen.text and screen.cursor_line("#groups").startswith("year-end-statement")
        await screen.press("enter")
        assert screen.app.current_mode == "memory" and "year-end-statement · u_lena" in screen.text
        await screen.press("escape", "escape")
        assert "By user" in screen.text and "user u_lena" not in screen.text


async def test_the_conversations_behind_a_day_and_behind_missing_usage():
    async with running() as screen:
        await screen.press("u", "G", "enter")
        assert "By conversation 1" in screen.text and "imported-ticket-1187" in screen.text
        await screen.press("escape")
        assert screen.cursor_line("#groups").startswith("Usage unavailable")
        await screen.press("4", "enter")
        assert "on 2026-12-18" in screen.text and "gift-before-christmas" in screen.text
        assert "year-end-statement" not in screen.text


async def test_a_filter_and_a_refresh(tmp_path):
    def conversation(name, tokens):
        return [Conversation(name, [assistant("x", tokens=(tokens, 0), model="p/[/b]")], user_id=name)]

    path = write_memory(tmp_path / "m.sqlite", conversation("ann", 100) + conversation("bob", 20))
    async with running(path, tmp_path / "gone.sqlite") as screen:
        await screen.press("u", "2", "j")
        assert "120 tokens" in screen.text and "no such file" in screen.text
        write_memory(path, conversation("cy", 3000))
        await screen.press("r")
        assert "3,120 tokens" in screen.text and screen.cursor_line("#groups").startswith("bob")
        await screen.press("slash")
        await screen.type("user:ann")
        await screen.press("enter", "1")
        assert " 100 tokens" in screen.text and screen.cursor_line("#groups").startswith("[/b]")
        await screen.press("escape")
        assert "3,120 tokens" in screen.text


async def test_a_bad_filter_can_be_corrected():
    async with running() as screen:
        await screen.press("u", "slash")
        await screen.type("bogus:x")
        await screen.press("enter")
        assert "bogus: no such filter" in screen.text
        await screen.press("ctrl+u")
        await screen.type("user:u_lena")
        await screen.press("enter")
        assert "user u_lena" in screen.text


async def test_the_sparkline_tells_an_idle_day_from_a_quiet_one(tmp_path):
    rows = [
        Row(assistant("x", tokens=(tokens, 0)), at=moment(days=day)) for day, tokens in ((0, 1), (2, 900))
    ]
    async with running(write_memory(tmp_path / "m.sqlite", [Conversation("c", rows)])) as screen:
        await screen.press("u")
        assert "▁▁▁▁····▇▇▇▇" in screen.text


@pytest.mark.parametrize(
    ("size", "tab"), [(SMALL, "1"), ((160, 48), "3"), (SMALL, "8")], ids=["models", "conversations", "tools"]
)
def test_snapshot_usage(picture, size, tab):
    assert picture("u", tab, size=size)


async def test_export_is_offered_only_where_a_row_is_a_conversation():
    async with running() as screen:
        await screen.press("u")
        assert "x export" not in screen.text
        await screen.press("3")
        assert "By conversation" in screen.text and "x export" in screen.text


async def test_a_failing_tool_leads_to_its_calls():
    async with running(size=SMALL) as screen:
        await screen.press("u", "8")
        name = screen.cursor_line("#groups").split()[0]
        assert "failed" in screen.text
        await screen.press("enter")
        assert screen.app.current_mode == "search" and f"tool:{name}" in screen.text
        assert name in screen.text_of("#hits")


async def test_days_are_those_of_the_zone(tmp_path):
    late = Conversation("c", [Row(assistant("x", tokens=(1, 0)), at=moment(hours=14))])
    async with running(write_memory(tmp_path / "m.sqlite", [late])) as screen:
        await screen.press("u", "4", "slash")
        await screen.type("tz:Europe/Berlin")
        await screen.press("enter")
        assert screen.cursor_line("#groups").startswith("2026-12-02")


async def test_the_ledger_shows_money():
    async with running() as screen:
        await screen.press("4")
        await screen.until("list prices")
        assert "$0.0" in screen.text
