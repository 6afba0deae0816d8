"""The server of recall and the briefing. No tool takes a user, tenant, agent or source."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import CallToolResult, TextContent
from pydantic import Field

from stores import StoreError
from stores.models.base import Json
from studio_tui.mcp.scopes import ScopeFromHost, scope_of_call
from studio_tui.mcp.serving import READ_ONLY, as_tool_errors, new_server, serve_stdio
from studio_tui.recall import quoting
from studio_tui.recall.briefing.features import features_of
from studio_tui.recall.scope import Scope, agent_for, source_for
from studio_tui.recall.searching.hits import DEFAULT_MAX_CHARS
from studio_tui.recall.service import Recall

POLL_SECONDS = 15
MAX_REMEMBERED_WARNINGS = 1000


class RecallServer:
    """`warn` is for the operator. Nothing that it is given reaches a model."""

    def __init__(self, memory: Recall, served: Scope | ScopeFromHost, warn: Callable[[object], None]) -> None:
        self._memory = memory
        self._served = served
        self._warn = warn
        self._warned: set[str] = set()
        self._callers: set[Scope] = set()
        """Those who have called since the last poll."""
        self.server: MCPServer[None] = new_server(quoting.NOTE)
        for tool in self.recall, self.briefing:
            self.server.add_tool(tool, annotations=READ_ONLY)

    async def serve(self) -> None:
        """A fault in the set-up is raised before anything is served."""
        memory, served = self._memory, self._served
        source = source_for(memory.workspace, served.agent, served.source)
        features_of(agent_for(memory.workspace, served.agent, source), memory.workspace.setup.base)
        await memory.identities.of(source)
        await memory.open(create=True)
        watching = asyncio.create_task(self.watch())
        try:
            await serve_stdio(self.server)
        finally:
            watching.cancel()
            with suppress(asyncio.CancelledError):
                await watching

    async def watch(self, pause: float = POLL_SECONDS) -> None:
        """Index between calls too, so that a run's rows are indexed before a compaction deletes them."""
        while True:
            scopes, self._callers = self._callers, set()
            try:
                for scope in [self._served] if isinstance(self._served, Scope) else scopes:
                    self._warn_once(await self._memory.updater.keep_current(scope))
                await self._memory.open(create=True)
                await self._memory.updater.wipe_daily()
            except StoreError as error:
                self._warn_once([error])
            await asyncio.sleep(pause)

    async def recall(
        self,
        context: Context[None],
        query: Annotated[str, Field(description="A question, or the user's message.")],
        max_chars: Annotated[
            int, Field(ge=1, le=100_000, description="Room for the texts.")
        ] = DEFAULT_MAX_CHARS,
    ) -> CallToolResult:
        """Search this user's earlier conversations and your knowledge files. Gives dated quotes."""
        with as_tool_errors(self._in_brief):
            scope = self._scope_of(context)
            self._warn_once(await self._memory.updater.keep_current(scope))
            hits = await self._memory.search(query, scope, max_chars)
            self._warn_once([await self._memory.tenant_notice(scope, hits)])
        return _result(quoting.quote_hits(hits), {"results": [hit.body() for hit in hits]})

    async def briefing(
        self,
        context: Context[None],
        conversation: Annotated[str | None, Field(description="The current session id or ref.")] = None,
    ) -> CallToolResult:
        """Standing instructions, short- and long-term memory, and recent work for this user."""
        with as_tool_errors(self._in_brief):
            scope = self._scope_of(context)
            self._warn_once(await self._memory.updater.keep_current(scope))
            found = await self._memory.briefing(scope, scope.conversation or conversation, may_be_new=True)
        self._warn_once([found.tenant_notice, *found.skipped])
        said = [{"role": one.role, "content": one.text} for one in found.short_term]
        return _result(quoting.quote_briefing(found), found.body() | {"shortTerm": said})

    def _scope_of(self, context: Context[None]) -> Scope:
        scope = scope_of_call(self._served, context.request_context.meta)
        self._callers.add(replace(scope, conversation=None))
        return scope

    def _in_brief(self, error: StoreError) -> str:
        """The advice goes to the operator alone, as it may name other tenants' tables."""
        self._warn_once([error])
        return error.headline

    def _warn_once(self, problems: Iterable[object]) -> None:
        if len(self._warned) > MAX_REMEMBERED_WARNINGS:
            self._warned.clear()
        for problem in filter(None, problems):
            if str(problem) not in self._warned:
                self._warned.add(str(problem))
                self._warn(problem)


def _result(text: str, body: Json) -> CallToolResult:
    """The note is in both forms, so whichever the agent stores is known as ours and is not indexed again."""
    return CallToolResult(
        content=[TextContent(type="text", text=text)], structured_content=body | {"note": quoting.NOTE}
    )
