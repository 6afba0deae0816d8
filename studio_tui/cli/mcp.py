"""The `mcp` command."""

from typing import Annotated

import typer

from stores import StoreError
from studio_tui.cli.command import Invocation, command, warn
from studio_tui.cli.recall_options import (
    AsAgent,
    IndexFile,
    LeftOut,
    Model,
    Semantic,
    Summarizer,
    Tenant,
    end_at_once_on_signals,
    open_recall,
)
from studio_tui.mcp.scopes import ScopeFromHost
from studio_tui.recall.scope import Scope

app = typer.Typer()


@command(app, has_json=False)
async def mcp(
    invocation: Invocation,
    user: Annotated[str | None, typer.Option("--user", metavar="USER", help="Serve only this user.")] = None,
    tenant: Tenant = None,
    conversation: LeftOut = None,
    scope_from_host: Annotated[
        bool, typer.Option("--scope-from-host", help="Serve every user. Each call's _meta says which.")
    ] = False,
    agent: AsAgent = None,
    index: IndexFile = None,
    semantic: Semantic = False,
    model: Model = None,
    summarizer: Summarizer = None,
) -> None:
    """Serve recall and the briefing to an agent, over MCP on stdio."""
    if scope_from_host and (user, tenant, conversation) != (None, None, None):
        cause = "it takes the user, tenant and conversation from each call"
        raise StoreError("--scope-from-host", cause, "Leave them out here.")
    if user is None and not scope_from_host:
        raise StoreError(
            "mcp", "it needs to know whose memory to serve", "Give --user, or --scope-from-host."
        )
    source = invocation.source_ref
    served = (
        ScopeFromHost(agent, source) if user is None else Scope(user, tenant, agent, source, conversation)
    )
    from studio_tui.mcp.recall import RecallServer

    end_at_once_on_signals()
    async with open_recall(invocation, index, semantic, model, summarizer) as recall:
        await RecallServer(recall, served, warn).serve()
