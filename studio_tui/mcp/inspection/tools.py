"""Read-only tools with the names and arguments of the commands. A docstring is what the agent is told."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Annotated, Any, TypeVar, cast

from pydantic import Field

from stores.models.base import present
from stores.models.memory import Filter
from stores.models.paging import part_of
from studio_tui.core.checks import CheckQuery, Provider, rule_names
from studio_tui.core.repair import plan_repairs
from studio_tui.core.running.scans import finished
from studio_tui.core.search.query import Search
from studio_tui.core.search.searching import search
from studio_tui.core.text.dates import parse_bounds
from studio_tui.core.usage.question import GROUPINGS, usage_question
from studio_tui.core.usage.report import usage
from studio_tui.core.usage.tools import tools
from studio_tui.core.views.check import CheckAnswer, read_check
from studio_tui.core.views.context import ContextQuery, read_context
from studio_tui.core.views.conversation import AROUND_LIMIT, MessageWindow, read_messages
from studio_tui.core.views.diff import locate_side, read_diff
from studio_tui.core.views.lists import list_conversations, list_sources
from studio_tui.core.workspace import Workspace
from studio_tui.mcp.inspection.pages import Pager, QuotingPage, capped
from studio_tui.mcp.inspection.redacting import Quoted

Ref = Annotated[str, Field(description="A ref, a session id, or the start of a ref.")]
RefOrAll = Annotated[str | None, Field(description="A ref or a session id. Default: every conversation.")]
Side = Annotated[str, Field(description="REF or SOURCE:REF.")]
Time = Annotated[str | None, Field(description="Such as 2h, yesterday or 2026-08-03.")]
Limit = Annotated[int, Field(ge=0, description="At most this many items. 0 is as many as fit.")]
Offset = Annotated[int, Field(ge=0, description="How many items to skip.")]
Count = Annotated[int | None, Field(ge=1)]

T = TypeVar("T")

FINDINGS_KEPT = 5000
"""There can be a finding for every row of a store."""


class InspectionTools:
    def __init__(self, workspace: Workspace, pager: Pager) -> None:
        self._workspace = workspace
        self._pager = pager
        self._last_scan: tuple[object, Any] = None, None

    async def sources(self, source: str | None = None, limit: Limit = 0, offset: Offset = 0) -> str:
        """List the sources of memory, and why any is unavailable."""

        async def read(limit: int) -> QuotingPage:
            return QuotingPage(list_sources(self._workspace, source, "", offset, limit).body())

        return await self._pager.answer(read, limit)

    async def conversations(
        self,
        user: str | None = None,
        agent: str | None = None,
        source: str | None = None,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> str:
        """List the conversations of a source, by default the first, newest first."""
        chosen = self._workspace.source(source)

        async def read(limit: int) -> QuotingPage:
            listed = await list_conversations(chosen, Filter(user, agent), offset, limit)
            return QuotingPage(listed.body(), [Quoted(chosen.ref, one.ref) for one in listed.items])

        return await self._pager.answer(read, limit)

    async def messages(
        self,
        ref: Ref,
        around: Annotated[int | None, Field(description="Only the messages near this position.")] = None,
        max_chars: Annotated[Count, Field(description="Cut each message to about this length.")] = None,
        from_char: Annotated[
            int | None, Field(ge=0, description="Read the row at `around` uncut, as text from here on.")
        ] = None,
        source: str | None = None,
        limit: Limit = 0,
        offset: Offset = 0,
    ) -> str:
        """Read a conversation's stored messages, with its failed runs."""
        chosen, conversation = await self._workspace.locate(ref, source)

        async def read(limit: int) -> QuotingPage:
            # An agent that follows our advice adds the offset to the arguments that it gave before.
            window = MessageWindow(offset, None if offset else around, limit)
            body = (await read_messages(chosen, conversation.ref, window, media=False)).body()
            del body["messages"], body["transcript"]  # They repeat the records.
            return QuotingPage(body, [Quoted(chosen.ref, conversation.ref)])

        if from_char is None:
            return await self._pager.answer(read, limit or (0 if around is None else AROUND_LIMIT), max_chars)
        return await self._pager.whole_record(await read(1), around, from_char)

    async def search(
        self,
        text: Annotated[
            str, Field(description="Found literally, in any case. Only the mask of an id works.")
        ],
        user: str | None = None,
        role: str | None = None,
        tool: str | None = None,
        model: str | None = None,
        since: Time = None,
        until: Time = None,
        regex: bool = False,
        source: str | None = None,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> str:
        """Find text in the messages, failed runs and ids of every source, newest first."""
        bounds = parse_bounds(since, until, self._workspace.clock())
        query = Search(text, regex, user, role and role.lower(), tool, model, *bounds)
        sources = self._workspace.covered(source)
        results = await finished(search(sources, query, offset + capped(limit)), sources)

        async def read(limit: int) -> QuotingPage:
            hits = part_of(results.hits, offset, limit)
            has_more = results.has_more or offset + len(hits) < len(results.hits)
            # A mask moves the match, so its place is left out.
            body = {"results": [present(**hit.body() | {"match": None}) for hit in hits]}
            paging = results.closing_body() | present(nextOffset=offset + len(hits) if has_more else None)
            return QuotingPage(body | paging, [Quoted(hit.source, hit.ref) for hit in hits])

        return await self._pager.answer(read, limit)

    async def check(
        self,
        ref: RefOrAll = None,
        provider: Provider | None = None,
        since: Time = None,
        user: str | None = None,
        rule: list[str] | str | None = None,
        ignore: list[str] | str | None = None,
        source: str | None = None,
        limit: Limit = 0,
        offset: Offset = 0,
    ) -> str:
        """Find the stored rows that make a provider refuse, or an agent forget. An error will fail."""
        query = CheckQuery(
            ref=ref,
            source_ref=source,
            provider=provider,
            since=parse_bounds(since, None, self._workspace.clock())[0],
            user=user,
            rules=_listed(rule),
            ignored=_listed(ignore),
        )
        start = offset - offset % FINDINGS_KEPT
        answer = await self._scanned(
            ("check", replace(query, since=None), since, start),
            offset,
            lambda: read_check(self._workspace, query, start, FINDINGS_KEPT),
        )

        async def read(limit: int) -> QuotingPage:
            findings = part_of(answer.findings, offset - start, limit)
            body = CheckAnswer(findings, offset, answer.check).body()
            return QuotingPage(body, [Quoted(one.source, one.ref) for one in findings])

        return await self._pager.answer(read, limit)

    async def context(
        self,
        ref: Ref,
        at: Annotated[int | None, Field(description="What was sent for the response here.")] = None,
        max_messages: Count = None,
        find: Annotated[str | None, Field(description="Say whether the model gets this text.")] = None,
        source: str | None = None,
        limit: Limit = 0,
        offset: Offset = 0,
    ) -> str:
        """Show the history that the model gets next, what takes its room, and what compaction took out."""
        chosen, conversation = await self._workspace.locate(ref, source)
        query = ContextQuery(
            at=at, max_messages=max_messages, find=find, offset=offset, limit=capped(limit), media=False
        )
        answer = await read_context(chosen, conversation.ref, query)
        seen_in = [one.conversation for one in answer.fact.sightings] if answer.fact else []

        async def read(limit: int) -> QuotingPage:
            history = replace(answer.history, records=answer.history.records[: limit - answer.has_summary])
            body = replace(answer, history=history).body()
            return QuotingPage(body, [Quoted(chosen.ref, one.ref) for one in (conversation, *seen_in)])

        return await self._pager.answer(read, limit)

    async def usage(
        self,
        by: Annotated[str, Field(description=f"{', '.join(GROUPINGS)}; or two: user,model.")] = "model",
        user: str | None = None,
        model: str | None = None,
        since: Time = None,
        until: Time = None,
        tz: str | None = None,
        source: str | None = None,
        limit: Limit = 0,
        offset: Offset = 0,
    ) -> str:
        """Sum the stored token usage of every source, and its cost in US dollars at list prices."""
        question = usage_question(self._workspace.clock(), by, user, model, since, until, tz)
        report = await self._scanned(
            ("usage", by, user, model, since, until, tz, source),
            offset,
            lambda: finished(usage(self._workspace, question, source), self._workspace.covered(source)),
        )

        async def read(limit: int) -> QuotingPage:
            page = await report.groups(offset, limit)
            quoted = [
                Quoted(one.source.ref, one.conversation.ref)
                for one in page.items
                if one.source and one.conversation
            ]
            return QuotingPage(report.body(page, offset), quoted)

        return await self._pager.answer(read, limit)

    async def tools(
        self,
        user: str | None = None,
        model: str | None = None,
        since: Time = None,
        until: Time = None,
        tz: str | None = None,
        source: str | None = None,
        limit: Limit = 0,
        offset: Offset = 0,
    ) -> str:
        """Count each tool's calls and failures, with their sizes, durations and commonest errors."""
        question = usage_question(self._workspace.clock(), "model", user, model, since, until, tz)
        report = await self._scanned(
            ("tools", user, model, since, until, tz, source),
            offset,
            lambda: finished(tools(self._workspace, question, source), self._workspace.covered(source)),
        )

        async def read(limit: int) -> QuotingPage:
            page = await report.tools(offset, limit)
            quoted = [Quoted(one.source, one.ref) for tool in page.items for one, _ in tool.top_errors]
            return QuotingPage(report.body(page, offset), quoted)

        return await self._pager.answer(read, limit)

    async def diff(
        self, a: Side, b: Side, source: str | None = None, limit: Limit = 0, offset: Offset = 0
    ) -> str:
        """Show where two conversations part, ignoring ids, times and usage. Lists only what differs."""
        sides = [await locate_side(self._workspace, name, source) for name in (a, b)]
        quoted = [Quoted(side.source.ref, side.conversation.ref) for side in sides]
        answer = await read_diff(*sides)

        async def read(limit: int) -> QuotingPage:
            return QuotingPage(answer.body(offset, limit, only_differences=True), quoted)

        return await self._pager.answer(read, limit)

    async def repair(
        self,
        ref: RefOrAll = None,
        provider: Provider | None = None,
        rule: list[str] | str | None = None,
        source: str | None = None,
        limit: Limit = 0,
        offset: Offset = 0,
    ) -> str:
        """Plan the least change that ends the errors, verified on a copy. Nothing is written.

        A person gets the script to review with `anvia-studio repair REF -o fix.sql`.
        """
        query = CheckQuery(ref=ref, source_ref=source, provider=provider, rules=_listed(rule))
        plan = await self._scanned(("repair", query), offset, lambda: plan_repairs(self._workspace, query))

        async def read(limit: int) -> QuotingPage:
            page = plan.page(offset, limit)
            refs = [one.ref for one in page.repairs] + [one.findings[0].ref for one in page.unrepairable]
            return QuotingPage(page.body(), [Quoted(plan.source.ref, one) for one in refs])

        return await self._pager.answer(read, limit)

    async def _scanned(self, question: object, offset: int, scan: Callable[[], Awaitable[T]]) -> T:
        """A scan takes seconds, so the later pages of an answer come from the scan of its first."""
        if not offset or self._last_scan[0] != question:
            self._last_scan = question, await scan()
        return cast(T, self._last_scan[1])


def _listed(names: list[str] | str | None) -> list[str]:
    return rule_names([names] if isinstance(names, str) else names)
