"""A check of one conversation, of some, or of whole stores."""

from array import array
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from datetime import datetime
from functools import partial
from typing import NamedTuple

from stores import StoreError
from stores.models.memory import Filter
from stores.reader import MemoryReader
from stores.times import parse_time
from studio_tui.core.checks.engine import check_conversations, check_each
from studio_tui.core.checks.findings import Finding
from studio_tui.core.checks.history import Criteria
from studio_tui.core.checks.query import CheckQuery
from studio_tui.core.checks.releases import StoreWriters, store_writers
from studio_tui.core.checks.scopes import (
    GONE,
    DigestedBatch,
    SessionScope,
    split_scopes,
    split_scopes_of,
    suspect_sessions,
)
from studio_tui.core.project.sources import Source
from studio_tui.core.running.packed_refs import PackedRefs, pack_refs
from studio_tui.core.running.scans import Scan
from studio_tui.core.running.workers import map_reader
from studio_tui.core.workspace import Workspace

BATCH = 500


class BatchJob(NamedTuple):
    """What a worker process is told once."""

    source: str
    provider: str | None
    now: datetime
    tenant_key: str
    writers: StoreWriters | None
    with_scopes: bool


class CheckedBatch(NamedTuple):
    findings: list[Finding]
    digests: Sequence[int]
    """One for each ref."""
    scopes: list[SessionScope]
    """Given only where the other halves of a split scope may be outside the check."""


class StoreCheck(Scan):
    """One check. Its attributes are true at each step, so that a screen can show them."""

    def __init__(self, workspace: Workspace, query: CheckQuery | None = None) -> None:
        super().__init__()
        self.query = query or CheckQuery()
        self.checked = self.total = 0
        """These two count conversations."""
        self.errors = self.warnings = self.known = 0
        """These count findings. Those that the baseline knows are not reported."""
        self._workspace = workspace
        self._is_filtered = bool(self.query.since or self.query.user)

    async def steps(self) -> AsyncGenerator[list[Finding]]:
        """What each step finds, newest conversation first. Close it to cancel."""
        every_step = self._check_sources() if self.query.ref is None else self._check_one(self.query.ref)
        async with aclosing(every_step):
            async for findings in every_step:
                yield self._reported(findings)
        self.progress, self.is_done = 1, True

    def _reported(self, findings: list[Finding]) -> list[Finding]:
        wanted, baseline = [one for one in findings if self.query.wants(one)], self.query.baseline
        new = [one for one in wanted if not baseline.knows(one)] if baseline else wanted
        errors = sum(one.severity == "error" for one in new)
        self.errors += errors
        self.warnings += len(new) - errors
        self.known += len(wanted) - len(new)
        return new

    async def _check_one(self, name: str) -> AsyncGenerator[list[Finding]]:
        query = self.query
        source, conversation = await self._workspace.locate(name, query.source_ref)
        if query.user in (None, conversation.user_id) and _is_since(conversation.updated_at, query.since):
            self.checked = self.total = 1
            yield await check_conversations(self._workspace, source, [conversation.ref], query.provider)

    async def _check_sources(self) -> AsyncGenerator[list[Finding]]:
        listed = []
        for source in self._workspace.covered(self.query.source_ref):
            try:
                batches = await pack_refs(await self._refs(source.reader), BATCH)
            except StoreError as error:
                self.skipped.append((source, error))
            else:
                listed.append((source, batches))
                self.total += sum(batch.count for batch in batches)
        yield []
        for source, batches in listed:
            try:
                async with aclosing(self._check_source(source, batches)) as steps:
                    async for findings in steps:
                        yield findings
            except StoreError as error:
                self.skipped.append((source, error))

    async def _refs(self, reader: MemoryReader) -> list[str]:
        if not self.query.since:
            return await reader.refs(Filter(self.query.user))
        updates = await reader.updates(Filter(self.query.user))
        return [ref for ref, updated in updates.items() if _is_since(updated, self.query.since)]

    async def _check_source(self, source: Source, batches: list[PackedRefs]) -> AsyncGenerator[list[Finding]]:
        tenant_key = self._workspace.setup.tenant_key
        writers = await store_writers(source.reader) if len(batches) > 1 else None
        now = self._workspace.clock()
        job = partial(
            _check_batch,
            BatchJob(source.ref, self.query.provider, now, tenant_key, writers, self._is_filtered),
        )
        digested: list[DigestedBatch] = []
        async with aclosing(map_reader(source, job, batches)) as results:
            async for findings, digests, scopes in results:
                self.checked += len(digests) - digests.count(GONE)
                self.progress = self.checked / self.total
                digested.append(DigestedBatch(batches[len(digested)], digests))
                yield findings + await split_scopes_of(source, scopes, tenant_key)
        if not self._is_filtered:
            sessions = await suspect_sessions(source.reader, digested, tenant_key)
            yield [finding for halves in sessions for finding in split_scopes(source.ref, halves)]


def _is_since(updated_at: str, since: datetime | None) -> bool:
    """A conversation without a time may have changed, so it is checked."""
    return since is None or (parse_time(updated_at) or since) >= since


async def _check_batch(job: BatchJob, reader: MemoryReader, batch: PackedRefs) -> CheckedBatch:
    found: list[Finding] = []
    refs, scopes = batch.unpack(), {}
    criteria = Criteria(reader.format, job.provider, job.source, job.now)
    async for conversation, findings in check_each(reader, refs, criteria, job.writers):
        found += findings
        scopes[conversation.ref] = SessionScope.of(conversation, job.tenant_key)
    digests = array("q", [scopes[ref].digest if ref in scopes else GONE for ref in refs])
    return CheckedBatch(found, digests, list(scopes.values()) if job.with_scopes else [])
