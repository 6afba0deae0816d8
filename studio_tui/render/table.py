"""Aligned columns, for a command's table and for a row of a list alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rich.text import Text

from studio_tui.render.text import MUTED, line

Cell = Text | str
GAP = 2
_SPARKS = "▁▂▃▄▅▆▇"  # With the full block, plots that lie above each other would run together.
_EIGHTHS = " ▏▎▍▌▋▊▉"


@dataclass(frozen=True)
class Column:
    title: str
    width: int = 0
    """Its cells on a screen, or the least if it is flexible. A command's table measures its own."""
    right: bool = False
    flexible: bool = False
    """A flexible column takes the room that is left, and is cut when there is too little."""
    optional: int = 0
    """Where not all fit, the column with the highest number goes first. 0 always stays."""


def fit(text: Cell, width: int, right: bool = False) -> Text:
    """The text, padded or cut to exactly `width` cells."""
    return Text.assemble(*_padded(text, width, right))


def _padded(cell: Cell, width: int, right: bool) -> list[Text | str]:
    if width <= 0:
        return []
    text = cell if isinstance(cell, Text) else line(cell)
    if (spare := width - text.cell_len) < 0:
        text, right = text.copy(), False
        text.truncate(width, overflow="ellipsis")
        spare = width - text.cell_len
    return [" " * spare, text] if right else [text, " " * spare]


def sides(left: Cell, right: Cell, width: int) -> Text:
    """`left`, cut if need be, with `right` at the far edge."""
    right = right if isinstance(right, Text) else line(right)
    if not right or right.cell_len + 4 > width:
        return fit(left, width)
    return Text.assemble(fit(left, width - right.cell_len - 1), " ", right)


def row(columns: Sequence[Column], cells: Sequence[Cell], width: int) -> Text:
    parts: list[Text | str] = []
    for index, room in _widths(columns, width).items():
        parts += [*_padded(cells[index], room, columns[index].right), " " * GAP]
    return Text.assemble(*parts[:-1])


def heading(columns: Sequence[Column], width: int) -> Text:
    return row(columns, [Text(column.title, MUTED) for column in columns], width)


def table(columns: Sequence[Column], rows: Sequence[Sequence[Cell]], width: int | None) -> Iterator[Text]:
    """Only flexible columns are ever cut, so that ids can be copied. Without a width, nothing is."""
    texts = [[cell if isinstance(cell, Text) else line(cell) for cell in cells] for cells in rows]
    natural = [
        max(len(column.title), *(cells[index].cell_len for cells in texts), 0)
        for index, column in enumerate(columns)
    ]
    measured = [
        replace(column, width=min(room, max(column.width, 16)) if column.flexible and width else room)
        for column, room in zip(columns, natural, strict=True)
    ]
    room = sum(natural) + GAP * (len(columns) - 1)
    if width is None or room <= width:
        measured = [replace(column, width=own) for column, own in zip(columns, natural, strict=True)]
    else:
        room = width
    for text in (heading(measured, room), *(row(measured, cells, room) for cells in texts)):
        text.rstrip()
        yield text


def _widths(columns: Sequence[Column], width: int) -> dict[int, int]:
    kept = dict(enumerate(columns))

    def spare() -> int:
        return width - sum(column.width for column in kept.values()) - GAP * (len(kept) - 1)

    while spare() < 0 and any(column.optional for column in kept.values()):
        del kept[max(kept, key=lambda index: kept[index].optional)]
    share = max(0, spare()) // max(1, sum(column.flexible for column in kept.values()))
    return {index: column.width + share * column.flexible for index, column in kept.items()}


def sparkline(values: Sequence[float], width: int) -> str:
    """The peak of each stretch of values, from zero up. A dot is none at all."""
    cells = min(len(values), max(width, 0))
    peaks = [max(values[len(values) * i // cells : len(values) * (i + 1) // cells]) for i in range(cells)]
    top = max(peaks, default=0) or 1
    return "".join(_SPARKS[round(peak / top * (len(_SPARKS) - 1))] if peak else "·" for peak in peaks)


def bar(share: float, width: int) -> str:
    whole, eighths = divmod(round(max(0.0, min(share, 1.0)) * width * 8), 8)
    return ("█" * whole + _EIGHTHS[eighths]).rstrip() or ("▏" if share > 0 else "")
