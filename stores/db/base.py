"""What a reader may ask of a database. Queries are written once, against this."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from operator import eq
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from stores.db.scanning import Scanning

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

    def of(self, sql: str) -> "Query":
        self.sql = sql
        return self


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, str]
    """Each column's declared type, in lower case."""
    references: dict[str, str] = field(default_factory=dict)
    """For each foreign key column, the `label` of the table that it points to."""
    schema: str | None = None
    is_readable: bool = True
    is_view: bool = False
    """Its rows are those of other tables, here or on another server."""

    @cached_property
    def keys(self) -> dict[str, str]:
        """Its columns by a plain key, so that `scopeKey`, `scope_key` and `scope_key_json` need no cases."""
        return {name.lower().removesuffix("_json").replace("_", ""): name for name in self.columns}

    def has(self, keys: set[str]) -> bool:
        return self.keys.keys() >= keys

    def companion(self, candidates: "Sequence[Table]", in_any_schema: bool = False) -> "Table | None":
        """The one that belongs with this table: by a foreign key, or else by the name most like its own."""

        def closeness(other: Table) -> tuple[bool, int, int, int]:
            is_linked = other.label in self.references.values() or self.label in other.references.values()
            # The tables of a set share a prefix or a suffix. A backup's longer name comes second.
            ends = _shared_start(self.label, other.label), _shared_start(self.label[::-1], other.label[::-1])
            return is_linked, *ends, -len(other.label)

        near = [other for other in candidates if in_any_schema or other.schema == self.schema]
        return max(near, key=closeness, default=None)

    @property
    def label(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name

    @property
    def sql(self) -> str:
        return f"{quote(self.schema)}.{quote(self.name)}" if self.schema else quote(self.name)


def _shared_start(one: str, other: str) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def limit_clause(offset: int, limit: int | None) -> str:
    most = 2**62
    return f"LIMIT {most if limit is None else min(limit, most):d} OFFSET {min(offset, most):d}"


class Database(ABC):
    """A read-only connection. Every failure is a StoreError."""

    kind: Literal["sqlite", "postgres"]
    label: str
    """The target as the user typed it, less any password."""
    identity: str
    """The same for every spelling of the target."""
    schemas: Sequence[str] = ()
    """Those that the target chooses, in its order. Empty if it chooses none."""

    @abstractmethod
    async def tables(self, keys: Collection[str]) -> list[Table]:
        """At least the tables that have a column with one of these `Table.keys`."""

    @abstractmethod
    async def fetch(self, query: Query) -> list[Row]:
        """Run a query that touches few rows."""

    async def fetch_range(self, query: Callable[[range], Query], span: range) -> list[Row]:
        """Run `query` over parts that cover `span`, in order, and join the rows.

        A lock-free read must fit between two commits, so the database chooses the parts. An aggregate
        therefore comes back once a part.
        """
        return await self.fetch(query(span)) if span else []

    async def fetch_whole(self, query: Query, table: Table, columns: Sequence[str]) -> list[Row]:
        """Run a query that sorts or groups all of one table, and reads only these columns of it."""
        return await self.fetch(query)

    def shared_round_trips(self) -> AbstractContextManager[None]:
        """Within this, small queries that are asked at the same moment may go to a server as one."""
        return nullcontext()

    async def spare_connections(self) -> int | None:
        """How many more connections a scan may open, or None if they cost the database nothing."""
        return None

    def use_one_connection(self) -> None:  # noqa: B027
        """Open no second connection. A worker process asks this before its first read."""

    async def scan(self, table: Table, query: Callable[[range], Query]) -> list[Row]:
        """Run a query over all of a table. It must keep to its part with `self.within(...)`."""
        return await self.fetch_range(query, await self.extent(table))

    async def count(self, table: Table) -> int:
        return int((await self.fetch(Query(f"SELECT count(*) FROM {table.sql}")))[0][0])

    @abstractmethod
    async def extent(self, table: Table) -> range:
        """The physical addresses of a table's rows, roughly oldest first."""

    @abstractmethod
    async def version(self) -> Hashable:
        """A cheap value that changes whenever the data may have."""

    @abstractmethod
    async def incarnation(self) -> Hashable:
        """A value that changes when the file is replaced or the server restarts, as of the last `tables`."""

    @abstractmethod
    async def size(self, tables: Sequence[Table]) -> int:
        """Bytes on disk."""

    @abstractmethod
    async def close(self) -> None: ...

    @property
    @abstractmethod
    def scanning(self) -> "Scanning":
        """What search and usage need. It loads on first use."""

    # The dialect: each of these returns SQL.

    @abstractmethod
    def within(self, alias: str, part: range, query: Query) -> str:
        """The row of the table `alias` lies in this part of its extent."""

    @abstractmethod
    def among(self, column: str, declared_type: str, values: Sequence[str], query: Query) -> str:
        """The column has one of these values; its index is used."""

    @abstractmethod
    def contains(self, expression: str, text: str, query: Query) -> str:
        """The expression holds `text`, literally, in any case."""

    @abstractmethod
    def json_string(self, column: str, key: str) -> str:
        """The string under a top-level key. NULL for any other value, and for a cell that is not JSON."""

    @abstractmethod
    def byte_length(self, column: str) -> str:
        """The size of a JSON cell as text. It may be too low for small cells."""

    @abstractmethod
    def recency(self, time: str, ref: str) -> str:
        """One value that sorts as (time, ref) does."""

    def is_integer(self, column: str) -> str:
        """For an integer column, where the database lets one hold anything."""
        return "TRUE"

    def newest_first(self, table: Table) -> str:
        """The table, in the order that makes picking its newest rows cheapest."""
        return table.sql


def as_text(column: str) -> str:
    return f"CAST({column} AS TEXT)"


def like_literal(text: str) -> str:
    """`text` as part of a pattern for `LIKE ... ESCAPE '^'`."""
    return text.replace("^", "^^").replace("%", "^%").replace("_", "^_")
