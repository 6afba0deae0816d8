"""Pieces to standard output, with every fold open."""

import io
import sys
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from rich.console import Console
from rich.segment import Segment, Segments
from rich.text import Text

from studio_tui.render.pieces import Drawn, Line, Piece, unfolded
from studio_tui.render.table import Cell, Column, table
from studio_tui.render.text import MUTED, number

PIPE_WIDTH = 120
LINES_A_WRITE = 200


def print_pieces(pieces: Iterable[Piece]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for locales that lack a character
    console = Console(highlight=False)
    shown = unfolded(pieces, everything=True)
    if not console.is_terminal:
        sys.stdout.writelines(f"{piece.piped(PIPE_WIDTH)}\n" for piece in shown)
        return
    width = console.width
    lines = (line for piece in shown for line in piece.lines(width))
    while some := list(islice(lines, LINES_A_WRITE)):
        console.print(Segments(chain.from_iterable(_segments(line, console) for line in some)), crop=False)


def _segments(line: Text, console: Console) -> Iterable[Segment]:
    """The line has been wrapped already, and `console.print` would do that again."""
    line.rstrip()
    return [*Segment.apply_style(line.render(console), console.get_style(line.style)), Segment.line()]


def listing(columns: Sequence[Column], rows: Sequence[Sequence[Cell]], total: int, empty: str) -> list[Piece]:
    """A command's table. It says so when there is more, and cuts nothing when it goes to a pipe."""
    if not rows:
        return [
            Line(Text(f"The offset is past the end: there are {number(total)}." if total else empty, MUTED))
        ]
    drawn = Drawn(lambda width: list(table(columns, rows, width if sys.stdout.isatty() else None)))
    more = f"{number(len(rows))} of {number(total)}. --limit 0 lists them all."
    return [drawn, Line(Text(more, MUTED))] if total > len(rows) else [drawn]
