"""Checks conversations as their rows stream out of a store."""

from collections.abc import AsyncIterator, Sequence
from typing import NamedTuple

from stores.models.memory import Conversation, History
from stores.reader import MemoryReader
from studio_tui.core.checks.findings import Finding
from studio_tui.core.checks.history import BATCH_ROWS, Criteria, HistoryCheck, in_batches
from studio_tui.core.checks.releases import StoreWriters, store_writers
from studio_tui.core.checks.scopes import SessionScope, split_scopes_of
from studio_tui.core.context.window_use import read_last_success
from studio_tui.core.project.sources import Source
from studio_tui.core.running.pacing import give_way
from studio_tui.core.workspace import Workspace


class ConversationFindings(NamedTuple):
    conversation: Conversation
    findings: list[Finding]


async def check_conversations(
    workspace: Workspace, source: Source, refs: Sequence[str], provider: str | None = None
) -> list[Finding]:
    """Every rule on a few conversations, in this process. For a whole store there is `StoreCheck`."""
    criteria = Criteria(source.reader.format, provider, source.ref, workspace.clock())
    found: list[Finding] = []
    scopes = []
    async for conversation, findings in check_each(source.reader, refs, criteria):
        found += findings
        scopes.append(SessionScope.of(conversation, workspace.setup.tenant_key))
    return found + await split_scopes_of(source, scopes, workspace.setup.tenant_key)


async def check_each(
    reader: MemoryReader, refs: Sequence[str], criteria: Criteria, writers: StoreWriters | None = None
) -> AsyncIterator[ConversationFindings]:
    """Each conversation with its findings, by position, less those that need other conversations.

    `writers` is read when it is first needed, unless it is given.
    """
    check: HistoryCheck | None = None
    rows_without_pause = 0
    async for part, is_last in _marking_last_parts(reader.stream(refs, media=False)):
        if check is None:
            check = (
                HistoryCheck.of_whole(part, criteria) if is_last else await _of_long(reader, part, criteria)
            )
            check.checked.store_writers = writers
        for records in in_batches(part.records):
            check.read(records)
            rows_without_pause += len(records)
            if rows_without_pause >= BATCH_ROWS:  # Checks also run behind the screen.
                rows_without_pause = 0
                await give_way()
        if is_last:
            if check.checked.needs_store_writers and writers is None:
                writers = check.checked.store_writers = await store_writers(reader)
            if check.checked.last_row and check.checked.last_row.role == "user":
                check.checked.cancelled_runs = await reader.cancelled_runs(part.conversation.ref)
            yield ConversationFindings(part.conversation, check.finish())
            check = None


async def _of_long(reader: MemoryReader, first: History, criteria: Criteria) -> HistoryCheck:
    """The provider is known only from the end of a conversation, so that is read first."""
    ref = first.conversation.ref
    outline = await reader.outline(ref)
    positions = outline.positions if outline else [record.position for record in first.records]
    return HistoryCheck(first, criteria, positions, await read_last_success(reader, ref, positions))


async def _marking_last_parts(parts: AsyncIterator[History]) -> AsyncIterator[tuple[History, bool]]:
    """Each part, and whether it ends its conversation."""
    previous = None
    async for part in parts:
        if previous:
            yield previous, part.conversation is not previous.conversation
        previous = part
    if previous:
        yield previous, True
