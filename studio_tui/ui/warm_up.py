"""Imports and mounts what the user has not asked for yet, a piece at a time, while nothing else goes on."""

import asyncio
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
    async def lull() -> None:
        await asyncio.sleep(BETWEEN_STEPS)
        while not app.typeahead.is_quiet(QUIET_SECONDS):
            await asyncio.sleep(QUIET_SECONDS)

    await asyncio.sleep(QUIET_SECONDS)
    for name, screen in SCREENS.items():
        await lull()
        screen.load()
        await lull()
        await app.prepare(name)
    for name in _DIALOGS:
        await lull()
        dialog = resolve_name(f"{__package__}.{name}")
        await lull()
        dialog.of(app)
