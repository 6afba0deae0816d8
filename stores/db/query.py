"""SQL with its values, and the pieces of SQL that every database shares."""

from collections.abc import Callable, Sequence
from typing import Any

Row = Sequence[Any]


class Query:
    """SQL with its values: `q = Query(); q.of(f"... WHERE id = {q.bind(ref)}")`."""

    __slots__ = ("functions", "may_spill", "params", "sql")

    def __init__(self, sql: str = "", may_spill: bool = False) -> None:
        self.sql = sql
        self.params: list[Any] = []
        self.functions: dict[str, Callable[[Any], bool]] = {}
        """Tests of one value that the SQL calls by name. Only SQLite can."""
        self.may_spill = may_spill
        """It sorts only ids and times, so a very large sort may use a temporary file."""

    def bind(self, value: Any) -> str:
        # No driver accepts a lone surrogate, which a command line can hold.
        self.params.append(value.encode(errors="replace").decode() if isinstance(value, str) else value)
        return f"${len(self.params)}"

    def declare(self, test: Callable[[Any], bool]) -> str:
        """The name of a new SQL function, which is false for NULL."""
        name = f"test_{len(self.functions)}"
        self.functions[name] = lambda cell: cell is not None and test(cell)
        return name

    def of(self, sql: str) -> "Query":
        self.sql = sql
        return self


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def limit_clause(offset: int, limit: int | None) -> str:
    most = 2**62
    return f"LIMIT {most if limit is None else min(limit, most):d} OFFSET {min(offset, most):d}"


def as_text(column: str) -> str:
    return f"CAST({column} AS TEXT)"


def like_literal(text: str) -> str:
    """`text` as part of a pattern for `LIKE ... ESCAPE '^'`."""
    return text.replace("^", "^^").replace("%", "^%").replace("_", "^_")
