"""A document for a viewer, of any length, that costs only what is looked at."""

import asyncio
from collections.abc import Callable, Sequence

from rich.text import Text

from studio_tui.render.pieces import Piece
from studio_tui.ui.widgets.document import Document

ITEMS_A_FRAME = 20


class Items(Document):
    """A document in memory whose items are made when they come into view."""

    def __init__(
        self,
        length: int,
        make: Callable[[int], Sequence[Piece]],
        header: Callable[[int], Sequence[Text]] | None = None,
    ) -> None:
        self._length, self._make, self._header = length, make, header

    def __len__(self) -> int:
        return self._length

    def pieces(self, index: int) -> Sequence[Piece]:
        return self._make(index)

    def header(self, width: int) -> Sequence[Text]:
        return self._header(width) if self._header else ()

    async def load(self, index: int) -> None:
        if index % ITEMS_A_FRAME == ITEMS_A_FRAME - 1:
            await asyncio.sleep(0)  # a find passes every item, and keys must not wait for it
