"""What a newcomer sees: what is out of sight, which keys can act, and how old the sample looks."""

import re

import pytest

from sample_data.writing import write_memory
from studio_tui.core.setup import choose_setup
from studio_tui.core.workspace import Workspace
from studio_tui.ui.app import StudioApp
from studio_tui.ui.navigation import SCREENS
from tests.support.screens import SMALL, WIDE, Driver, running


def second_line(screen):
    return screen.text.split("\n")[1].strip()


@pytest.mark.parametrize("size", [SMALL, (100, 30)])
async def test_rails_that_are_out_of_sight_are_named_with_their_selection(size):
    async with running(size=size) as screen:
        assert second_line(screen) == "◂ h Sources: Shared agent memory · Users: all"
        await screen.press("h", "j")
        assert second_line(screen) == "Conversation l ▸"
        await screen.press("l")
        assert second_line(screen).endswith("Users: u_maya")
        await screen.pilot.click(offset=(5, 1))
        await screen.settle()
        assert screen.app.focused.id == "users"


async def test_nothing_is_named_where_all_fits():
    async with running(size=WIDE) as screen:
        assert "◂" not in screen.text


@pytest.mark.parametrize(
    ("key", "row_keys"),
    [
        ("m", ["e faults", "y copy"]),
        ("S", ["o conversation", "O trace", "L level", "y copy", "x export"]),
        ("t", ["o session", "O conversation", "y copy"]),
        ("p", ["L level", "y copy"]),
        ("c", ["x export", "y copy"]),
        ("u", ["y copy"]),
        ("R", ["d forget", "y copy"]),
    ],
)
async def test_keys_for_a_row_are_offered_only_where_there_is_one(tmp_path, key, row_keys):
    def offered(screen):
        return [words for words in row_keys if words in screen.text.split("\n")[-1]]

    async with running(write_memory(tmp_path / "empty.sqlite", []), size=(200, 30)) as screen:
        await screen.press(key)
        assert offered(screen) == []
    async with running(size=(200, 30)) as screen:
        await screen.press(key, *(["i", "j"] if key == "R" else []))
        assert offered(screen) == row_keys


async def test_status_counts_conversations_and_messages_on_its_first_page():
    async with running(size=SMALL) as screen:
        sizes = [await source.reader.size() for source in screen.app.workspace.sources]
        await screen.press("s")
        text = " ".join(screen.text_of("#status").split())
    conversations, messages = sum(one.conversations for one in sizes), sum(one.messages for one in sizes)
    assert f"Conversations {conversations} Messages {messages}" in text


async def test_the_sample_is_fresh_whenever_it_is_opened():
    async with StudioApp(Workspace(choose_setup(demo=True))).run_test(size=WIDE) as pilot:
        screen = Driver(pilot)
        await screen.settle()
        assert screen.cursor_line("#conversations").split()[-1] in ("2m", "3m", "4m")


@pytest.mark.parametrize("keys", ["3", "4", "Rij"], ids=["Records", "Ledger", "chunks"])
async def test_previews_show_no_markdown(keys):
    async with running(size=(220, 40)) as screen:
        await screen.press(*keys)
        assert "can leave today: · Colour, In stock" in screen.text and "**" not in screen.text


async def test_the_top_bar_names_the_key_of_each_screen_at_100_columns():
    async with running(size=(100, 30)) as screen:
        assert all(f"{one.key} {one.title}" in screen.text.split("\n")[0] for one in SCREENS.values())


async def test_the_first_page_of_the_help_has_the_key_of_each_screen():
    async with running(size=SMALL) as screen:
        await screen.press("question_mark")
        assert all(f"{one.title}: " in screen.text for one in SCREENS.values())


async def test_the_ledger_keeps_the_model_whole_and_breaks_its_totals_between_figures():
    async with running(size=SMALL) as screen:
        await screen.press("4", "l")
        assert "  claude-sonnet-4-5  " in screen.text
        assert re.search(r"list prices as of \S+ \(genai-prices \S+\)", screen.text)
