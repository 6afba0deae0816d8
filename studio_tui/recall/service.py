"""Everything that recall does. The screen, the commands and the MCP server all call this."""

import asyncio
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Self

from stores import StoreError
from stores.models.base import Json, Page
from stores.models.memory import Filter
from studio_tui.core.project.agents import Agent
from studio_tui.core.project.sources import Source
from studio_tui.core.text.paths import expanded
from studio_tui.core.workspace import Workspace
from studio_tui.recall import activity, knowledge
from studio_tui.recall.activity import Activity
from studio_tui.recall.briefing.briefer import Briefer, Briefing
from studio_tui.recall.briefing.summaries import Summarizer
from studio_tui.recall.index import catalog, documents, forgetting, keys
from studio_tui.recall.index.catalog import Chunk, Holder, Selection
from studio_tui.recall.index.documents import Changes
from studio_tui.recall.index.file import Db, Index, default_path
from studio_tui.recall.indexing import Indexer, Progress
from studio_tui.recall.scope import Owners, Scope, agent_for, source_for
from studio_tui.recall.searching.hits import DEFAULT_MAX_CHARS, DEFAULT_MODEL, Hit, load_encoder, search
from studio_tui.recall.searching.query import parse_query
from studio_tui.recall.verifying import stale_refs
from studio_tui.recall.words import storable

if TYPE_CHECKING:
    from studio_tui.recall.searching.encoder import Encoder

MAX_QUERY_CHARS = 10_000


@dataclass
class Report:
    conversations: int
    files: int
    changes: Changes
    chunks: int
    skipped: list[StoreError]
    failed: bool

    def body(self) -> Json:
        read = {"conversations": self.conversations, "files": self.files}
        return read | asdict(self.changes) | {"chunks": self.chunks, "skipped": list(map(str, self.skipped))}


class Recall:
    """`async with Recall(workspace) as recall:`. Only `update` and `keep_current` create the index."""

    def __init__(
        self,
        workspace: Workspace,
        index: str | Path | None = None,
        *,
        semantic: bool = False,
        model: str | None = None,
        summarizer: str | None = None,
    ) -> None:
        self.workspace = workspace
        self.index = Index(expanded(index) if index else default_path())
        self._model = model or (DEFAULT_MODEL if semantic else None)
        self._encoder: Encoder | None = None
        self._summarizer = None if summarizer is None else Summarizer(summarizer)
        self._wiped_at: datetime | None = None
        self._versions: dict[Scope, Hashable] = {}
        self._updating = asyncio.Lock()

    async def __aenter__(self) -> Self:
        await self.use_model(self._model)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await asyncio.to_thread(self.index.close)

    @property
    def is_semantic(self) -> bool:
        return self._encoder is not None

    async def use_model(self, model: str | None) -> None:
        self._encoder = await asyncio.to_thread(load_encoder, model) if model else None

    async def open(self, *, create: bool = False) -> None:
        """Every use starts here, so that what is due is erased before anything is read."""
        if not (create or self.index.exists):
            raise StoreError(
                str(self.index.path), "there is no recall index yet", "`anvia-studio recall index` makes it."
            )
        await self.index.outside_transaction(forgetting.tidy, self.workspace.clock())

    async def update(
        self,
        *,
        agent: str | None = None,
        source: str | None = None,
        full: bool = False,
        progress: Progress = lambda *_: None,
    ) -> Report:
        """Index what is new (with `full`, everything) in one source or else all, and their knowledge."""
        workspace = self.workspace
        first = source_for(workspace, agent, source)
        sources = [first] if agent or source else workspace.sources
        agents = [one for one in workspace.setup.agents if any(one.id in each.agent_ids for each in sources)]
        agents = [one for one in agents if one.knowledge and agent in (None, one.id)]
        if not (agents or any(one.available for one in sources)):
            _ = first.reader  # raises the reason, before any file is made
        indexer = Indexer(workspace, self.index, progress, full)
        async with self._updating:
            for one in sources:
                if isinstance(one.state, StoreError):
                    indexer.skipped.append(one.state)
                    indexer.failed |= one.store is not None
                else:
                    await indexer.update(one)
            for owner in agents:
                await indexer.update_knowledge(owner)
            await self.index.outside_transaction(forgetting.tidy, workspace.clock(), thorough=True)
            identities = [storable(one.reader.identity) for one in sources if one.available]
            identities += [knowledge.identity(one, workspace.setup.base) for one in agents]
            if self._encoder:
                await self._embed(await self.index.read(documents.scopes_of, identities), progress)
        chunks = await self.index.read(catalog.count_active, Selection(identities))
        return Report(
            indexer.conversations, indexer.files, indexer.changes, chunks, indexer.skipped, indexer.failed
        )

    async def keep_current(self, scope: Scope) -> list[StoreError]:
        """Index what is new for one user, and erase what is due. Gives what could not be read."""
        indexer = Indexer(self.workspace, self.index)
        async with self._updating:
            now = self.workspace.clock()
            daily = not self._wiped_at or now - self._wiped_at >= timedelta(days=1)
            await self.index.outside_transaction(forgetting.tidy, now, thorough=daily)
            self._wiped_at = now if daily else self._wiped_at
            version = await self.workspace.version()
            changed = self._versions.get(scope) != version
            if changed and not all(one.available for one in self.workspace.sources if one.store):
                await self.workspace.refresh()
            source = source_for(self.workspace, scope.agent, scope.source)
            if changed:
                try:
                    await indexer.update(source, scope.owner[0])
                    self._versions[scope] = version
                except StoreError as error:  # what is indexed can still be recalled
                    indexer.skipped.append(error)
                    await self.workspace.refresh()
            if (agent := agent_for(self.workspace, scope.agent, source)) and agent.knowledge:
                await indexer.update_knowledge(agent)
        return indexer.skipped

    async def search(
        self, text: str, scope: Scope, max_chars: int = DEFAULT_MAX_CHARS, *, log: bool = True
    ) -> list[Hit]:
        """Best first. `log=False` is for a person's trial, which must not pass for the agent's activity."""
        source = source_for(self.workspace, scope.agent, scope.source)
        identity, now = await self.identity(source), self.workspace.clock()
        await self.open()
        owners: list[tuple[str, str | None, str | None]] = [(identity, *scope.owner)]
        if (agent := agent_for(self.workspace, scope.agent, source)) and agent.knowledge:
            await Indexer(self.workspace, self.index).update_knowledge(agent)
            owners.append((knowledge.identity(agent, self.workspace.setup.base), None, None))
        query = parse_query(storable(text[:MAX_QUERY_CHARS]), now.date())

        def scopes(db: Db) -> list[int]:
            return [found for owner in owners if (found := documents.find_scope(db, *owner))]

        checked: set[int] = set()
        while True:
            if self._encoder:
                await self._embed(await self.index.read(scopes))
            hits = await self.index.read(
                lambda db: search(db, scopes(db), scope.agent, query, max_chars, self._encoder)
            )
            if not await self._mend(source, hits, checked):
                break
        if log:
            await self.index.write(activity.log, identity, scope, text, len(hits), now)
        return hits

    async def briefing(
        self, scope: Scope, conversation: str | None = None, *, may_be_new: bool = False
    ) -> Briefing:
        """With `may_be_new`, a conversation that is not stored yet is no error."""
        if self.index.exists:
            await self.open()
        return await Briefer(self.workspace, self.index, scope, self._summarizer).brief(
            conversation, may_be_new
        )

    async def select(
        self,
        *,
        user: str | None = None,
        tenant: str | None = None,
        agent: str | None = None,
        source: str | None = None,
        exact: bool = False,
    ) -> Selection:
        """One source's chunks, with the knowledge of the agent if one is named."""
        identities = [await self.identity(source_for(self.workspace, agent, source))]
        identities += [knowledge.identity(one, self.workspace.setup.base) for one in self._agents(agent)]
        return Selection(identities, user and storable(user), tenant and storable(tenant), agent, exact)

    async def chunks(
        self, selection: Selection, offset: int = 0, limit: int | None = None, *, forgotten: bool = False
    ) -> Page[Chunk]:
        if not self.index.exists:
            return Page([], 0)
        await self.open()
        return await self.index.read(
            catalog.forgotten if forgotten else catalog.active, selection, offset, limit
        )

    async def chunk(self, chunk_id: str) -> Chunk:
        await self.open()
        return await self.index.read(catalog.find, chunk_id)

    async def forget(self, chunk_id: str) -> Chunk:
        def forget(db: Db) -> Chunk:
            forgetting.forget(db, catalog.find(db, chunk_id).key, self.workspace.clock())
            return catalog.find(db, chunk_id)

        await self.open()
        return await self.index.write(forget)

    async def restore(self, chunk_id: str) -> Chunk:
        def restore(db: Db) -> Chunk:
            chunk = catalog.find(db, chunk_id)
            if chunk.state == "erased":
                raise StoreError(chunk.id, "this chunk has been erased", "Restoring is possible for 45 days.")
            if chunk.state == "forgotten":
                forgetting.restore(db, chunk.key)
            if chunk.gone:
                return replace(chunk, state="restored", forgotten_at=None)
            return catalog.find(db, chunk_id)

        await self.open()
        return await self.index.write(restore)

    async def holders(self, *, agent: str | None = None, source: str | None = None) -> list[Holder]:
        await self.open()
        return await self.index.read(catalog.holders, await self.select(agent=agent, source=source))

    async def activity(
        self, selection: Selection, source: str | None = None, limit: int | None = 100
    ) -> Activity:
        if not self.index.exists:
            return Activity()
        await self.open()
        latest = None
        with suppress(StoreError):  # an unreachable source is not known to be going on
            newest = await source_for(self.workspace, selection.agent, source).reader.page(Filter(), limit=1)
            latest = next((one.updated_at for one in newest.items), None)
        return await self.index.read(activity.read, selection, limit, latest, self.workspace.clock())

    async def identity(self, source: Source) -> str:
        """A source that is unreachable is not a cleared one: what was indexed of it is still there."""
        if not source.available and source.store and self.index.exists:
            known = await self.index.read(documents.identity_within, storable(source.store.identity))
            if known:
                return known
        return storable(source.reader.identity)

    def _agents(self, agent: str | None) -> list[Agent]:
        return [one for one in self.workspace.setup.agents if one.id == agent and one.knowledge]

    async def _mend(self, source: Source, hits: Sequence[Hit], checked: set[int]) -> bool:
        """Ask the source about the hits, and index anew those that were cleared or changed since."""
        chunks = [hit.chunk for hit in hits if hit.chunk.role != "knowledge" and hit.chunk.key not in checked]
        checked.update(chunk.key for chunk in chunks)
        try:
            stale = await stale_refs(source.reader, Owners.of(self.workspace, source), chunks)
        except StoreError:
            return False
        if stale:
            await Indexer(self.workspace, self.index).reread(source, stale)
        return bool(stale)

    async def _embed(self, scopes: Sequence[int], progress: Progress = lambda *_: None) -> None:
        from studio_tui.recall.searching.semantic import embed_missing

        assert self._encoder
        await embed_missing(self.index, self._encoder, list(map(keys.of_scope, scopes)), progress)
