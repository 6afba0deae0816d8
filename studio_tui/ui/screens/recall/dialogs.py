"""A chunk in full, and the question before it is forgotten."""

from datetime import datetime

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding

from studio_tui.recall.index.catalog import Chunk
from studio_tui.render.pieces import Line, Paragraph, Piece
from studio_tui.render.recall import FORGETTING, chunk_pieces
from studio_tui.render.text import ACCENT, line
from studio_tui.ui.dialogs import Dialog
from studio_tui.ui.widgets.bars import Bar, keyed
from studio_tui.ui.widgets.panes import Pane
from studio_tui.ui.widgets.viewer import Viewer

TEXT_WIDTH = 76


class ChunkDialog(Dialog[str]):
    """Gives the action that was chosen in it."""

    BINDINGS = [
        Binding("enter,q", "close", priority=True),
        Binding("d", "dismiss('forget')"),
        Binding("U", "dismiss('restore')"),
        Binding("o", "dismiss('conversation')"),
    ]

    def __init__(self, chunk: Chunk, now: datetime) -> None:
        super().__init__()
        self._chunk, self._now = chunk, now

    def compose(self) -> ComposeResult:
        change = ("U", "restore", "U") if self._chunk.state == "forgotten" else ("d", "forget", "d")
        keys = change, ("o", "conversation", "o"), ("Esc", "close", "escape")
        yield _pane(f"Chunk {self._chunk.id}", chunk_pieces(self._chunk, self._now), *keys)


class ForgetDialog(Dialog[bool]):
    BINDINGS = [Binding("y", "dismiss(True)"), Binding("n,q", "close")]

    def __init__(self, chunk: Chunk) -> None:
        super().__init__()
        self._chunk = chunk

    def compose(self) -> ComposeResult:
        quoted = line(self._chunk.text, ACCENT)
        quoted.truncate(4 * TEXT_WIDTH, overflow="ellipsis")
        pieces: list[Piece] = [Paragraph(quoted)]
        for paragraph in FORGETTING.split("\n"):
            pieces += [Line(), Paragraph(Text(paragraph))]
        yield _pane(f"Forget chunk {self._chunk.id}?", pieces, ("y", "forget", "y"), ("n", "keep", "n"))


def _pane(title: str, pieces: list[Piece], *keys: tuple[str, str, str]) -> Pane:
    viewer, bar = Viewer(), Bar()
    viewer.set_pieces(pieces)
    bar.set_labels([keyed(*key) for key in keys])
    pane = Pane(title, viewer, bar)
    pane.styles.height = sum(len(piece.lines(TEXT_WIDTH)) for piece in pieces) + 4
    return pane
