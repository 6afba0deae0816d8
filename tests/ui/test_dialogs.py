"""Dialogs and the prompt: each use starts afresh."""

import asyncio

import pytest

from studio_tui.ui.dialogs import export
from tests.support.screens import SMALL, running

LONG = "a long text that scrolls out of its field " * 4


@pytest.mark.parametrize(
    ("key", "use"),
    [
        ("question_mark", ["G"]),
        ("colon", [*"theme", "down"]),
        ("colon", [*LONG]),
        ("x", ["tab", "ctrl+r", *LONG]),
        ("slash", [*LONG]),
    ],
)
async def test_a_second_use_looks_like_the_first(key, use):
    async with running(size=SMALL) as screen:
        await screen.press(key)
        first = screen.drawn
        await screen.type(use)
        await screen.press("escape", key)
        assert screen.drawn == first


@pytest.mark.parametrize("key", ["question_mark", "colon", "x", "slash"])
async def test_they_take_on_another_screen_theme_and_size(key):
    async with running(theme="light", size=SMALL) as screen:
        await screen.press("S", key)
        expected = screen.drawn
    async with running() as screen:
        await screen.press(key, "escape", "S", key, "escape", "T")
        await screen.pilot.resize_terminal(*SMALL)
        await screen.press(key)
        assert screen.drawn == expected


async def test_the_prompt_shows_the_filter_that_it_reopens_with():
    async with running() as screen:
        await screen.type([*"/teiki", "enter"])
        await screen.type([*"l/other", "escape", "h", "slash"])
        assert "Filter the conversations: teiki" in " ".join(screen.text.split())


async def test_leave_to_replace_a_file_ends_with_the_dialog(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with running() as screen:
        await screen.press("x", "enter")
        (file,) = tmp_path.glob("*.md")
        file.write_text("mine")
        await screen.press("x", "enter", "escape", "x", "enter")
        assert "exists. Enter again replaces it." in screen.text and file.read_text() == "mine"


async def test_letters_reach_the_palette_after_a_click_or_tab():
    async with running() as screen:
        await screen.press("colon", "tab", "pagedown")
        await screen.pilot.click("LazyList", offset=(5, 3))
        await screen.type([*"usage", "enter"])
        assert "By model" in screen.text


async def test_the_name_stays_while_an_export_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(export, "export", lambda *_, **__: asyncio.Event().wait())
    async with running() as screen:
        await screen.press("x")
        name = screen.app.focused.value
        await screen.pilot.press("enter", "z")
        await screen.sees("Exporting")
        await screen.pilot.pause()
        assert "Exporting" in screen.text and screen.app.focused.value == name
