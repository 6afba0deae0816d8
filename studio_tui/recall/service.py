"""Everything that recall does. The screen, the commands and the MCP server all call this."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from stores import StoreError
from stores.models.base import Page
from stores.models.memory import Filter
from studio_tui.core.text.paths import expanded
from studio_tui.core.workspace import Workspace
from studio_tui.recall import activity, knowledge, pruning
from studio_tui.recall.activity import Activity
from studio_tui.recall.answering import Answerer, embed
from studio_tui.recall.briefing.briefer import Briefer
from studio_tui.recall.briefing.model import Briefing
from studio_tui.recall.briefing.summarizer import Summarizer
from studio_tui.recall.customer import Customer, UserData
from studio_tui.recall.identities import Identities
from studio_tui.recall.index import catalog, sources
from studio_tui.recall.index.catalog import Chunk, Selection, UserChunks
from studio_tui.recall.index.file import Index, default_path
from studio_tui.recall.indexing import Progress
from studio_tui.recall.pruning import Forgetting
from studio_tui.recall.scope import Scope, agent_for, source_for, tenant_notice
from studio_tui.recall.searching.hits import DEFAULT_MAX_CHARS, DEFAULT_MODEL, RecallHit, load_encoder
from studio_tui.recall.updating import Report, Updater
from studio_tui.recall.words import storable

if TYPE_CHECKING:
    from studio_tui.recall.searching.encoder import Encoder

LOG_PATIENCE = 0.25
"""Seconds that an answer waits for its query to be logged. Behind another write, that happens later."""


class Recall:
    """`async with Recall(workspace) as recall:`. Only indexing and erasing create the index."""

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
        self.identities = Identities(workspace, self.index)
        self.updater = Updater(workspace, self.index, self.identities)
        self._model = model or (DEFAULT_MODEL if semantic else None)
        self._encoder: Encoder | None = None
        self._summarizer = None if summarizer is None else Summarizer(summarizer)
        self._logging: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        await self.use_model(self._model)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        try:
            await asyncio.gather(*self._logging)
        finally:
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
        await self.updater.erase_what_is_due()

    # Indexing.

    async def update(
        self,
        *,
        agent: str | None = None,
        source: str | None = None,
        full: bool = False,
        progress: Progress = lambda *_: None,
    ) -> Report:
        """Index what is new (with `full`, everything) in one source or else all, and their knowledge."""
        report = await self.updater.update(agent, source, full, progress)
        if self._encoder:
            scopes = await self.index.read(sources.scopes_of, report.identities)
            await embed(self.index, self._encoder, scopes, progress)
        return report

    async def keep_current(self, scope: Scope) -> list[StoreError]:
        """Index what is new for one user, and erase what is due. Gives what could not be read."""
        problems = await self.updater.keep_current(scope)
        await self.updater.wipe_daily()
        return problems

    # What an agent gets.

    async def search(
        self, text: str, scope: Scope, max_chars: int = DEFAULT_MAX_CHARS, *, log: bool = True
    ) -> list[RecallHit]:
        """Best first. `log=False` is for a person's trial, which must not pass for the agent's activity."""
        source = source_for(self.workspace, scope.agent, scope.source)
        identity = await self.identities.of(source)
        await self.open()
        answerer = Answerer(self.workspace, self.index, self._encoder, scope, source, identity)
        hits = await answerer.answer(text, max_chars)
        if log:
            patience = 0 if self.index.is_writing else LOG_PATIENCE
            self._logging.add(logging := asyncio.create_task(self._log(identity, scope, text, len(hits))))
            logging.add_done_callback(self._logging.discard)
            await asyncio.wait([logging], timeout=patience)
        return hits

    async def briefing(
        self, scope: Scope, conversation: str | None = None, *, may_be_new: bool = False
    ) -> Briefing:
        """With `may_be_new`, a conversation that is not stored yet is no error."""
        if self.index.exists:
            await self.open()
        briefer = Briefer(self.workspace, self.index, self.identities, scope, self._summarizer)
        return await briefer.brief(conversation or scope.conversation, may_be_new)

    async def tenant_notice(self, scope: Scope, hits: list[RecallHit]) -> str | None:
        """For the operator alone: that the user's own chunks were missed for being another tenant's."""
        if any(hit.chunk.user for hit in hits):
            return None
        selection = await self.select(user=scope.user, agent=scope.agent, source=scope.source)
        users = await self.index.read(catalog.users, selection)
        return tenant_notice(scope, [one.tenant for one in users if one.user and one.chunks])

    # What a person sees and changes.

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
        setup = self.workspace.setup
        identities = [await self.identities.of(source_for(self.workspace, agent, source))]
        identities += [knowledge.identity(one, setup.base) for one in setup.agents if one.id == agent]
        return Selection(identities, user and storable(user), tenant and storable(tenant), agent, exact)

    async def chunks(
        self, selection: Selection, offset: int = 0, limit: int | None = None, *, forgotten: bool = False
    ) -> Page[Chunk]:
        if not self.index.exists:
            return Page([], 0)
        await self.open()
        listing = catalog.forgotten if forgotten else catalog.active
        return await self.index.read(listing, selection, offset, limit)

    async def chunk(self, chunk_id: str, *, agent: str | None = None, source: str | None = None) -> Chunk:
        """If an agent or a source is named, the chunk must be theirs."""
        selection = None
        if agent or source:
            only = agent_for(self.workspace, agent, source_for(self.workspace, agent, source))
            selection = await self.select(agent=only.id if only else agent, source=source)
        await self.open()
        chunk = await self.index.read(catalog.find, chunk_id)
        if selection and not await self.index.read(catalog.is_selected, chunk, selection):
            whose = f"agent {agent}" if agent else f"source {source}"
            raise StoreError(chunk.id, f"this chunk does not belong to {whose}", "Check the id.")
        return chunk

    async def plan_forgetting(self, chunk_id: str) -> Forgetting:
        """What forgetting the chunk would take."""
        await self.open()
        return await self.index.read(pruning.plan, chunk_id)

    async def forget(self, chunk_id: str) -> Chunk:
        return (await self.forget_with_turn(chunk_id)).chunk

    async def forget_with_turn(self, chunk_id: str) -> Forgetting:
        """As `forget`, and it tells what else went."""
        original = await pruning.with_secrets(self.workspace, await self.chunk(chunk_id))
        return await self.index.write(pruning.forget, chunk_id, self.workspace.clock(), original)

    async def closest(self, chunk: Chunk) -> list[Chunk]:
        if self._encoder:
            await embed(self.index, self._encoder, [chunk.scope])
        return await self.index.read(pruning.closest, chunk, self.workspace.clock(), self._encoder)

    async def restore(self, chunk_id: str) -> Chunk:
        """Undo the forgetting that took this chunk, for all that it took."""
        await self.open()
        return await self.index.write(pruning.restore, chunk_id)

    async def users(self, *, agent: str | None = None, source: str | None = None) -> list[UserChunks]:
        await self.open()
        return await self.index.read(catalog.users, await self.select(agent=agent, source=source))

    async def activity(
        self, selection: Selection, source: str | None = None, limit: int | None = 100
    ) -> Activity:
        if not self.index.exists:
            return Activity()
        await self.open()
        latest = None
        with suppress(StoreError):  # An unreachable source is not known to be going on.
            newest = await source_for(self.workspace, selection.agent, source).reader.page(Filter(), limit=1)
            latest = next((one.updated_at for one in newest.items), None)
        return await self.index.read(activity.read, selection, limit, latest, self.workspace.clock())

    async def export(self, scope: Scope) -> UserData:
        """All that the index holds on a user. Here, no tenant means every tenant, and no source all."""
        if self.index.exists:
            await self.open()
        return await Customer(self.workspace, self.index, self.identities, scope).export()

    async def erase(self, scope: Scope) -> UserData:
        """Take what `export` gives out of the file's bytes, and never index again what was said until now."""
        await asyncio.gather(*self._logging)
        return await Customer(self.workspace, self.index, self.identities, scope).erase()

    async def _log(self, identity: str, scope: Scope, text: str, results: int) -> None:
        with suppress(StoreError):  # The answer matters more than the log, as on a full disk.
            await self.index.write(activity.log, identity, scope, text, results, self.workspace.clock())
