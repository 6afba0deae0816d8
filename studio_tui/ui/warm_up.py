"""Imports and mounts what the user has not asked for yet, a piece at a time, while nothing else goes on."""

import asyncio
from collections.abc import Callable, Iterator
from functools import partial
from inspect import isawaitable
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from studio_tui.ui.navigation import SCREENS

if TYPE_CHECKING:
    from studio_tui.ui.app import StudioApp

QUIET_SECONDS = 0.3
BETWEEN_STEPS = 0.02

_DIALOGS = (
    "dialogs.help:HelpDialog",
    "dialogs.palette:PaletteDialog",
    "dialogs.export:ExportDialog",
    "screens.recall.dialogs:ChunkDialog",
    "screens.recall.dialogs:ForgetDialog",
)


async def warm_up(app: "StudioApp") -> None:
    await asyncio.sleep(QUIET_SECONDS)
    for step in _steps(app):
        while not app.typeahead.is_quiet(QUIET_SECONDS):
            await asyncio.sleep(QUIET_SECONDS)
        if not app.is_running:  # Textual fails if a screen is added while it closes them
            return
        if isawaitable(mounting := step()):
            await mounting
        await asyncio.sleep(BETWEEN_STEPS)


def _steps(app: "StudioApp") -> Iterator[Callable[[], object]]:
    for name, screen in SCREENS.items():
        yield screen.load
        yield partial(app.prepare, name)
    for name in _DIALOGS:
        load = partial(resolve_name, f"{__package__}.{name}")
        yield load
        yield partial(load().of, app)
