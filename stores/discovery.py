"""From a target to the readers for whatever it holds."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING

from stores.db.base import Database
from stores.db.sqlite.database import SqliteDatabase
from stores.db.sqlite.file import SqliteFile
from stores.db.table import Table
from stores.errors import StoreError
from stores.formats.registry import formats
from stores.formats.studio.format import StudioFormat
from stores.protocols import MemoryInspector
from stores.reader import MemoryReader
from stores.targets import SQLITE_MAGIC, FileTarget, Target, UrlTarget, mask, parse_target

if TYPE_CHECKING:
    from stores.formats.studio.records import StudioRecords

ENTRY_POINT_GROUP = "anvia_studio.stores"


@dataclass
class Contents:
    memories: list[MemoryReader] = field(default_factory=list)
    studios: "list[StudioRecords]" = field(default_factory=list)
    incarnation: Hashable = None

    @property
    def readers(self) -> list[MemoryReader]:
        return [*self.memories, *(studio.memory for studio in self.studios)]


class Store(ABC):
    """A place that may hold memory. Making one reads nothing."""

    label: str
    identity: str
    target: Target | None = None
    """Enough to open the store again in another process."""
    is_named = True
    """Whether its readers' identities tell it from every other store, also in another process."""
    can_be_reopened = False
    """Opening it again is cheap, so that worker processes may share a scan of it."""

    @abstractmethod
    async def inspect(self) -> Contents:
        """What it holds now. Raises StoreError."""

    async def close(self) -> None:  # noqa: B027 (most stores hold nothing open)
        """Let go of any connection."""


def usual_files() -> tuple[list[str], list[str]]:
    """Where Anvia, and where the others, keep a SQLite file unless told otherwise, as patterns for `glob`."""
    anvia, *others = formats()
    return [*anvia.usual_files], [pattern for format in others for pattern in format.usual_files]


def store_for(memory: object, base: Path | None = None) -> Store:
    """`memory` is a target, as text or parsed, or a store object. This never raises: `inspect` does."""
    try:
        if isinstance(memory, str | Path):
            memory = parse_target(str(memory), base)
        if isinstance(memory, FileTarget):
            return FileStore(memory)
        if not isinstance(memory, UrlTarget):
            return CustomStore(memory)
        if memory.scheme in ("postgres", "postgresql"):
            from stores.db.postgres.database import PostgresDatabase

            return DatabaseStore(PostgresDatabase(memory), memory)
        return _plugged_in(memory)
    except StoreError as error:
        return BrokenStore(error)


class DatabaseStore(Store):
    def __init__(self, db: Database, target: Target) -> None:
        self.db = db
        self.target = target
        self.can_be_reopened = True
        self.label = db.label
        self.identity = "?schema=".join([db.identity, *db.schemas])

    async def inspect(self) -> Contents:
        # The longest column of a mark is the least likely to be in the application's own tables.
        keys = {max(sorted(mark), key=len) for format in formats() for mark in format.marks}
        tables = await self.db.tables(keys)
        # Views mostly repeat tables that are here too, so they count only where the tables are not enough.
        found = await self._contents([table for table in tables if not table.is_view])
        chosen = [one for one in found.readers if not self.db.schemas or one.schema in self.db.schemas]
        if any(table.is_view for table in tables):
            with_views = await self._contents(tables)
            own = {reader.tables_name for reader in found.readers}
            kept = [one for one in with_views.memories if one.tables_name in own]
            found.memories = kept if chosen else with_views.memories
        if not found.readers:
            raise self._nothing_found(tables)
        if self.db.schemas:
            found.memories = self._in_chosen_schema(found.memories)
        found.incarnation = await self.db.incarnation()
        return found

    async def close(self) -> None:
        await self.db.close()

    async def _contents(self, tables: Sequence[Table]) -> Contents:
        found = Contents()
        for format in formats():
            if own := [table for table in tables if table.is_readable and format.may_own(table)]:
                readers = await format.find(self.db, own)
                if isinstance(format, StudioFormat):
                    found.studios += format.records_of(readers)
                else:
                    found.memories += readers
        return found

    def _in_chosen_schema(self, readers: list[MemoryReader]) -> list[MemoryReader]:
        """As Postgres does, take the first schema of a search path that has any."""
        for schema in self.db.schemas:
            if chosen := [reader for reader in readers if reader.schema == schema]:
                return chosen
        others = ", ".join(sorted({reader.schema for reader in readers}))
        cause = f"no memory tables in the schema {', '.join(self.db.schemas)}"
        raise StoreError(self.label, cause, f"Name one that has them with ?schema=, which are: {others}.")

    def _nothing_found(self, tables: Sequence[Table]) -> StoreError:
        known = [table for table in tables if any(format.may_own(table) for format in formats())]
        if hidden := [table.label for table in known if not table.is_readable]:
            hint = "Grant USAGE on the schema and SELECT on them, and a policy if row-level security is on."
            return StoreError(self.label, f"this role may not read {', '.join(hidden[:6])}", hint)
        titles = ", ".join(format.title for format in formats())
        hint = "Check that the agent's memory is kept here, that it has run once, and that you may read it."
        return StoreError(self.label, f"no memory tables in this database (looked for {titles})", hint)


class FileStore(DatabaseStore):
    """A SQLite database or a JSON export, told apart by their first bytes."""

    def __init__(self, target: FileTarget) -> None:
        self._file = SqliteFile(target.path, target.label)
        super().__init__(SqliteDatabase(self._file), target)

    async def inspect(self) -> Contents:
        state = self._file.state()
        self.can_be_reopened = state.header.startswith(SQLITE_MAGIC)  # An export would have to be read whole.
        if state.header.startswith(SQLITE_MAGIC):
            return await super().inspect()
        if state.header.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{"):
            from stores.formats.export.reader import read_export

            return Contents(list(await read_export(self._file.path, self.label)), [], state.inode)
        if not state.size:
            hint = "Run the agent once, so that it creates its tables."
            raise StoreError(self.label, "the file is empty", hint)
        hint = "Give the agent's memory file, or a UTF-8 file made by `export --format json`."
        raise StoreError(self.label, "not a SQLite database", hint)


class CustomStore(Store):
    """An object with an `inspector`, or an inspector itself."""

    def __init__(self, store: object, url: UrlTarget | None = None) -> None:
        self._inspector = getattr(store, "inspector", store)
        self._kind = str(getattr(store, "kind", None) or (url.scheme if url else type(store).__name__))
        self.label = url.label if url else self._kind
        self.identity = mask(url.url) if url else f"{self._kind}@{id(store):x}"
        if named := getattr(store, "identity", None):
            self.identity = str(named)
        self.is_named = bool(url or named)

    async def inspect(self) -> Contents:
        from stores.formats.custom.reader import InspectorReader

        if not isinstance(self._inspector, MemoryInspector):
            hint = "Give it one, with list_conversations and get_conversation."
            raise StoreError(self.label, "this store has no inspector", hint)
        reader = InspectorReader(self._inspector, self._kind, self.identity)
        await reader.listing()
        return Contents([reader])


class BrokenStore(Store):
    def __init__(self, error: StoreError) -> None:
        self._error = error
        self.label = self.identity = error.subject

    async def inspect(self) -> Contents:
        raise self._error


def _plugged_in(target: UrlTarget) -> Store:
    for entry in entry_points(group=ENTRY_POINT_GROUP, name=target.scheme):
        try:
            return CustomStore(entry.load()(target.url), target)
        except Exception as error:
            cause = f"{entry.value} raised {type(error).__name__}: {mask(str(error))}"
            raise StoreError(target.label, cause, "Check the URL and that package.") from None
    hint = "Use a SQLite path or a postgres:// URL, or install a package that adds this scheme."
    raise StoreError(target.label, f"unknown scheme {target.scheme!r}", hint)
