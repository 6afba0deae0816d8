"""Turns a change of the whole screen into one paint. Textual's five would each wait for a frame."""

import asyncio
from time import monotonic
from typing import TYPE_CHECKING, Any

from studio_tui.ui.layer import Layer

if TYPE_CHECKING:
    from studio_tui.ui.app import StudioApp

CALM_TURNS = 6
MOST_TURNS = 200


class Painter:
    def __init__(self, app: "StudioApp") -> None:
        self._app = app
        self._holding: asyncio.Task[None] | None = None

    @property
    def is_holding(self) -> bool:
        return self._holding is not None

    def hold(self, patience: float = 0) -> None:
        """Until the change that follows is made, and for up to `patience` seconds while the screen fills."""
        if not self._holding:
            self._app._begin_batch()
            self._holding = asyncio.create_task(self._paint(monotonic() + patience))

    async def _paint(self, give_up_at: float) -> None:
        try:
            await self._catch_up()
            while any(layer.is_filling for layer in self._layers[-1:]) and monotonic() < give_up_at:
                await asyncio.sleep(0.0005)
            await self._catch_up()
        finally:
            self._holding = None
            self._app._end_batch()
        for layer in self._layers:
            layer._repaint_required = False
            layer._dirty_widgets.clear()
            layer._compositor._dirty_regions.clear()
        for layer in self._layers[-1:]:
            layer._compositor._dirty_regions.add(layer._compositor.size.region)
            layer._compositor_refresh()
            layer.check_idle()

    async def _catch_up(self) -> None:
        """Let every widget on show handle what it has been sent, and lay out."""
        calm_turns = 0
        for _ in range(MOST_TURNS):
            await asyncio.sleep(0)
            if not calm_turns:
                nodes = [node for layer in self._layers for node in layer.walk_children(with_self=True)]
            calm_turns = 0 if any(node.message_queue_size for node in nodes) else calm_turns + 1
            if calm_turns == CALM_TURNS:
                if not (stale := [layer for layer in self._layers if layer._layout_required]):
                    return
                for layer in stale:
                    layer._layout_required, calm_turns = False, 0
                    layer._refresh_layout()

    @property
    def _layers(self) -> list[Layer[Any]]:
        """None, once the app is quitting."""
        screens = self._app.screen_stack if self._app.is_running else ()
        return [screen for screen in screens if isinstance(screen, Layer)]
