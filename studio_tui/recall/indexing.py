"""Feeding the index. Each batch is one transaction, so a run that is killed resumes where it stopped."""

import asyncio
import sys
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial

from stores import StoreError
from stores.models.memory import Filter
from stores.times import iso
from studio_tui.core.project.agents import Agent
from studio_tui.core.project.sources import Source
from studio_tui.core.running.workers import map_reader
from studio_tui.core.workspace import Workspace
from studio_tui.recall import knowledge
from studio_tui.recall.chunking import ChunkedDocument, read_appended, read_documents
from studio_tui.recall.index import documents, sources
from studio_tui.recall.index.documents import Changes
from studio_tui.recall.index.file import Index
from studio_tui.recall.index.sources import IndexedSource
from studio_tui.recall.scope import Ownership

Progress = Callable[[str, int, int], None]
"""What is being done, how much of it is done, and of how much."""

READ_AT_ONCE = 100
"""Conversations."""
WRITE_AT_ONCE = 15_000
"""Chunks: others wait for one such transaction at most."""
WRITE_AT_ONCE_IN_CALL = 1000
NOTED_EVERY = timedelta(minutes=1)


@dataclass
class Indexer:
    """One run, and what it has done."""

    workspace: Workspace
    index: Index
    progress: Progress = lambda *_: None
    full: bool = False
    """Read again what seems unchanged, too."""
    in_call: bool = False
    """Other calls run beside this one, so it starts no processes, and writes in small parts."""
    conversations: int = 0
    files: int = 0
    """How many of each were read."""
    changes: Changes = field(default_factory=Changes)
    skipped: list[StoreError] = field(default_factory=list)
    failed: bool = False
    """Something that was asked for by name could not be read."""

    async def update(self, source: Source, identity: str, user: str | None = None) -> None:
        """All of a source, or one user's part of it."""
        reader, ownership = source.reader, Ownership.of(self.workspace, source)
        indexed = await self._indexed(identity)
        # Taken first, so that whatever is written from here on is seen by the next run.
        version = repr((await reader.version(), ownership.stamp(""), reader.agents))
        if self.full or version != indexed.version:
            # Studio's reader hides other agents' sessions, which is not the same as their being cleared.
            visible = reader.agents if ownership.is_studio else ()
            known = await self.index.read(documents.stamps, indexed.id, user, visible)
            listed = await reader.updates(Filter(user))
            # Without an update time, only reading a conversation tells whether it has changed.
            changed = [
                ref
                for ref, updated in reversed(listed.items())
                if self.full or not updated or known.get(ref) != ownership.stamp(updated)
            ]
            await self.reread(source, identity, list(known.keys() - listed.keys()), changed)
        await self._note(indexed, version if version == indexed.version or not user else None)

    async def reread(self, source: Source, identity: str, refs: list[str], updated: list[str]) -> None:
        """Index these conversations, or take them out. The `updated` ones may only have been added to."""
        if not (refs or updated):
            return
        source_id = (await self._indexed(identity)).id
        refs = [*refs, *(await self._append(source, source_id, updated) if self.in_call else updated)]
        room = WRITE_AT_ONCE_IN_CALL if self.in_call else WRITE_AT_ONCE
        if overtaken := await self._read_whole(source, source_id, refs, room):
            await self._read_whole(source, source_id, overtaken, sys.maxsize)

    async def update_knowledge(self, agent: Agent) -> None:
        base = self.workspace.setup.base
        indexed = await self._indexed(knowledge.identity(agent, base))
        listed = await asyncio.to_thread(knowledge.list_files, agent, base)
        known = await self.index.read(documents.stamps, indexed.id)
        self.skipped += listed.unreachable.values()
        self.failed |= bool(listed.unreachable)
        gone = set(filter(listed.has_dropped, known))
        for ref in (ref for ref, stamp in listed.stamps.items() if self.full or known.get(ref) != stamp):
            try:
                document = await asyncio.to_thread(knowledge.read_file, listed, ref)
            except StoreError as error:
                self.skipped.append(error)
                gone |= known.keys() & {ref}
            else:
                await self._write(indexed.id, [document], set(), sys.maxsize)
                self.files += 1
        await self._write(indexed.id, [], gone, 0)
        await self._note(indexed, None)

    async def _append(self, source: Source, source_id: int, refs: list[str]) -> list[str]:
        """Index the new ends of the long conversations, and give the refs that must be read whole."""
        ownership, done = Ownership.of(self.workspace, source), set()
        long_ones = await self.index.read(documents.long_ones, source_id, refs, ownership.stamp(""))
        for ref, indexed in long_ones.items():
            end = await read_appended(ownership, source.reader, ref, indexed)
            if end and not await self._write(source_id, [end], set(), sys.maxsize):
                done.add(ref)
        return [ref for ref in refs if ref not in done]

    async def _read_whole(self, source: Source, source_id: int, refs: list[str], room: int) -> list[str]:
        """Gives the refs that another process was indexing too. Reading and writing overlap."""
        found: list[ChunkedDocument] = []
        gone: set[str] = set()
        overtaken: list[str] = []
        done = 0
        writing: asyncio.Task[list[str]] | None = None
        try:
            async with aclosing(self._read(source, refs)) as batches:
                async for read in batches:
                    batch = refs[done : done + READ_AT_ONCE]
                    found += read
                    self.conversations += len(read)
                    gone |= set(batch) - {document.ref for document in read}
                    done += len(batch)
                    if done == len(refs) or sum(len(one.chunks) for one in found) + 20 * len(gone) >= room:
                        overtaken += await writing if writing else []
                        writing = asyncio.create_task(self._write(source_id, found, gone, room))
                        found, gone = [], set()
                        self.progress(source.label, done, len(refs))
        finally:
            overtaken += await writing if writing else []
        return overtaken

    async def _read(self, source: Source, refs: Sequence[str]) -> AsyncGenerator[list[ChunkedDocument]]:
        job = partial(read_documents, Ownership.of(self.workspace, source))
        batches = [refs[start : start + READ_AT_ONCE] for start in range(0, len(refs), READ_AT_ONCE)]
        # A single batch is read in this process.
        for together in [[batch] for batch in batches] if self.in_call else [batches]:
            async with aclosing(map_reader(source, job, together)) as results:
                async for read in results:
                    yield read

    async def _write(
        self, source_id: int, found: list[ChunkedDocument], gone: set[str], room: int
    ) -> list[str]:
        """Gives the refs whose further chunks did not follow what is indexed."""
        if gone:
            self.changes.include(await self.index.write(documents.remove, source_id, gone))
        overtaken = []
        while found:
            written = await self.index.write(documents.put, source_id, found, room)
            self.changes.include(written.changes)
            overtaken += written.overtaken
            found = written.left
        return overtaken

    async def _indexed(self, identity: str) -> IndexedSource:
        known = await self.index.read(sources.find, identity)
        return known or await self.index.write(sources.add, identity, self.workspace.clock())

    async def _note(self, indexed: IndexedSource, version: str | None) -> None:
        """A call that has nothing new to note does not wait for its turn to write."""
        now = self.workspace.clock()
        is_recent = (indexed.indexed_at or "") > iso(now - NOTED_EVERY)
        if not (self.in_call and is_recent and version == indexed.version):
            await self.index.write(sources.note_indexed, indexed.id, version, now)
