"""All that the index holds on one user: handing it over, and erasing it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from stores import StoreError
from stores.models.base import Json, present
from stores.models.memory import Filter
from stores.times import iso
from studio_tui.core.project.sources import Source
from studio_tui.core.workspace import Workspace
from studio_tui.recall.activity import LoggedQuery
from studio_tui.recall.identities import Identities
from studio_tui.recall.index import catalog, chunks, erasures, keys, sources, tidying
from studio_tui.recall.index.catalog import Chunk
from studio_tui.recall.index.erasures import End
from studio_tui.recall.index.file import Db, Index
from studio_tui.recall.scope import MemoryOwner, Ownership, Scope, refuse_ambiguous, source_for
from studio_tui.recall.words import storable

_THEIRS = "source IN (SELECT value FROM json_each(?1)) AND user = ?2 AND (?3 IS NULL OR tenant = ?3)"


@dataclass
class UserData:
    """A user's chunks, with their whole text where some is withheld, and their logged queries."""

    owner: MemoryOwner
    chunks: list[Chunk] = field(default_factory=list)
    queries: list[LoggedQuery] = field(default_factory=list)
    vectors: int = 0
    elsewhere: list[str] = field(default_factory=list)
    """Other stores in the index that have a user with this id, who may be someone else."""

    @property
    def tenants(self) -> list[str | None]:
        return list(
            dict.fromkeys([*(one.tenant for one in self.chunks), *(one.tenant for one in self.queries)])
        )

    def body(self, now: datetime) -> Json:
        return self.counts() | {
            "chunks": [one.body(now) for one in self.chunks],
            "queries": [one.body() for one in self.queries],
        }

    def counts(self) -> Json:
        who = present(userId=self.owner.user, tenant=self.owner.tenant)
        return who | {"chunks": len(self.chunks), "vectors": self.vectors, "queries": len(self.queries)}


@dataclass
class Customer:
    """A user in the project's sources, or in the one named. Without a tenant, in every tenant."""

    workspace: Workspace
    index: Index
    identities: Identities
    scope: Scope

    async def export(self) -> UserData:
        chosen, ends = self._sources(), []
        if not self.index.exists:
            return UserData(self.scope.owner)
        for source in chosen:
            with suppress(StoreError):  # What is indexed of an unreachable source can still be given.
                ends += await self._conversation_ends(source)
        return await self.index.read(_gather, await self._identities(), self.scope.owner, ends)

    async def erase(self) -> UserData:
        """Gives what was erased. The sources must be readable, as they may hold more than is indexed."""
        owner, now = self.scope.owner, self.workspace.clock()
        ends = [end for source in self._sources() for end in await self._conversation_ends(source)]
        await self.index.read(sources.every)  # This makes the file, which must remember the erasure.
        erased = await self.index.write(_erase, await self._identities(), owner, ends, now)
        if not await self.index.outside_transaction(tidying.tidy, now):
            cause = "the user is no longer recalled, but a long read keeps their text in the file's bytes"
            raise StoreError(str(self.index.path), cause, "Erase them again when it has finished.")
        return erased

    def _sources(self) -> list[Source]:
        scope = self.scope
        if scope.agent or scope.source:
            return [source_for(self.workspace, scope.agent, scope.source)]
        for source in self.workspace.sources:
            refuse_ambiguous(self.workspace, source)
        return [source for source in self.workspace.sources if source.store]

    async def _identities(self) -> list[str]:
        found = []
        for source in self._sources():
            found.append(await self.identities.of(source))
            found += [copy.identity for copy in await self.identities.copies_of(source)]
        return found

    async def _conversation_ends(self, source: Source) -> list[End]:
        """With those whose tenant cannot be read. They are indexed as nobody's, but are this user's."""
        ownership, identity = Ownership.of(self.workspace, source), await self.identities.of(source)
        ends = []
        for ref in await source.reader.updates(Filter(self.scope.user)):
            if (outline := await source.reader.outline(ref)) and not outline.conversation.anonymous:
                one, last = outline.conversation, outline.positions[-1] if outline.positions else -1
                owner = ownership.owner(one)
                if self.scope.owner.tenant in (None, owner.tenant):
                    ends.append(
                        End(identity, owner.user, ref, storable(one.session_id), one.created_at, last)
                    )
        return ends


def _gather(db: Db, identities: Sequence[str], owner: MemoryOwner, ends: list[End]) -> UserData:
    theirs, data = _values(db, identities, owner), UserData(owner)
    for slot in _documents(db, theirs, ends):
        span = keys.of_slot(slot)
        held = db.execute("SELECT key FROM chunks WHERE key BETWEEN ? AND ?", span)
        data.chunks += catalog.load(db, [key for (key,) in held], whole=True)
        (vectors,) = db.execute("SELECT count(*) FROM vectors WHERE key BETWEEN ? AND ?", span).fetchone()
        data.vectors += vectors
    asked = db.execute(f"SELECT at, user, tenant, agent, results, text FROM queries WHERE {_THEIRS}", theirs)
    data.queries = [LoggedQuery(*row) for row in asked]
    holding = db.execute(
        """SELECT identity FROM sources WHERE id NOT IN (SELECT value FROM json_each(?1)) AND id IN (
               SELECT source FROM (SELECT source, user, tenant FROM scopes
                                   UNION ALL SELECT source, user, tenant FROM queries)
               WHERE user = ?2 AND (?3 IS NULL OR tenant = ?3))""",
        theirs,
    )
    data.elsewhere = [identity for (identity,) in holding]
    return data


def _erase(db: Db, identities: Sequence[str], owner: MemoryOwner, ends: list[End], now: datetime) -> UserData:
    erasures.note_user(db, [sources.add(db, one, now).id for one in identities], owner, iso(now))
    data, theirs = _gather(db, identities, owner, ends), _values(db, identities, owner)
    documents = _documents(db, theirs, ends)
    # A conversation that was cleared may come back with a backup.
    indexed = [
        End(documents[keys.slot_of(one.key)], one.user, one.ref, one.session_id, "", one.position)
        for one in data.chunks
    ]
    erasures.note_conversations(db, [*ends, *indexed], iso(now))
    chunks.delete(db, [one.key for one in data.chunks])
    # What they forgot stays forgotten, but there is nothing left to restore.
    db.execute(
        "UPDATE fingerprints SET forgetting = NULL"
        " WHERE forgetting NOT IN (SELECT forgetting FROM withheld WHERE forgetting NOTNULL)"
    )
    db.executemany("DELETE FROM documents WHERE slot = ?", [(slot,) for slot in documents])
    for table in "scopes", "queries":
        db.execute(f"DELETE FROM {table} WHERE {_THEIRS}", theirs)
    chunks.note_residue(db, "erased")
    return data


def _values(db: Db, identities: Sequence[str], owner: MemoryOwner) -> tuple[str | None, ...]:
    """What `_THEIRS` takes."""
    return json.dumps([one.id for one in sources.every(db) if one.identity in identities]), *owner


def _documents(db: Db, theirs: tuple[str | None, ...], ends: list[End]) -> dict[int, str]:
    """The slots of the user's conversations, each with the identity of its source."""
    rows = db.execute(
        f"""SELECT slot, identity FROM (SELECT id AS scope, source AS own FROM scopes WHERE {_THEIRS})
            JOIN sources ON sources.id = own JOIN documents ON slot BETWEEN {keys.slots_sql("scope")}
            UNION SELECT slot, identity FROM documents JOIN sources ON sources.id = source
            WHERE source IN (SELECT value FROM json_each(?1)) AND ref IN (SELECT value FROM json_each(?4))
            ORDER BY 1""",
        (*theirs, json.dumps([one.ref for one in ends if one.user is None])),
    )
    return dict(rows)
