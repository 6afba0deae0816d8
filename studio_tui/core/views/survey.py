"""What can be known of an open conversation only by reading all of it."""

import asyncio
from dataclasses import dataclass, field

from stores.models.memory import Conversation
from stores.models.past import Past
from studio_tui.core.checks import Finding, check_conversations
from studio_tui.core.context.next_history import context_of
from studio_tui.core.context.sizes import ContextSizes
from studio_tui.core.conversation.siblings import sibling_scopes
from studio_tui.core.conversation.thread import Thread
from studio_tui.core.usage.ledger import RunningLedger
from studio_tui.core.workspace import Workspace


@dataclass
class Survey:
    context_sizes: ContextSizes
    ledger: RunningLedger
    past: Past = field(default_factory=Past)
    findings: list[Finding] = field(default_factory=list)
    siblings: list[Conversation] = field(default_factory=list)


async def survey(workspace: Workspace, thread: Thread, with_cost: bool = False) -> Survey:
    if with_cost:
        await asyncio.to_thread(
            workspace.prices.label
        )  # This loads the prices, which keys must not wait for.
    ledger = RunningLedger(workspace.prices if with_cost else None, thread.checkpoint)
    found = Survey(ContextSizes(await context_of(thread)), ledger)
    async for records in thread.scan():
        for record in records:
            found.context_sizes.add(record)
            ledger.add(record)
    found.past = await thread.source.reader.past(thread.conversation.ref)
    ledger.add_others(found.past)
    found.findings = await check_conversations(workspace, thread.source, [thread.conversation.ref])
    found.siblings = await sibling_scopes(thread.source, thread.conversation)
    return found
