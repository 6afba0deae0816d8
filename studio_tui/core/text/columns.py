"""Finds values by the name of their column: in CSV, in what `psql` prints, in Markdown, and in an INSERT."""

import re
from collections.abc import Iterable, Iterator

from studio_tui.core.text.detection import Detector, Found, Kind
from studio_tui.core.text.named_values import can_be, is_ordinary_word, is_placeholder
from studio_tui.core.text.names import HINT, kind_named

_LINE = re.compile(r"[^\r\n]++")
_RULER = re.compile(r"[\s|+:=─┼├┤-]*+")
_HEADING = re.compile(r"""[\s"'`*]*+(?:[^\W\d][\w.-]*+(?: \w++){0,2}+)?[\s"'`*]*+""")
_CELLS = {mark: re.compile(rf"""(?:^|{re.escape(mark)})((?:"[^"]*+"|[^{mark}])*+)""") for mark in "|│\t,;"}
_INSERT = re.compile(r"(?i)\(([\w\s,\"`]{1,2000}+)\)\s*+values\s*+")
_ROW = re.compile(r"\s*+,?\s*+\(((?:'[^']*+'|\([^()]{0,200}+\)|[^()'])*+)\)")
_SQL_VALUE = re.compile(r"(?:^|,)((?:'[^']*+'|\([^()]*+\)|[^,])*+)")


def _tables(text: str) -> Iterator[Found]:
    kinds: list[Kind | None] = []
    cells_in = _CELLS[","].finditer
    for line in _LINE.finditer(text):
        if _RULER.fullmatch(line[0]):
            continue
        if kinds and len(cells := list(cells_in(line[0]))) == len(kinds):
            yield from _private_cells(cells, kinds, line.start())
        elif mark := next((mark for mark in _CELLS if mark in line[0]), None):
            cells_in = _CELLS[mark].finditer
            kinds = _kinds_of([cell[1] for cell in cells_in(line[0])], mark)
        else:
            kinds = []


def _kinds_of(headings: list[str], mark: str) -> list[Kind | None]:
    """Nothing unless these cells are the headings of a table with a private column."""
    is_code = mark in ",;" and (headings[-1].strip() == "" or any(one.startswith(" ") for one in headings))
    if is_code or not all(map(_HEADING.fullmatch, headings)):
        return []
    kinds = [kind_named(heading.strip()) for heading in headings]
    return kinds if any(kinds) else []


def _inserts(text: str) -> Iterator[Found]:
    for insert in _INSERT.finditer(text):
        kinds, at = [kind_named(name) for name in insert[1].split(",")], insert.end()
        while any(kinds) and (row := _ROW.match(text, at)):
            cells = list(_SQL_VALUE.finditer(row[1]))
            literals = [kind if "'" in cell[1] else None for cell, kind in zip(cells, kinds, strict=False)]
            yield from _private_cells(cells, literals, row.start(1))
            at = row.end()


def _private_cells(cells: Iterable[re.Match[str]], kinds: list[Kind | None], offset: int) -> Iterator[Found]:
    for cell, kind in zip(cells, kinds, strict=False):
        value = cell[1].strip(" \"'`")
        if kind and can_be(kind, value) and not (is_placeholder(value) or is_ordinary_word(value)):
            start = offset + cell.start(1) + cell[1].index(value)
            yield Found(start, start + len(value), kind)


_HEADING_CLUE = rf"""{HINT}(?: [0-9A-Za-z]+)?["'`* ]*"""
_LAST_HEADING_CLUE = rf"""(?:[|│\t][ "'`*]*(?:[A-Za-z]+ )*|[,;]"?)[0-9A-Za-z_.-]*{_HEADING_CLUE}[\r\n]"""
COLUMNS = (
    Detector(rf"{_HEADING_CLUE}(?:[|│\t]|[,;][^ ])|{_LAST_HEADING_CLUE}", _tables, reads_names=True),
    Detector(r"(?i-u)\)\s*values", _inserts),
)
