"""Keeping the index in line with the sources: all at once, or for one user before a call."""

import asyncio
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from weakref import WeakValueDictionary

from stores import StoreError
from stores.models.base import Json
from studio_tui.core.workspace import Workspace
from studio_tui.recall import knowledge
from studio_tui.recall.identities import Identities
from studio_tui.recall.index import catalog, tidying
from studio_tui.recall.index.catalog import Selection
from studio_tui.recall.index.documents import Changes
from studio_tui.recall.index.file import Index, IndexFull
from studio_tui.recall.indexing import Indexer, Progress
from studio_tui.recall.scope import Scope, agent_for, refuse_ambiguous, source_for


@dataclass
class Report:
    """What a run of indexing did."""

    conversations: int
    files: int
    changes: Changes
    chunks: int
    skipped: list[StoreError]
    failed: bool
    identities: list[str]

    def body(self) -> Json:
        read = {"conversations": self.conversations, "files": self.files}
        return read | asdict(self.changes) | {"chunks": self.chunks, "skipped": list(map(str, self.skipped))}


class Updater:
    def __init__(self, workspace: Workspace, index: Index, identities: Identities) -> None:
        self._workspace = workspace
        self._index = index
        self._identities = identities
        self._wiped_at: datetime | None = None
        self._version: Hashable = None
        self._current: set[Hashable] = set()
        """The users who have been indexed since the stores had that version."""
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    async def update(self, agent: str | None, source: str | None, full: bool, progress: Progress) -> Report:
        workspace = self._workspace
        first = source_for(workspace, agent, source)
        chosen = [first] if agent or source else workspace.sources
        for one in () if source else chosen:
            refuse_ambiguous(workspace, one)
        agents = [one for one in workspace.setup.agents if any(one.id in each.agent_ids for each in chosen)]
        agents = [one for one in agents if one.knowledge and agent in (None, one.id)]
        if not (agents or any(one.available for one in chosen)):
            _ = first.reader  # This raises the reason, before any file is made.
        await self.erase_what_is_due()
        indexer, identities = Indexer(workspace, self._index, progress, full), []
        for one in chosen:
            if isinstance(one.state, StoreError):
                indexer.skipped.append(one.state)
                indexer.failed |= one.store is not None
            else:
                identities.append(await self._identities.of(one))
                await indexer.update(one, identities[-1])
        for owner in agents:
            identities.append(knowledge.identity(owner, workspace.setup.base))
            await indexer.update_knowledge(owner)
        await self._wipe()
        chunks = await self._index.read(catalog.count_active, Selection(identities))
        return Report(
            conversations=indexer.conversations,
            files=indexer.files,
            changes=indexer.changes,
            chunks=chunks,
            skipped=indexer.skipped,
            failed=indexer.failed,
            identities=identities,
        )

    async def keep_current(self, scope: Scope) -> list[StoreError]:
        """Calls for one user take turns, so that nothing is read twice. Other users do not wait for them."""
        workspace, indexer = self._workspace, Indexer(self._workspace, self._index, in_call=True)
        await self.erase_what_is_due()
        whose = scope.user, scope.agent, scope.source
        async with self._locks.setdefault(whose, asyncio.Lock()):
            version = await workspace.version()
            if version != self._version:
                self._version, self._current = version, set()
            current = self._current
            if whose not in current and not all(one.available for one in workspace.sources if one.store):
                await workspace.refresh()
            source = source_for(workspace, scope.agent, scope.source)
            try:
                if whose not in current:
                    await indexer.update(source, await self._identities.of(source), scope.owner.user)
                    current.add(whose)
            except StoreError as error:  # What is indexed can still be recalled.
                indexer.skipped.append(error)
                await workspace.refresh()
        if (agent := agent_for(workspace, scope.agent, source)) and agent.knowledge:
            with suppress(IndexFull):
                await indexer.update_knowledge(agent)
        return indexer.skipped

    async def erase_what_is_due(self) -> None:
        now = self._workspace.clock()
        if await self._index.read(tidying.is_due, now):
            try:
                await self._index.outside_transaction(tidying.tidy, now)
            except IndexFull:
                # What is overdue is hidden anyway, but an earlier release's secrets are not.
                if await self._index.read(tidying.has_secrets):
                    raise

    async def wipe_daily(self) -> None:
        if not self._wiped_at or self._workspace.clock() - self._wiped_at >= timedelta(days=1):
            with suppress(IndexFull):
                await self._wipe()

    async def _wipe(self) -> None:
        """Take old copies and cleared conversations out of the file's bytes."""
        self._wiped_at = self._workspace.clock()
        await self._identities.drop_old_copies()
        await self._index.outside_transaction(tidying.tidy, self._wiped_at, thorough=True)
