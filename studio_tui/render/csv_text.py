"""CSV in which stored text stays text: no spreadsheet takes a cell for a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from studio_tui.render.text import one_line

# Some locales split cells at a semicolon, whatever the quotes.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[=+\-@＝＋－＠])")


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([_cell(cell) if type(cell) is str else cell for cell in row] for row in rows)
    return text.getvalue()


def _cell(text: str) -> str:
    shown = one_line(text)
    return _FORMULA.sub(r"\1'", shown) if ";" in shown or _FORMULA.match(shown) else shown
