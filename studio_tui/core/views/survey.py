"""What can be known of an open conversation only by reading all of it."""

import asyncio
from dataclasses import dataclass, field, replace
from time import monotonic, process_time

from stores.models.memory import Conversation
from stores.models.past import Past
from studio_tui.core.checks import Finding, check_conversations
from studio_tui.core.context.next_history import context_of
from studio_tui.core.context.sizes import ContextSizes
from studio_tui.core.conversation.siblings import sibling_scopes
from studio_tui.core.conversation.thread import Thread
from studio_tui.core.usage.ledger import RunningLedger
from studio_tui.core.workspace import Workspace

WHOLE_READ_SHARE = 0.05
"""While a conversation grows, reading all of it again may take this share of a core, whatever its length."""


@dataclass
class Survey:
    thread: Thread
    context_sizes: ContextSizes
    ledger: RunningLedger
    provider: str | None
    """The one that the user had chosen for the findings."""
    past: Past = field(default_factory=Past)
    findings: list[Finding] = field(default_factory=list)
    siblings: list[Conversation] = field(default_factory=list)
    is_whole: bool = True
    """If not, the past, the findings and the siblings are from before the latest records."""
    renew_at: float = 0
    """The `monotonic` time from which the conversation may be read whole again."""


async def survey(
    workspace: Workspace, thread: Thread, with_cost: bool = False, earlier: Survey | None = None
) -> Survey:
    """With an `earlier` one that is recent, only the records that have been added since are read."""
    if with_cost:  # This loads the prices, which keys must not wait for.
        await asyncio.to_thread(workspace.prices.label)
    started, sizes = process_time(), ContextSizes(await context_of(thread))
    is_recent = earlier and monotonic() < earlier.renew_at and earlier.provider == workspace.provider
    if earlier and is_recent and thread.continues(earlier.thread):
        sizes.go_on_from(earlier.context_sizes)
        found = replace(
            earlier, thread=thread, context_sizes=sizes, ledger=earlier.ledger.copy(), is_whole=False
        )
        await _count(found, len(earlier.thread))
        return found
    past = await thread.source.reader.past(thread.conversation.ref)
    ledger = RunningLedger(workspace.prices if with_cost else None, thread.checkpoint, past)
    found = Survey(thread, sizes, ledger, workspace.provider, past)
    await _count(found, 0)
    found.findings = await check_conversations(
        workspace, thread.source, [thread.conversation.ref], found.provider
    )
    found.siblings = await sibling_scopes(thread.source, thread.conversation)
    found.renew_at = monotonic() + (process_time() - started) / WHOLE_READ_SHARE
    return found


async def _count(found: Survey, start: int) -> None:
    async for records in found.thread.scan(start):
        for record in records:
            found.context_sizes.add(record)
            found.ledger.add(record)
