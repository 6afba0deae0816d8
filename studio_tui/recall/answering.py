"""From a query to hits that the source has confirmed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from stores import StoreError
from studio_tui.core.project.sources import Source
from studio_tui.core.workspace import Workspace
from studio_tui.recall import knowledge
from studio_tui.recall.index import documents, keys, sources
from studio_tui.recall.index.file import Db, Index, IndexFull
from studio_tui.recall.indexing import Indexer, Progress
from studio_tui.recall.scope import MemoryOwner, Ownership, Scope, agent_for
from studio_tui.recall.searching.hits import RecallHit, search
from studio_tui.recall.searching.query import parse_query
from studio_tui.recall.verifying import find_stale
from studio_tui.recall.words import storable

if TYPE_CHECKING:
    from studio_tui.recall.searching.encoder import Encoder

MAX_QUERY_CHARS = 10_000


@dataclass
class Answerer:
    """Answers a query for one scope. On a full disk it answers from what is indexed."""

    workspace: Workspace
    index: Index
    encoder: "Encoder | None"
    scope: Scope
    source: Source
    identity: str

    async def answer(self, text: str, max_chars: int) -> list[RecallHit]:
        scope, encoder = self.scope, self.encoder
        indexer = Indexer(self.workspace, self.index, in_call=True)
        owners = {self.identity: scope.owner}
        if (agent := agent_for(self.workspace, scope.agent, self.source)) and agent.knowledge:
            owners[knowledge.identity(agent, self.workspace.setup.base)] = MemoryOwner(None, None)
            with suppress(IndexFull):
                await indexer.update_knowledge(agent)
        query = parse_query(storable(text[:MAX_QUERY_CHARS]), self.workspace.clock().date())
        checked: set[int] = set()
        wrong: set[int] = set()

        def scopes(db: Db) -> list[int]:
            return [found for owner in owners.items() if (found := sources.find_scope(db, *owner))]

        def find(db: Db) -> list[RecallHit]:
            return search(db, scopes(db), scope.agent, query, max_chars, encoder, wrong | self._current(db))

        while True:
            if encoder:
                with suppress(IndexFull):
                    await embed(self.index, encoder, await self.index.read(scopes))
            hits = await self.index.read(find)
            if not await self._mend(indexer, hits, checked, wrong):
                return hits

    def _current(self, db: Db) -> set[int]:
        """The slots of the conversation that is going on."""
        name = self.scope.conversation
        own = name and sources.find_scope(db, self.identity, self.scope.owner)
        return set(documents.slots_named(db, own, storable(name))) if name and own else set()

    async def _mend(
        self, indexer: Indexer, hits: Sequence[RecallHit], checked: set[int], wrong: set[int]
    ) -> bool:
        """Ask the source about the hits, and index anew what has changed. True if anything has.

        The slots of conversations that are wrong and cannot be indexed anew are added to `wrong`.
        """
        chunks = [hit.chunk for hit in hits if hit.chunk.role != "knowledge" and hit.chunk.key not in checked]
        checked.update(chunk.key for chunk in chunks)
        try:
            stale = await find_stale(self.source.reader, Ownership.of(self.workspace, self.source), chunks)
        except StoreError:
            return False
        try:
            await indexer.reread(self.source, self.identity, stale.wrong, stale.updated)
        except StoreError:
            wrong.update(keys.slot_of(chunk.key) for chunk in chunks if chunk.ref in stale.wrong)
            return bool(stale.wrong)
        return bool(stale.wrong or stale.updated)


async def embed(
    index: Index, encoder: "Encoder", scopes: Sequence[int], progress: Progress = lambda *_: None
) -> None:
    from studio_tui.recall.searching.semantic import embed_missing

    await embed_missing(index, encoder, list(map(keys.of_scope, scopes)), progress)
