"""Breaks text into lines. It is several times faster than Rich's own, which matters for paging."""

import re
from collections.abc import Iterator, Sequence

from rich.cells import cell_len, chop_cells
from rich.text import Text

Units = Sequence[re.Pattern[str]]
"""What stays together on a line. A match that is longer than a line is split by the next pattern."""

_STRING = r'"(?:[^"\\]|\\.?)*"?'
WORDS: Units = [re.compile(" *[^ ]+")]
DOTTED: Units = [re.compile("[^·]+·?|·"), *WORDS]
"""The parts of what `joined` makes."""
JSON_VALUES: Units = [
    re.compile(rf'(?:{_STRING}|[^",])+,?|,'),  # A key with its value.
    re.compile(rf'(?:{_STRING}|[^":])+:?|:'),  # A key, or a value.
    *WORDS,
]


def wrap(text: Text, width: int, hang: int = 0, units: Units = WORDS) -> list[Text]:
    """Lines after the first are indented by `hang`."""
    lines: list[Text] = []
    width = max(width, 2)  # room for one wide character
    for paragraph in text.split(allow_blank=True) if "\n" in text.plain else (text,):
        margin = min(hang, (width - 2) // 2)
        breaks = _breaks(paragraph.plain, width - margin * bool(lines), width - margin, units)
        for part in paragraph.divide(breaks) if breaks else (paragraph,):
            if breaks:
                part.rstrip()
            lines.append(Text.assemble(" " * margin, part) if lines and margin else part)
    return lines


def wrap_code(code: Text, width: int, units: Units = WORDS) -> list[Text]:
    """A line that is too long goes on under its own start, a little further in."""
    return [
        part
        for line in code.split(allow_blank=True)
        for part in wrap(line, width, len(line) - len(line.plain.lstrip()) + 2, units)
    ]


def _breaks(plain: str, first_width: int, width: int, units: Units) -> list[int]:
    """The offsets at which the lines after the first start."""
    measure = len if plain.isascii() else cell_len
    if measure(plain) <= first_width:
        return []

    def split(start: int, end: int, level: int) -> Iterator[re.Match[str]]:
        for unit in units[level].finditer(plain, start, end):
            if level + 1 < len(units) and measure(unit[0].lstrip(" ") if unit.start() else unit[0]) > width:
                yield from split(*unit.span(), level + 1)
            else:
                yield unit

    breaks, room = [], first_width
    for unit in split(0, len(plain), 0):
        needed = measure(unit[0])
        if needed <= room:
            room -= needed
            continue
        bare = unit[0].lstrip(" ")
        if unit.start() and measure(bare) <= width:
            breaks.append(unit.end() - len(bare))
            room = width - measure(bare)
            continue
        # Longer than a line: it starts where it stands and is cut wherever a line is full.
        head = chop_cells(unit[0], room)[0] if room > 1 else ""
        start = unit.start() + len(head)
        for part in chop_cells(unit[0][len(head) :], width):
            breaks.append(start)
            start += len(part)
            room = width - measure(part)
    return breaks
