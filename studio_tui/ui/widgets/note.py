"""A few lines that neither scroll nor take the focus."""

from collections.abc import Sequence

from rich.text import Text
from textual.strip import Strip

from studio_tui.render.pieces import Piece
from studio_tui.ui.widgets.canvas import Canvas

MARGINS = 2
UNMEASURED_WIDTH = 80


class Note(Canvas):
    def __init__(self, *, grows: bool = True, id: str | None = None) -> None:
        """With `grows`, it is as high as its pieces need, within any `min-height` and `max-height`."""
        super().__init__(id)
        self._grows = grows
        self._pieces: Sequence[Piece] = ()
        self.styles.height = 1 if grows else "1fr"

    def set_pieces(self, *pieces: Piece) -> None:
        self._pieces = pieces
        self.on_resize()
        self.redraw()

    def on_resize(self) -> None:
        # With no pieces it keeps its height, so that nothing jumps until the next ones come.
        if self._grows and self._pieces:
            self.styles.height = max(1, len(self._texts(self.size.width or UNMEASURED_WIDTH)))

    def paint(self, width: int, height: int) -> list[Strip]:
        return [self.strip(Text.assemble(" ", text)) for text in self._texts(width)]

    def _texts(self, width: int) -> list[Text]:
        return [text for piece in self._pieces for text in piece.lines(width - MARGINS)]
