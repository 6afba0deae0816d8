"""A chunk in full, and the question before it is forgotten."""

from datetime import datetime

from rich.text import Text
from textual.binding import Binding

from studio_tui.recall.index.catalog import Chunk
from studio_tui.render.forgetting import FORGETTING
from studio_tui.render.pieces import Line, Paragraph, Piece
from studio_tui.render.recall import chunk_pieces
from studio_tui.render.text import ACCENT, line
from studio_tui.ui.dialogs.base import Dialog, Result
from studio_tui.ui.widgets.bar import Bar, key_item
from studio_tui.ui.widgets.viewer import Viewer

TEXT_WIDTH = 76


class _TextDialog(Dialog[Result]):
    def __init__(self, title: str, pieces: list[Piece], *keys: tuple[str, str, str]) -> None:
        viewer = Viewer()
        viewer.set_pieces(pieces)
        height = sum(len(piece.lines(TEXT_WIDTH)) for piece in pieces) + 4
        super().__init__(title, viewer, Bar(*(key_item(*key) for key in keys)), height=height)


class ChunkDialog(_TextDialog[str]):
    BINDINGS = [
        Binding("enter,q", "close", priority=True),
        Binding("d", "dismiss('forget')"),
        Binding("U", "dismiss('restore')"),
        Binding("o", "dismiss('conversation')"),
    ]

    def __init__(self, chunk: Chunk, now: datetime) -> None:
        change = ("U", "restore", "U") if chunk.state == "forgotten" else ("d", "forget", "d")
        keys = change, ("o", "conversation", "o"), ("Esc", "close", "escape")
        super().__init__(f"Chunk {chunk.id}", chunk_pieces(chunk, now), *keys)


class ForgetDialog(_TextDialog[bool]):
    BINDINGS = [Binding("y", "dismiss(True)"), Binding("n,q", "close")]

    def __init__(self, chunk: Chunk) -> None:
        quoted = line(chunk.text, ACCENT)
        quoted.truncate(4 * TEXT_WIDTH, overflow="ellipsis")
        pieces: list[Piece] = [Paragraph(quoted)]
        for paragraph in FORGETTING:
            pieces += [Line(), Paragraph(Text(paragraph))]
        super().__init__(f"Forget chunk {chunk.id}?", pieces, ("y", "forget", "y"), ("n", "keep", "n"))
