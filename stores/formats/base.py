"""What a format of database must say."""

from abc import abstractmethod
from collections.abc import Sequence

from stores.db.base import Database
from stores.db.table import Table
from stores.decoder import Decoder
from stores.reader import MemoryReader


class Format(Decoder):
    """A decoder that can also find its tables. Every one is imported at each launch, so keep that quick."""

    marks: Sequence[set[str]]
    """For each kind of table that it reads, columns that tell that table from others, as `Table.keys`."""
    usual_files: Sequence[str] = ()
    """Where the framework keeps its SQLite file unless told otherwise, as patterns for `glob`."""

    @abstractmethod
    async def find(self, db: Database, tables: Sequence[Table]) -> Sequence[MemoryReader]:
        """A reader for each set of tables that is this format's. `tables` are those that fit a mark."""

    def may_own(self, table: Table) -> bool:
        return any(table.has(mark) for mark in self.marks)
