"""Imports and mounts what the user has not asked for yet, a piece at a time, while nothing else goes on."""

import asyncio
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from studio_tui.ui.navigation import SCREENS

if TYPE_CHECKING:
    from studio_tui.ui.app import StudioApp

QUIET_SECONDS = 0.3
BETWEEN_STEPS = 0.02

_MODULES = ("widgets.prompt", "dialogs.help", "dialogs.palette", "dialogs.export")


async def warm_up(app: "StudioApp") -> None:
    steps: list[Callable[[], object]] = [partial(import_module, f"{__package__}.{one}") for one in _MODULES]
    for name, screen in SCREENS.items():
        steps += [screen.load, partial(app.prepare, name)]
    await asyncio.sleep(QUIET_SECONDS)
    for step in steps:
        while not app.typeahead.is_quiet(QUIET_SECONDS):
            await asyncio.sleep(QUIET_SECONDS)
        step()
        await asyncio.sleep(BETWEEN_STEPS)
