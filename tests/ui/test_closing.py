"""The app can be closed at any moment, and leaves nothing behind."""

import asyncio

import pytest

from tests.support.screens import make_app, running


async def turns_of_the_loop(count):
    for _ in range(count):
        await asyncio.sleep(0)


@pytest.mark.parametrize("stage", ["started", "mounted", "listed"])
@pytest.mark.parametrize("turns", [0, 3, 12, 40])
async def test_closing_during_start_up(stage, turns, capsys):
    app = make_app()
    has_reached = {
        "started": lambda: app.is_running,
        "mounted": lambda: app.screen_stack,
        "listed": lambda: app.screen_stack and app.base_screen.conversations.rows.total,
    }[stage]
    run = asyncio.create_task(app.run_async(headless=True))
    while not has_reached():
        await asyncio.sleep(0)
    await turns_of_the_loop(turns)
    app.exit()
    await run
    assert (app.return_code, app.bugs, capsys.readouterr().err) == (0, [], "")
    assert not app.is_running and not app.screen_stack


@pytest.mark.parametrize("key", ["S", "c", "x", "colon", "slash"])
@pytest.mark.parametrize("turns", [1, 6, 25])
async def test_closing_while_a_screen_or_dialog_opens(key, turns):
    async with running() as screen:
        app = screen.app
        app.simulate_key(key)
        await turns_of_the_loop(turns)
        app.exit()
    assert (app.return_code, app.bugs) == (0, [])
