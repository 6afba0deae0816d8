"""A chunk in full, and the question before it is forgotten."""

from collections.abc import Callable
from datetime import datetime

from rich.text import Text
from textual.binding import Binding

from studio_tui.recall.index.catalog import Chunk
from studio_tui.render.pieces import Line, Paragraph, Piece
from studio_tui.render.recall import FORGETTING, chunk_pieces
from studio_tui.render.text import ACCENT, line
from studio_tui.ui.dialogs import Dialog, Result
from studio_tui.ui.widgets.bars import Bar, keyed
from studio_tui.ui.widgets.viewer import Viewer

TEXT_WIDTH = 76


class _TextDialog(Dialog[Result]):
    def __init__(self) -> None:
        self._viewer, self._keys = Viewer(), Bar()
        super().__init__(self._viewer, self._keys)

    def _fill(self, pieces: list[Piece], *keys: tuple[str, str, str]) -> int:
        """Gives the height that they need."""
        self._viewer.set_pieces(pieces)
        self._keys.set_labels([keyed(*key) for key in keys])
        return sum(len(piece.lines(TEXT_WIDTH)) for piece in pieces) + 4


class ChunkDialog(_TextDialog[str]):
    BINDINGS = [
        Binding("enter,q", "close", priority=True),
        Binding("d", "dismiss('forget')"),
        Binding("U", "dismiss('restore')"),
        Binding("o", "dismiss('conversation')"),
    ]

    def open(self, chunk: Chunk, now: datetime, chosen: Callable[[str], None]) -> None:
        change = ("U", "restore", "U") if chunk.state == "forgotten" else ("d", "forget", "d")
        keys = change, ("o", "conversation", "o"), ("Esc", "close", "escape")
        self.present(f"Chunk {chunk.id}", self._fill(chunk_pieces(chunk, now), *keys), chosen)


class ForgetDialog(_TextDialog[bool]):
    BINDINGS = [Binding("y", "dismiss(True)"), Binding("n,q", "close")]

    def open(self, chunk: Chunk, agreed: Callable[[], None]) -> None:
        quoted = line(chunk.text, ACCENT)
        quoted.truncate(4 * TEXT_WIDTH, overflow="ellipsis")
        pieces: list[Piece] = [Paragraph(quoted)]
        for paragraph in FORGETTING.split("\n"):
            pieces += [Line(), Paragraph(Text(paragraph))]
        height = self._fill(pieces, ("y", "forget", "y"), ("n", "keep", "n"))
        self.present(f"Forget chunk {chunk.id}?", height, lambda _: agreed())
