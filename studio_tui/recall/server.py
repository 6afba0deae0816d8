"""The MCP server. Its scope is fixed when it starts: no tool takes a user, tenant, agent or source."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from stores import StoreError
from stores.models.base import Json
from studio_tui.recall import quoting
from studio_tui.recall.briefing.features import features_of
from studio_tui.recall.scope import Scope, agent_for, source_for
from studio_tui.recall.searching.hits import DEFAULT_MAX_CHARS
from studio_tui.recall.service import Recall

POLL_SECONDS = 15
"""Between calls too, so that rows are indexed before a compaction deletes them."""

_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)


async def serve(memory: Recall, scope: Scope, warn: Callable[[StoreError], None]) -> None:
    """Until the client closes our input. A fault in the set-up is raised before anything is served."""
    workspace = memory.workspace
    source = source_for(workspace, scope.agent, scope.source)
    features_of(agent_for(workspace, scope.agent, source), workspace.setup.base)
    await memory.identity(source)
    await memory.open(create=True)
    watching = asyncio.create_task(watch(memory, scope, warn))
    try:
        await make_server(memory, scope).run_stdio_async()
    except* BrokenPipeError:
        pass  # the client has gone
    finally:
        watching.cancel()
        with suppress(asyncio.CancelledError):
            await watching


async def watch(
    memory: Recall, scope: Scope, warn: Callable[[StoreError], None], pause: float = POLL_SECONDS
) -> None:
    told: set[str] = set()
    while True:
        try:
            problems = await memory.keep_current(scope)
        except StoreError as error:
            problems = [error]
        for problem in problems:
            if str(problem) not in told:
                warn(problem)
        told = set(map(str, problems))
        await asyncio.sleep(pause)


def make_server(memory: Recall, scope: Scope) -> MCPServer[None]:
    server: MCPServer[None] = MCPServer(
        "anvia-studio", instructions=quoting.NOTE, version=version("anvia-studio"), log_level="WARNING"
    )

    @asynccontextmanager
    async def current() -> AsyncIterator[None]:
        try:
            await memory.keep_current(scope)
            yield
        except StoreError as error:
            raise ToolError(str(error)) from None

    @server.tool(annotations=_READS)
    async def recall(
        query: Annotated[str, Field(description="A question, or the user's message.")],
        max_chars: Annotated[
            int, Field(ge=1, le=100_000, description="Room for the texts.")
        ] = DEFAULT_MAX_CHARS,
    ) -> CallToolResult:
        """Search this user's earlier conversations and your knowledge files. Gives dated quotes."""
        async with current():
            hits = await memory.search(query, scope, max_chars)
        return _result(quoting.quote_hits(hits), {"results": [hit.body() for hit in hits]})

    @server.tool(annotations=_READS)
    async def briefing(
        conversation: Annotated[str | None, Field(description="The current session id or ref.")] = None,
    ) -> CallToolResult:
        """Standing instructions, short- and long-term memory, and recent work for this user."""
        async with current():
            found = await memory.briefing(scope, conversation, may_be_new=True)
        said = [{"role": one.role, "content": quoting.message_text(one)} for one in found.short_term]
        return _result(quoting.quote_briefing(found), found.body() | {"shortTerm": said})

    return server


def _result(text: str, body: Json) -> CallToolResult:
    """The note is in both forms, so whichever the agent stores is known as ours and is not indexed again."""
    return CallToolResult(
        content=[TextContent(type="text", text=text)], structured_content=body | {"note": quoting.NOTE}
    )
