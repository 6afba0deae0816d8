"""What the viewer shows: a row of items, each a few pieces, made only when they come into view."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence

from rich.text import Text

from stores.folding import fold as fold_text
from studio_tui.render.pieces import Fold, Piece

ITEMS_A_FRAME = 20


class Document(ABC):
    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def pieces(self, index: int) -> Sequence[Piece] | None:
        """The pieces of an item, or None until `load` has brought in what it needs."""

    async def load(self, index: int) -> None:  # noqa: B027 (a document in memory has nothing to load)
        """Bring in this item and those near it."""

    def key(self, index: int) -> Hashable:
        """A value that identifies an item across reloads, so that its folds stay open."""
        return index

    def link(self, index: int) -> str | None:
        """Where Enter on this item leads, if it leads anywhere."""
        return None

    def header(self, width: int) -> Sequence[Text]:
        """Lines that stay above the content."""
        return ()

    async def find(self, text: str, after: int, step: int) -> int | None:
        """The next item, going by `step` (1 or -1) and around the end, that holds `text`."""
        folded = fold_text(text)
        for distance in range(1, len(self) + 1):
            index = (after + step * distance) % len(self)
            await self.load(index)
            if any(folded in fold_text(piece.plain) for piece in with_folded(self.pieces(index) or ())):
                return index
        return None

    async def remark(self, text: str) -> str | None:
        """What to tell the user after a find for `text`, whether or not it matched."""
        return None

    async def copy(self, index: int) -> str:
        return "\n".join(piece.plain for piece in with_folded(self.pieces(index) or ())).strip("\n")


class ItemsDocument(Document):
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


def with_folded(pieces: Sequence[Piece]) -> Iterator[Piece]:
    """The pieces, each fold followed by what it holds, whether it is open or closed."""
    for piece in pieces:
        yield piece
        if isinstance(piece, Fold):
            yield from with_folded(piece.inside)
