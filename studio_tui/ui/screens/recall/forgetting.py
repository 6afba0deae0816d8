"""Forgetting a chunk on the screen: the question before, and the closest chunks after."""

from collections.abc import Callable
from dataclasses import dataclass

from studio_tui.recall.index.catalog import Chunk
from studio_tui.recall.service import Recall
from studio_tui.render.text import count
from studio_tui.ui.base_screen import BaseScreen
from studio_tui.ui.jobs import start_job
from studio_tui.ui.screens.recall.dialogs import ClosestDialog, ForgetDialog


@dataclass
class ForgetFlow:
    """`changed` is called whenever something has been forgotten."""

    screen: BaseScreen
    recall: Recall
    chunk: Chunk
    changed: Callable[[], None]

    def start(self) -> None:
        start_job(self.screen, f"ask {self.chunk.id}", self._ask)

    async def _ask(self) -> None:
        dialog = ForgetDialog(await self.recall.plan_forgetting(self.chunk.id))
        if self.screen.is_active:
            self.screen.app.push_screen(dialog, lambda yes: self._chosen(self.chunk if yes else None))

    def _chosen(self, chunk: Chunk | None) -> None:
        if chunk:
            start_job(self.screen, chunk.id, self._forget, chunk)

    async def _forget(self, chunk: Chunk) -> None:
        done = await self.recall.forget_with_turn(chunk.id)
        also = f", with {count(len(done.also), 'repeat')}" if done.also else ""
        told = f"Chunk {chunk.id} is forgotten{also}."
        self.screen.notice(f"{told} For 45 days it can be restored under Forgotten (3).")
        self.changed()
        closest = await self.recall.closest(self.chunk)
        if closest and self.screen.is_active:  # Esc may have led to another screen meanwhile.
            self.screen.app.push_screen(ClosestDialog(told, closest), self._chosen)
