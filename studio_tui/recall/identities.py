"""Which of the index's sources a store is, also after a move or a copy, or if it has no name."""

import asyncio
import secrets
from contextlib import suppress
from pathlib import Path

from stores import StoreError
from stores.times import iso
from studio_tui.core.project.sources import Source
from studio_tui.core.workspace import Workspace
from studio_tui.recall.index import catalog, documents, sources
from studio_tui.recall.index.file import Db, Index, IndexFull
from studio_tui.recall.index.forgetting import GRACE
from studio_tui.recall.index.owners import KNOWLEDGE
from studio_tui.recall.index.sources import IndexedSource, address_of, tables_of
from studio_tui.recall.verifying import has_same_conversations
from studio_tui.recall.words import storable

SAMPLES = 10
"""So many of a source's oldest conversations, and of its newest, are looked for in a store."""
UNNAMED = "unnamed:"


class Identities:
    """Finds the identities of a project's sources in one index."""

    def __init__(self, workspace: Workspace, index: Index) -> None:
        self._workspace = workspace
        self._index = index
        self._unnamed: dict[str, str] = {}
        self._resolving = asyncio.Lock()

    async def of(self, source: Source) -> str:
        known = await self._index.read(sources.every) if self._index.exists else []
        if source.store and not source.store.is_named:
            async with self._resolving:
                return await self._of_unnamed(source, known)
        if source.store and not source.available:
            # A store that is unreachable is not a cleared one: what was indexed of it is still there.
            within = [one.identity for one in known if self._may_be(one.identity, source)]
            if len(within) == 1:
                return within[0]
        identity = storable(source.reader.identity)
        if all(one.identity != identity for one in known):
            for one in known:
                if _has_left(one) and await self._is_copy(one, source):
                    with suppress(IndexFull):
                        await self._index.write(sources.rename, one.id, identity)
                        break
                    return one.identity
        return identity

    async def copies_of(self, source: Source) -> list[IndexedSource]:
        """What the index has of the same store under other addresses, which the project no longer gives."""
        return [one for one in await self._others() if await self._is_copy(one, source)]

    async def drop_old_copies(self) -> None:
        """Delete what was indexed under an address that is no longer used.

        A store that is merely not in use stays, since only the index has the rows that were compacted.
        """
        cutoff = iso(self._workspace.clock() - GRACE)
        for one in await self._others():
            is_unused = one.used_at <= cutoff
            if one.identity.startswith(KNOWLEDGE):
                is_old = is_unused or _has_left(one)
            elif is_unused and (_has_left(one) or one.identity.startswith(UNNAMED)):
                is_old = True
            else:
                is_old = (is_unused or _has_left(one)) and await self._is_copy_of_any(one)
            if is_old:
                await self._index.write(_drop, one.id)

    def _may_be(self, identity: str, source: Source) -> bool:
        """Whether these are the tables that an unreachable source's target and agents ask for."""
        address, *names = _address_and_schemas(source)
        names += [
            one.source for one in self._workspace.setup.agents if one.source and one.id in source.agent_ids
        ]
        tables = tables_of(identity)
        is_chosen = all(name in (tables, tables.rpartition(".")[0]) for name in names)
        return address in (identity, address_of(identity)) and is_chosen

    async def _others(self) -> list[IndexedSource]:
        """The index's sources that are not this project's."""
        workspace = self._workspace
        stores = [one for one in workspace.sources if one.store]
        own = {await self.of(one) for one in stores if one.available}
        addresses = {_address_and_schemas(one)[0] for one in stores}
        addresses.add(storable(f"{KNOWLEDGE}{workspace.setup.base.resolve()}"))
        known = await self._index.read(sources.every)
        return [
            one
            for one in known
            if one.identity not in own and not addresses & {one.identity, address_of(one.identity)}
        ]

    async def _of_unnamed(self, source: Source, known: list[IndexedSource]) -> str:
        """A custom store without an `identity` is known by its class, its agents and its conversations."""
        if source.ref not in self._unnamed:
            kind = storable(source.store.label if source.store else "")
            start = storable(f"{UNNAMED}{kind}:{','.join(source.agent_ids)}:")
            taken = self._unnamed.values()
            alike = [one for one in known if one.identity == kind or one.identity.startswith(start)]
            alike = [one for one in alike if one.identity not in taken]
            if len(alike) == 1 and not source.available:
                return alike[0].identity
            _ = source.reader  # This raises the reason why it is unavailable.
            same = [one.identity for one in alike if await self._has_conversations_of(one, source)]
            self._unnamed[source.ref] = same[0] if same else start + secrets.token_hex(4)
        return self._unnamed[source.ref]

    async def _is_copy_of_any(self, indexed: IndexedSource) -> bool:
        return any([await self._is_copy(indexed, source) for source in self._workspace.sources])

    async def _is_copy(self, indexed: IndexedSource, source: Source) -> bool:
        if indexed.identity.startswith(KNOWLEDGE) or not source.available:
            return False
        with suppress(StoreError):
            same_tables = tables_of(indexed.identity) == tables_of(storable(source.reader.identity))
            return same_tables and await self._has_conversations_of(indexed, source)
        return False

    async def _has_conversations_of(self, indexed: IndexedSource, source: Source) -> bool:
        samples = await self._index.read(catalog.samples, indexed.id, SAMPLES)
        return await has_same_conversations(source.reader, samples)


def _address_and_schemas(source: Source) -> list[str]:
    return storable(source.store.identity if source.store else "").split("?schema=")


def _has_left(indexed: IndexedSource) -> bool:
    """Whether it is a file or a folder that is no longer there."""
    path = address_of(indexed.identity).removeprefix(KNOWLEDGE)
    with suppress(OSError):  # Of a folder that we may not enter, nothing is known.
        return path.startswith("/") and not Path(path).exists()
    return False


def _drop(db: Db, source: int) -> None:
    documents.remove(db, source, documents.stamps(db, source))
    sources.delete_if_empty(db, source)
