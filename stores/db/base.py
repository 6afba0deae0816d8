"""What a reader may ask of a database. Queries are written once, against this."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Literal

from stores.db.query import Query, Row
from stores.db.table import Table

if TYPE_CHECKING:
    from stores.db.scanning import Scanning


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
        """The expression holds `text`, or what looks the same: see `fold`."""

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
