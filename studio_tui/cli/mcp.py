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
    inspect: Annotated[
        bool, typer.Option("--inspect", help="Serve a coding agent instead: every user, and no recall.")
    ] = False,
    no_redact: Annotated[bool, typer.Option("--no-redact", help="With --inspect, mask nothing.")] = False,
) -> None:
    """Serve recall to an agent, or inspection to a coding agent, over MCP on stdio."""
    if inspect:
        of_recall = {
            "--user": user is not None,
            "--tenant": tenant is not None,
            "--conversation": conversation is not None,
            "--scope-from-host": scope_from_host,
            "--agent": agent,
            "--index": index,
            "--semantic": semantic,
            "--model": model,
            "--summarizer": summarizer,
        }
        if given := [name for name, value in of_recall.items() if value]:
            cause = f"it sees every user and offers no recall, so it cannot be combined with {given[0]}"
            raise StoreError("--inspect", cause, "Leave one out.")
        await _serve_inspection(invocation, redact=not no_redact)
        return
    if no_redact:
        raise StoreError("--no-redact", "it goes with --inspect", "Recall always masks secrets.")
    if scope_from_host and (user, tenant, conversation) != (None, None, None):
        cause = "it takes the user, tenant and conversation from each call"
        raise StoreError("--scope-from-host", cause, "Leave them out here.")
    if user is None and not scope_from_host:
        raise StoreError(
            "mcp", "it needs to know whose memory to serve", "Give --user, --scope-from-host or --inspect."
        )
    source = invocation.source_ref
    served = (
        ScopeFromHost(agent, source) if user is None else Scope(user, tenant, agent, source, conversation)
    )
    from studio_tui.mcp.recall import RecallServer

    end_at_once_on_signals()
    async with open_recall(invocation, index, semantic, model, summarizer) as recall:
        await RecallServer(recall, served, warn).serve()


async def _serve_inspection(invocation: Invocation, redact: bool) -> None:
    from studio_tui.mcp.inspection.server import inspection_server
    from studio_tui.mcp.serving import serve_stdio

    workspace = invocation.workspace
    workspace.keep_only(invocation.source_ref)
    errors = [source.state for source in workspace.sources if isinstance(source.state, StoreError)]
    if errors and len(errors) == len(workspace.sources):
        raise errors[0]
    end_at_once_on_signals()
    await serve_stdio(inspection_server(workspace, redact=redact))
