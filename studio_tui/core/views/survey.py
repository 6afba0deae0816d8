"""What can be known of an open conversation only by reading all of it."""

from array import array
from dataclasses import dataclass, field

from stores.models.memory import Conversation
from stores.models.past import Past
from studio_tui.core.checks import Finding, check_conversations
from studio_tui.core.context.next_history import context_of
from studio_tui.core.context.sizes import ContextSizes
from studio_tui.core.conversation.siblings import sibling_scopes
from studio_tui.core.conversation.thread import Thread
from studio_tui.core.usage.ledger import Totals
from studio_tui.core.workspace import Workspace


@dataclass
class Survey:
    context_sizes: ContextSizes
    totals: Totals = field(default_factory=Totals)
    inputs: "array[float]" = field(default_factory=lambda: array("d"))
    """The input tokens of each response that has usage."""
    past: Past = field(default_factory=Past)
    findings: list[Finding] = field(default_factory=list)
    siblings: list[Conversation] = field(default_factory=list)


async def survey(workspace: Workspace, thread: Thread) -> Survey:
    found = Survey(ContextSizes(await context_of(thread)))
    async for records in thread.scan():
        for record in records:
            found.context_sizes.add(record)
            if generation := found.totals.add(record):
                found.inputs.append(generation.usage.get("inputTokens", 0))
    found.past = await thread.source.reader.past(thread.conversation.ref)
    found.totals.add_past(found.past)
    found.findings = await check_conversations(workspace, thread.source, [thread.conversation.ref])
    found.siblings = await sibling_scopes(thread.source, thread.conversation)
    return found
