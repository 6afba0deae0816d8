"""The `recall` commands."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from stores import StoreError
from studio_tui import render
from studio_tui.cli import recall_privacy
from studio_tui.cli.command import Invocation, Limit, User, command, warn
from studio_tui.cli.recall_options import (
    AsAgent,
    ChunkId,
    IndexFile,
    LeftOut,
    Model,
    OnlyTenant,
    Semantic,
    Summarizer,
    Tenant,
    Whose,
    end_at_once_on_signals,
    open_recall,
)
from studio_tui.recall.scope import Scope, source_for

if TYPE_CHECKING:
    from studio_tui.recall.service import Recall

app = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Memory across conversations: index, search, forget.")
app.add_typer(group, name="recall")
group.add_typer(recall_privacy.app)


@command(group, "index")
async def build(
    invocation: Invocation,
    full: Annotated[
        bool, typer.Option("--full", help="Read everything again. What was forgotten stays so.")
    ] = False,
    index: IndexFile = None,
    semantic: Semantic = False,
    model: Model = None,
    agent: AsAgent = None,
) -> int:
    """Index what is new in every source, and the agents' knowledge."""
    async with open_recall(invocation, index, semantic, model) as recall:
        try:
            report = await recall.update(
                agent=agent, source=invocation.source_ref, full=full, progress=_progress
            )
        finally:
            _status("")
    for error in report.skipped:
        warn(f"skipped {error}")
    invocation.show(
        lambda: report.body() | {"index": str(recall.index.path)},
        lambda: render.recall.report_pieces(report, recall.index.path),
    )
    return 2 if report.failed else 0


@command(group, "list")
async def list_chunks(
    invocation: Invocation,
    user: User = None,
    tenant: OnlyTenant = None,
    forgotten: Annotated[bool, typer.Option("--forgotten", help="List those that can be restored.")] = False,
    limit: Limit = 100,
    index: IndexFile = None,
    semantic: Semantic = False,
    agent: AsAgent = None,
) -> None:
    """List chunks, newest conversation first."""
    now = invocation.workspace.clock()
    async with open_recall(invocation, index) as recall:
        selection = await recall.select(user=user, tenant=tenant, agent=agent, source=invocation.source_ref)
        page = await recall.chunks(selection, limit=limit or None, forgotten=forgotten)
    invocation.show(
        lambda: {"chunks": [chunk.body(now) for chunk in page.items], "total": page.total},
        lambda: render.recall.chunks_table(page, now, forgotten=forgotten),
    )


@command(group)
async def show(
    invocation: Invocation,
    chunk: ChunkId,
    index: IndexFile = None,
    semantic: Semantic = False,
    agent: AsAgent = None,
) -> None:
    """Show one chunk."""
    async with open_recall(invocation, index) as recall:
        found = await recall.chunk(chunk, agent=agent, source=invocation.source_ref)
    now = invocation.workspace.clock()
    invocation.show(lambda: found.body(now), lambda: render.recall.chunk_pieces(found, now))


@command(group)
async def search(
    invocation: Invocation,
    text: Annotated[str | None, typer.Argument(metavar="TEXT", help="A question, or a few words.")] = None,
    user: Annotated[str | None, typer.Option("--user", metavar="USER", help="Whose memory.")] = None,
    tenant: Tenant = None,
    conversation: LeftOut = None,
    max_chars: Annotated[
        int, typer.Option(min=1, metavar="N", help="Room for all the texts together.")
    ] = 4000,
    limit: Limit = 100,
    batch: Annotated[
        bool, typer.Option("--batch", help="Answer JSON Lines of {query, userId, tenant?}.")
    ] = False,
    index: IndexFile = None,
    semantic: Semantic = False,
    model: Model = None,
    agent: AsAgent = None,
) -> int:
    """Show what an agent would recall, best first."""
    if batch and (text, user, tenant, conversation) != (None, None, None, None):
        raise StoreError(
            "--batch", "it takes the query, user and tenant from each line", "Leave them out here."
        )
    if not batch and (text is None or user is None):
        raise StoreError("recall search", "it needs TEXT and --user", "Give both, or use --batch.")
    async with open_recall(invocation, index, semantic, model) as recall:
        source = source_for(invocation.workspace, agent, invocation.source_ref)
        await recall.identities.of(source)
        await recall.open(create=batch)
        if text is None or user is None:
            return await _answer_lines(recall, agent, invocation.source_ref, max_chars, limit or None)
        if not source.available:
            warn(f"answering from the index alone. {source.state}")
        scope = Scope(user, tenant, agent, invocation.source_ref, conversation)
        hits = (await recall.search(text, scope, max_chars))[: limit or None]
        if notice := await recall.tenant_notice(scope, hits):
            warn(f"{notice}. Choose one with --tenant.")
        elif not hits and not (await recall.users(agent=agent, source=invocation.source_ref))[0].chunks:
            warn(f"the index has no chunks of {source.ref}. `anvia-studio recall index` adds what is new.")
    invocation.show(
        lambda: {"results": [hit.body() for hit in hits]}, lambda: render.recall.hits_pieces(hits)
    )
    return 0


@command(group)
async def activity(
    invocation: Invocation,
    user: User = None,
    limit: Limit = 100,
    index: IndexFile = None,
    semantic: Semantic = False,
    agent: AsAgent = None,
) -> None:
    """Show recent recall queries, and when recall and indexing last ran."""
    async with open_recall(invocation, index) as recall:
        selection = await recall.select(user=user, agent=agent, source=invocation.source_ref)
        found = await recall.activity(selection, invocation.source_ref, limit or None)
    invocation.show(found.body, lambda: render.recall.activity_pieces(found))


@command(group)
async def briefing(
    invocation: Invocation,
    user: Whose,
    tenant: Tenant = None,
    conversation: Annotated[
        str | None, typer.Option(metavar="REF", help="The one whose short-term memory to give.")
    ] = None,
    summarizer: Summarizer = None,
    index: IndexFile = None,
    semantic: Semantic = False,
    agent: AsAgent = None,
) -> None:
    """Show what an agent is told before it answers a user."""
    async with open_recall(invocation, index, summarizer=summarizer) as recall:
        found = await recall.briefing(Scope(user, tenant, agent, invocation.source_ref), conversation)
    if found.tenant_notice:
        warn(f"{found.tenant_notice}. Choose one with --tenant.")
    for error in found.skipped:
        warn(f"skipped {error}")
    invocation.show(found.body, lambda: render.recall.briefing_pieces(found))


async def _answer_lines(
    recall: "Recall", agent: str | None, source: str | None, max_chars: int, limit: int | None
) -> int:
    """A bad line gets an answer too, so that the later ones stay beside their questions."""
    from studio_tui.recall.batch import parse_line

    end_at_once_on_signals()
    status, told = 0, set[str]()
    for number, line in enumerate(sys.stdin.buffer, 1):
        if not line.decode("utf-8-sig", "replace").strip():
            continue
        try:
            text, user, tenant = parse_line(line)
            scope = Scope(user, tenant, agent, source)
        except (ValueError, StoreError) as error:
            status, problem = 2, f"line {number}: {error}"
            warn(problem)
            print(json.dumps({"results": [], "error": problem}), flush=True)
        else:
            problems = await recall.keep_current(scope)
            hits = await recall.search(text, scope, max_chars)
            for notice in filter(None, [*map(str, problems), await recall.tenant_notice(scope, hits)]):
                if notice not in told:
                    told.add(notice)
                    warn(notice)
            print(json.dumps({"results": [hit.body() for hit in hits[:limit]]}), flush=True)
    return status


def _progress(what: str, done: int, total: int) -> None:
    _status(f"{what}: {done:,} of {total:,}")


def _status(text: str) -> None:
    if sys.stderr.isatty():
        from studio_tui.render.text import visible

        print(f"\r\x1b[K{visible(text)}", end="", file=sys.stderr, flush=True)
