"""A chunk in full, the question before it is forgotten, and the closest chunks that then remain."""

from datetime import datetime

from rich.text import Text
from textual.binding import Binding

from studio_tui.recall.index.catalog import Chunk
from studio_tui.recall.pruning import Forgetting
from studio_tui.render.forgetting import CLOSEST, plan_pieces
from studio_tui.render.pieces import Piece
from studio_tui.render.recall import chunk_heading, chunk_pieces, chunk_preview
from studio_tui.render.table import fit
from studio_tui.ui.dialogs.base import Dialog, Result
from studio_tui.ui.widgets.bar import Bar, key_item
from studio_tui.ui.widgets.lazy_list import LazyList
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

    def __init__(self, plan: Forgetting) -> None:
        keys = ("y", "forget", "y"), ("n", "keep", "n")
        super().__init__(f"Forget chunk {plan.chunk.id}?", plan_pieces(plan), *keys)


class ClosestDialog(Dialog[Chunk]):
    """Answers the chunk that is to be forgotten too."""

    BINDINGS = [Binding("d", "forget"), Binding("n,q,enter", "close", priority=True)]

    def __init__(self, told: str, closest: list[Chunk]) -> None:
        self._rows: LazyList[Chunk] = LazyList(_closest_row, lambda one: one.id, id="closest")
        self._rows.row_lines = 2
        self._closest = closest
        keys = Bar(key_item("d", "forget it too", "d"), key_item("Esc", "keep them", "escape"))
        super().__init__(f"{told} {CLOSEST}", self._rows, keys, height=2 * len(closest) + 4)

    def on_mount(self) -> None:
        self._rows.set_items(self._closest)

    def action_forget(self) -> None:
        self.dismiss(self._rows.current)


def _closest_row(chunk: Chunk, width: int) -> list[Text]:
    return [fit(chunk_preview(chunk), width), fit(Text.assemble("  ", chunk_heading(chunk)), width)]
