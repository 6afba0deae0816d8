"""What the framework remembers about the selected user."""

from collections.abc import Sequence

from rich.text import Text
from textual.binding import Binding

from studio_tui.render.pieces import Piece
from studio_tui.render.text import joined
from studio_tui.ui.dialogs.base import Dialog
from studio_tui.ui.widgets.viewer import Viewer

TEXT_WIDTH = 76
MEASURED = 100
"""So many pieces fill any terminal."""


class MemoriesDialog(Dialog[None]):
    BINDINGS = [Binding("M,q", "close")]

    def __init__(self, owner: Text | None, pieces: Sequence[Piece]) -> None:
        viewer = Viewer()
        viewer.set_pieces(pieces)
        title = joined("Long-term memories", owner, "Esc closes").plain
        lines = sum(len(piece.lines(TEXT_WIDTH)) for piece in pieces[:MEASURED])
        super().__init__(title, viewer, height=lines + 2)
