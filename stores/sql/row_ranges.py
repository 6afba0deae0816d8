"""Cuts a table into ranges of rows that can be read apart, and notices when that has stopped being safe."""

from collections.abc import Hashable
from dataclasses import dataclass

from stores.db.base import Database
from stores.db.table import Table
from stores.errors import StoreError
from stores.scans import ScanPart

MOST_PARTS = 2000


@dataclass(frozen=True)
class RowRange(ScanPart):
    """Some of a table's physical addresses, as they were numbered when a scan began."""

    table: Table
    addresses: range
    numbering: Hashable

    async def check(self, db: Database) -> None:
        """Raises if rows have moved, since the scan may then have missed some, or met them twice."""
        if await db.scanning.numbering(self.table) != self.numbering:
            cause = "the database was vacuumed, migrated or replaced during the scan"
            raise StoreError(db.label, cause, "Try again.")


async def row_ranges(db: Database, table: Table, rows: int, first_rows: int | None = None) -> list[RowRange]:
    """Ranges of about `rows` rows, newest first. They start at `first_rows` if an answer is to come soon.

    A server gets twice the rows, to save round trips. With more, it would group them on its disk.
    """
    scanning = db.scanning
    numbering, left = await scanning.numbering(table), await db.extent(table)
    widest = rows * (2 if scanning.is_remote else 1) // scanning.rows_an_address
    widest = max(widest, len(left) // MOST_PARTS, 1)  # Rowids can have huge gaps.
    width = max(first_rows // scanning.rows_an_address, 1) if first_rows else widest
    ranges = []
    while left:
        newest, left = left[-width:], left[:-width]
        ranges.append(RowRange(len(newest), table, newest, numbering))
        width = min(width * (4 if scanning.is_remote else 2), widest)
    return ranges
