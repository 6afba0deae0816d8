"""Cuts a table into parts that can be read apart, and notices when that has stopped being safe."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace

from stores.db.base import Database, Query, Row, Table
from stores.errors import StoreError

MOST_PARTS = 2000


@dataclass(frozen=True)
class Sweep:
    """A table's addresses as they were when a scan began, or some of them. It pickles."""

    table: Table
    span: range
    numbering: Hashable

    @classmethod
    async def begin(cls, db: Database, table: Table) -> "Sweep":
        numbering = await db.scanning.numbering(table)
        return cls(table, await db.extent(table), numbering)

    def parts(self, db: Database, rows: int, first_rows: int | None = None) -> Iterator["Sweep"]:
        """From the newest end. They start small, if a first answer is to come soon.

        A server gets twice the rows, to save round trips; with more, it would group them on its disk.
        """
        scanning, (start, stop) = db.scanning, (self.span.start, self.span.stop)
        widest = rows * (2 if scanning.is_remote else 1) // scanning.rows_an_address
        widest = max(widest, (stop - start) // MOST_PARTS, 1)  # rowids can have huge gaps
        width = max(first_rows // scanning.rows_an_address, 1) if first_rows else widest
        while stop > start:
            yield replace(self, span=range(max(start, stop - width), stop))
            stop, width = stop - width, min(width * (4 if scanning.is_remote else 2), widest)

    async def fetch(self, db: Database, query: Callable[[range], Query]) -> list[Row]:
        rows = await db.fetch_range(query, self.span)
        if not db.scanning.is_remote:  # there it would cost a round trip a part
            await self.check(db)
        return rows

    async def check(self, db: Database) -> None:
        """Raises if rows have moved, since the parts may then have missed some, or met them twice."""
        if await db.scanning.numbering(self.table) != self.numbering:
            cause = "the database was vacuumed, migrated or replaced during the scan"
            raise StoreError(db.label, cause, "Try again.")
