"""Pieces to standard output, with every fold open."""

import io
import sys
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.text import Text

from studio_tui.render.pieces import Drawn, Line, Piece, unfolded
from studio_tui.render.table import Cell, Column, table
from studio_tui.render.text import MUTED, number

PIPE_WIDTH = 120


def print_pieces(pieces: Iterable[Piece]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for locales that lack a character
    console = Console(highlight=False)
    width = console.width if console.is_terminal else PIPE_WIDTH
    for piece in unfolded(pieces, everything=True):
        lines = piece.lines(width)
        for text in lines:
            text.rstrip()
        if console.is_terminal:
            console.print(Text("\n").join(lines), soft_wrap=True)
        else:
            sys.stdout.writelines(f"{text.plain}\n" for text in lines)


def listing(columns: Sequence[Column], rows: Sequence[Sequence[Cell]], total: int, empty: str) -> list[Piece]:
    """A command's table. It says so when there is more, and cuts nothing when it goes to a pipe."""
    if not rows:
        return [
            Line(Text(f"The offset is past the end: there are {number(total)}." if total else empty, MUTED))
        ]
    drawn = Drawn(lambda width: list(table(columns, rows, width if sys.stdout.isatty() else None)))
    more = f"{number(len(rows))} of {number(total)}. --limit 0 lists them all."
    return [drawn, Line(Text(more, MUTED))] if total > len(rows) else [drawn]
