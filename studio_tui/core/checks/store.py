"""Checks over whole stores."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from functools import partial

from stores import StoreError
from stores.readers.memory import MemoryReader
from studio_tui.core.checks.engine import check_each
from studio_tui.core.checks.rule import Finding
from studio_tui.core.checks.scopes import Scope, Sessions, scope_of, split_scopes
from studio_tui.core.parallel import map_reader
from studio_tui.core.scans import Scan
from studio_tui.core.sources import Source
from studio_tui.core.workspace import Workspace

BATCH = 500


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
                refs = list(await source.reader.updates())
            except StoreError as error:
                self.skipped.append((source, error))
            else:
                listed.append((source, refs))
                self.total += len(refs)
        yield []
        for source, refs in listed:
            try:
                async with aclosing(self._check(source, refs)) as steps:
                    async for findings in steps:
                        yield findings
            except StoreError as error:
                self.skipped.append((source, error))
        self.progress, self.is_done = 1, True

    async def _check(self, source: Source, refs: list[str]) -> AsyncGenerator[list[Finding]]:
        job = partial(_check_batch, source.ref, self._provider, self._tenant_key)
        batches = [refs[start : start + BATCH] for start in range(0, len(refs), BATCH)]
        sessions = Sessions()
        async with aclosing(map_reader(source, job, batches)) as results:
            async for findings, scopes in results:
                self.checked += len(scopes)
                self.progress = self.checked / self.total
                sessions.add(scopes)
                yield findings
        yield [finding for scopes in await sessions.shared() for finding in split_scopes(source.ref, scopes)]


async def _check_batch(
    source: str, provider: str | None, tenant_key: str, reader: MemoryReader, refs: Sequence[str]
) -> tuple[list[Finding], list[Scope]]:
    found: list[Finding] = []
    scopes = []
    async for conversation, findings in check_each(reader, source, refs, provider):
        found += findings
        scopes.append(scope_of(conversation, tenant_key))
    return found, scopes
