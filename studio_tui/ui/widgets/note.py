"""A few lines that neither scroll nor take the focus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions
from rich.text import Text
from textual.widgets import Static

from studio_tui.render.pieces import Piece


class Note(Static):
    def set_pieces(self, *pieces: Piece) -> None:
        self.update(_Renderable(pieces))


@dataclass
class _Renderable:
    pieces: Sequence[Piece]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        yield Text("\n").join(line for piece in self.pieces for line in piece.lines(options.max_width))
