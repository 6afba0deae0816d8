"""Studio's stores in a workspace: lists that span them, and look-ups by id."""

import asyncio
import heapq
from collections.abc import Awaitable, Callable, Sequence
from itertools import islice, repeat
from typing import Generic, TypeVar

from stores import StoreError
from stores.errors import Remedy
from stores.formats.studio.records import StudioRecords
from stores.models.base import Page
from stores.models.memory import Conversation, Filter
from stores.models.studio import Key
from studio_tui.core.project.sources import Source
from studio_tui.core.workspace import Workspace, ambiguous

T = TypeVar("T")
Studios = Sequence[StudioRecords]

FIRST_KEYS = 256
"""Picking the newest few is far cheaper than sorting all, and is what most visits need."""

_WHERE_TO_LOOK = {
    "session": Remedy.LIST_SESSIONS,
    "trace": Remedy.LIST_TRACES,
    "pipeline": Remedy.LIST_PIPELINES,
}


def studios_of(workspace: Workspace, source_ref: str | None = None) -> list[StudioRecords]:
    """Every Studio store, or those in a source's database. It raises the reason if there is none."""
    readers, subject = workspace.studios, ", ".join(dict.fromkeys(one.target for one in workspace.sources))
    if source_ref:
        source = workspace.source(source_ref)
        own, subject = source.reader, source.target
        beside = [one for one in readers if source.store and one.db.identity == source.store.identity]
        readers = [one for one in beside if one.memory is own] or beside
    if readers:
        return readers
    if workspace.studio_error and not source_ref:
        raise workspace.studio_error
    raise StoreError(
        subject.strip(", ") or "Studio",
        "no Studio session store here, and sessions, traces and pipelines are kept only there",
        "Name Studio's SQLite file with --db, or under [studio] db.",
    )


class Listing(Generic[T]):
    """A list, newest first, of any length. Its order is read once; its rows, when they are asked for."""

    def __init__(
        self,
        studios: Studios,
        keys: Callable[[StudioRecords, int | None], Awaitable[Page[Key]]],
        rows: Callable[[StudioRecords, Sequence[int]], Awaitable[dict[int, T]]],
        rowids: Callable[[StudioRecords, str], Awaitable[list[int]]],
    ) -> None:
        self._studios = studios
        self._keys = keys
        self._rows = rows
        self._rowids = rowids
        self._order: list[tuple[Key, int]] = []
        self._total: int | None = None
        self._reading = asyncio.Lock()

    async def page(self, offset: int = 0, limit: int | None = None) -> Page[tuple[StudioRecords, T]]:
        stop = None if limit is None else offset + limit
        total = await self._read_order(stop)
        wanted = self._order[offset:stop]
        loaded = await asyncio.gather(
            *(
                self._rows(studio, [key.rowid for key, owner in wanted if owner == number])
                for number, studio in enumerate(self._studios)
            )
        )
        found = [(owner, key.rowid) for key, owner in wanted if key.rowid in loaded[owner]]
        return Page([(self._studios[owner], loaded[owner][rowid]) for owner, rowid in found], total)

    async def rank(self, studio: StudioRecords, record_id: str) -> int | None:
        rowids = await self._rowids(studio, record_id)
        identities = [one.reader.identity for one in self._studios]
        for stop in (1, None) if rowids else ():
            await self._read_order(stop)
            for index, (key, owner) in enumerate(self._order):
                if key.rowid in rowids and identities[owner] == studio.reader.identity:
                    return index
        return None

    async def _read_order(self, stop: int | None) -> int:
        """Read the list's order up to `stop`, and return the total."""
        async with self._reading:
            total = self._total
            if total is None or len(self._order) < min(total, total if stop is None else stop):
                limit = FIRST_KEYS if stop is not None and stop <= FIRST_KEYS else None
                pages = await asyncio.gather(*(self._keys(studio, limit) for studio in self._studios))
                owned = (zip(page.items, repeat(number)) for number, page in enumerate(pages))
                self._order = list(islice(heapq.merge(*owned, reverse=True), limit))
                total = self._total = sum(page.total for page in pages)
            return total


async def look_up(
    studios: Studios, noun: str, name: str, names: Callable[[StudioRecords], Awaitable[list[str]]]
) -> tuple[StudioRecords, str]:
    """The store and id of the record with this id, or else of the only one whose id starts so."""
    found = await asyncio.gather(*map(names, studios))
    candidates = [(studio, one) for studio, some in zip(studios, found, strict=True) for one in some]
    candidates = [pair for pair in candidates if pair[1] == name] or candidates
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        raise StoreError(name or "''", f"no such {noun}", _WHERE_TO_LOOK[noun])
    raise ambiguous(name, noun, [f"{one}  {studio.db.label}" for studio, one in candidates])


async def session_of(studios: Studios, session_id: str) -> tuple[StudioRecords, str] | None:
    for studio in studios:
        if await studio.sessions.rowids(id=session_id):
            return studio, session_id
    return None


async def conversation_of(
    workspace: Workspace, studio: StudioRecords, session_id: str
) -> tuple[Source, Conversation]:
    """The session itself, or for an agent with memory, what it wrote there under the session's id."""
    readable = [source for source in workspace.sources if source.available]
    for source in sorted(readable, key=lambda source: source.reader.identity != studio.reader.identity):
        found = (await source.reader.page(Filter(session_id=session_id), limit=20)).items
        if found:  # the Playground names no user
            return source, min(found, key=lambda one: not one.anonymous)
    raise StoreError(session_id, "no source of memory has a conversation for this session")


def gone(noun: str, name: str) -> StoreError:
    return StoreError(name, f"this {noun} has been deleted", Remedy.READ_AGAIN)
