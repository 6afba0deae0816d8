"""Screens that are mounted ahead of their first visit."""

import asyncio

import pytest

from studio_tui.ui import warm_up
from studio_tui.ui.navigation import SCREENS
from tests.support.screens import SMALL, running


@pytest.fixture
def warmed(monkeypatch):
    monkeypatch.setattr(warm_up, "BETWEEN_STEPS", 0.001)

    async def wait(screen):
        async with asyncio.timeout(20):
            await asyncio.gather(*(one.wait() for one in screen.app.workers if one.group == "warm up"))
        await screen.settle()

    return wait


async def test_they_read_nothing_until_they_are_shown(warmed):
    async with running() as screen:
        before = screen.text
        await warmed(screen)
        ahead = [screen.app.get_screen_stack(name)[0] for name in SCREENS if name != "memory"]
        assert [view.read_number for view in ahead] == [-1] * (len(SCREENS) - 1)
        assert screen.text == before


@pytest.mark.parametrize("key", "mStpfcu")
async def test_they_take_on_a_theme_and_a_size_that_came_later(warmed, key):
    async with running(theme="light", size=SMALL) as screen:
        await screen.press(key)
        expected = screen.drawn
    async with running() as screen:
        await warmed(screen)
        await screen.press("T")
        await screen.pilot.resize_terminal(*SMALL)
        await screen.press(key)
        assert screen.drawn == expected


async def test_they_offer_only_their_own_keys(warmed):
    async with running() as screen:
        await warmed(screen)
        await screen.press("s")
        assert "x export" not in screen.text


async def test_nothing_is_mounted_or_painted_while_the_app_closes(monkeypatch):
    monkeypatch.setattr(warm_up, "QUIET_SECONDS", 60)
    async with running() as screen:
        app, painted = screen.app, []
        monkeypatch.setattr(warm_up, "QUIET_SECONDS", 0)
        monkeypatch.setattr(app.screen, "_compositor_refresh", lambda: painted.append(True))
        app.painter.hold()
        app._running = False  # as Textual does, before it takes the screens apart
        await warm_up.warm_up(app)
        while app.painter.is_holding:
            await asyncio.sleep(0)
        assert list(app._screen_stacks) == ["memory"] and not painted
