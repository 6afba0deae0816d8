"""Checks over whole stores."""

from array import array
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from functools import partial

from stores import StoreError
from stores.reader import MemoryReader
from studio_tui.core.checks.batches import PackedRefs, ref_batches
from studio_tui.core.checks.engine import check_each
from studio_tui.core.checks.rule import Finding
from studio_tui.core.checks.scopes import mark_of, scope_of, split_scopes, suspect_sessions
from studio_tui.core.project.sources import Source
from studio_tui.core.running.scans import Scan
from studio_tui.core.running.workers import map_reader
from studio_tui.core.workspace import Workspace

BATCH = 500
GONE = -1
"""The mark of a conversation that was cleared after it was listed."""


class StoreCheck(Scan):
    """One check of every conversation. Its attributes are true at each step, so a screen can show them."""

    def __init__(
        self, workspace: Workspace, source_ref: str | None = None, provider: str | None = None
    ) -> None:
        super().__init__()
        self.checked = 0
        self.total = 0
        self._sources = workspace.covered(source_ref)
        self._tenant_key = workspace.setup.tenant_key
        self._provider = provider

    async def steps(self) -> AsyncGenerator[list[Finding]]:
        """What each step finds: newest conversation first, split scopes last. Close it to cancel."""
        listed = []
        for source in self._sources:
            try:
                batches = await ref_batches(source.reader, BATCH)
            except StoreError as error:
                self.skipped.append((source, error))
            else:
                listed.append((source, batches))
                self.total += sum(batch.count for batch in batches)
        yield []
        for source, batches in listed:
            try:
                async with aclosing(self._check(source, batches)) as steps:
                    async for findings in steps:
                        yield findings
            except StoreError as error:
                self.skipped.append((source, error))
        self.progress, self.is_done = 1, True

    async def _check(self, source: Source, batches: list[PackedRefs]) -> AsyncGenerator[list[Finding]]:
        job = partial(_check_batch, source.ref, self._provider, self._tenant_key)
        marked: list[tuple[PackedRefs, Sequence[int]]] = []
        async with aclosing(map_reader(source, job, batches)) as results:
            async for findings, marks in results:
                self.checked += len(marks) - marks.count(GONE)
                self.progress = self.checked / self.total
                marked.append((batches[len(marked)], marks))
                yield findings
        sessions = await suspect_sessions(source.reader, marked, self._tenant_key)
        yield [finding for scopes in sessions for finding in split_scopes(source.ref, scopes)]


async def _check_batch(
    source: str, provider: str | None, tenant_key: str, reader: MemoryReader, batch: PackedRefs
) -> tuple[list[Finding], Sequence[int]]:
    """The findings, and a mark for each ref."""
    found: list[Finding] = []
    refs, marks = batch.unpack(), {}
    async for conversation, findings in check_each(reader, source, refs, provider):
        found += findings
        marks[conversation.ref] = mark_of(scope_of(conversation, tenant_key))
    return found, array("q", [marks.get(ref, GONE) for ref in refs])
