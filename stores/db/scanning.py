"""The SQL that only scans of whole tables need, where the databases differ."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from datetime import datetime
from typing import Literal

from stores.db.prefilter import Prefilter
from stores.db.query import Query
from stores.db.table import Table


class Scanning(ABC):
    """A database's `scanning`."""

    is_remote: bool
    """A server does the work, so a scan should ask it seldom, and needs no processes of its own."""
    rows_an_address: int
    """About how many messages one step of an extent holds."""
    updates_move_rows: bool

    @abstractmethod
    async def numbering(self, table: Table) -> Hashable:
        """Changes whenever rows that nobody wrote may have got new addresses."""

    @abstractmethod
    def may_hold(self, cell: str, prefilter: Prefilter, query: Query, *, is_json: bool = True) -> str:
        """True for every cell that holds the prefilter's text, and for few others."""

    @abstractmethod
    def narrowed(
        self, part: range, source: str, condition: str, cells: list[str], prefilter: Prefilter, query: Query
    ) -> str:
        """As `Database.within`, for the table `m` of `source`.

        It may leave out any row that fails the condition, or in whose cells the text cannot be.
        """

    @abstractmethod
    def compare_time(self, cell: str, operator: Literal[">=", "<"], moment: datetime, query: Query) -> str:
        """NULL for a cell that is no time."""

    @abstractmethod
    def quarter(self, cell: str) -> str:
        """As `times.quarter_of` gives it. NULL for a cell that is no time."""

    @abstractmethod
    def json_at(self, cell: str, path: Sequence[str]) -> str:
        """The JSON text at this path. It is `null` if there is none, or the cell is not JSON."""

    @abstractmethod
    def json_array_of(self, column: str) -> str:
        """An aggregate that joins JSON texts into one array."""

    @abstractmethod
    def evaluated_first(self, select: str) -> str:
        """A subquery that is not merged into the query around it, so that only its columns are sorted."""
