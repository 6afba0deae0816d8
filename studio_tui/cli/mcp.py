"""The `mcp` command."""

import typer

from studio_tui.cli.command import Invocation, command, warn
from studio_tui.cli.recall_options import (
    AsAgent,
    IndexFile,
    Model,
    Semantic,
    Summarizer,
    Tenant,
    Whose,
    end_at_once_on_signals,
    open_recall,
)
from studio_tui.recall.scope import Scope

app = typer.Typer()


@command(app, has_json=False)
async def mcp(
    invocation: Invocation,
    user: Whose,
    tenant: Tenant = None,
    agent: AsAgent = None,
    index: IndexFile = None,
    semantic: Semantic = False,
    model: Model = None,
    summarizer: Summarizer = None,
) -> None:
    """Serve one user's recall and briefing to an agent, over MCP on stdio."""
    scope = Scope(user, tenant, agent, invocation.source_ref)
    from studio_tui.recall.server import serve

    end_at_once_on_signals()
    async with open_recall(invocation, index, semantic, model, summarizer) as recall:
        await serve(recall, scope, warn)
