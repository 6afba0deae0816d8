"""Feeding the index. Each batch is one transaction, so a run that is killed resumes where it stopped."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial

from stores import StoreError
from stores.models.memory import Filter
from stores.times import iso
from studio_tui.core.project.agents import Agent
from studio_tui.core.project.sources import Source
from studio_tui.core.running.workers import map_reader
from studio_tui.core.workspace import Workspace
from studio_tui.recall import knowledge
from studio_tui.recall.chunking import Document, read_documents
from studio_tui.recall.index import documents
from studio_tui.recall.index.documents import Changes
from studio_tui.recall.index.file import Db, Index
from studio_tui.recall.scope import Owners
from studio_tui.recall.words import storable

Progress = Callable[[str, int, int], None]
"""What is being done, how much of it is done, and of how much."""

READ_AT_ONCE = 100
"""Conversations."""
WRITE_AT_ONCE = 15_000
"""Chunks: others wait for one such transaction at most."""


@dataclass
class Indexer:
    """One run, and what it has done."""

    workspace: Workspace
    index: Index
    progress: Progress = lambda *_: None
    full: bool = False
    """Read again what seems unchanged, too."""
    conversations: int = 0
    files: int = 0
    """How many of each were read."""
    changes: Changes = field(default_factory=Changes)
    skipped: list[StoreError] = field(default_factory=list)
    failed: bool = False
    """Something that was asked for by name could not be read."""

    async def update(self, source: Source, user: str | None = None) -> None:
        """All of a source, or one user's part of it."""
        reader, owners = source.reader, Owners.of(self.workspace, source)
        source_id = await self._source_id(reader.identity)
        # Taken first, so that whatever is written from here on is seen by the next run.
        version = repr((await reader.version(), owners, reader.agents))
        is_current = not self.full and version == await self.index.read(_indexed_version, source_id)
        if not is_current:
            # Studio's reader hides other agents' sessions, which is not the same as their being cleared.
            visible = reader.agents if owners.is_studio else ()
            known = await self.index.read(documents.stamps, source_id, user, visible)
            listed = await reader.updates(Filter(user))
            changed = [
                ref for ref, updated in listed.items() if self.full or known.get(ref) != owners.stamp(updated)
            ]
            await self.reread(source, [*(known.keys() - listed.keys()), *reversed(changed)])
        await self.index.write(
            _finish, source_id, version if is_current or not user else None, iso(self.workspace.clock())
        )

    async def reread(self, source: Source, refs: Sequence[str]) -> None:
        """Index these conversations, and take out those that the source no longer has."""
        source_id = await self._source_id(source.reader.identity)
        batches = [refs[start : start + READ_AT_ONCE] for start in range(0, len(refs), READ_AT_ONCE)]
        job = partial(read_documents, Owners.of(self.workspace, source))
        found: list[Document] = []
        gone: set[str] = set()
        done = 0
        writing: asyncio.Task[None] | None = None
        try:
            async with aclosing(map_reader(source, job, batches)) as results:
                async for read in results:
                    batch = refs[done : done + READ_AT_ONCE]
                    found += read
                    self.conversations += len(read)
                    gone |= set(batch) - {document.ref for document in read}
                    done += len(batch)
                    if (
                        done == len(refs)
                        or sum(len(one.pieces) for one in found) + 20 * len(gone) >= WRITE_AT_ONCE
                    ):
                        if writing:
                            await writing
                        writing = asyncio.create_task(self._write(source_id, found, gone))
                        found, gone = [], set()
                        self.progress(source.label, done, len(refs))
        finally:
            if writing:
                await writing

    async def update_knowledge(self, agent: Agent) -> None:
        base = self.workspace.setup.base
        source_id = await self._source_id(knowledge.identity(agent, base))
        shelf = await asyncio.to_thread(knowledge.list_files, agent, base)
        known = await self.index.read(documents.stamps, source_id)
        self.skipped += shelf.unreachable.values()
        self.failed |= bool(shelf.unreachable)
        gone = set(filter(shelf.has_dropped, known))
        for ref in (ref for ref, stamp in shelf.stamps.items() if self.full or known.get(ref) != stamp):
            try:
                await self._write(
                    source_id, [await asyncio.to_thread(knowledge.read_file, shelf, ref)], set()
                )
                self.files += 1
            except StoreError as error:
                if error.subject != str(shelf.files[ref]):
                    raise
                self.skipped.append(error)
                gone |= known.keys() & {ref}
        if gone:
            await self._write(source_id, [], gone)

    async def _source_id(self, identity: str) -> int:
        known = await self.index.read(documents.find_source, storable(identity))
        return known or await self.index.write(
            documents.add_source, storable(identity), self.workspace.clock()
        )

    async def _write(self, source_id: int, found: list[Document], gone: set[str]) -> None:
        def write(db: Db) -> list[Changes]:
            return [documents.remove(db, source_id, gone), documents.put(db, source_id, found)]

        for changes in await self.index.write(write):
            self.changes.include(changes)


def _indexed_version(db: Db, source_id: int) -> object:
    return db.execute("SELECT version FROM sources WHERE id = ?", (source_id,)).fetchone()[0]


def _finish(db: Db, source_id: int, version: str | None, now: str) -> None:
    db.execute("UPDATE sources SET version = ?, indexed_at = ? WHERE id = ?", (version, now, source_id))
