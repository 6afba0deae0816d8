"""Commands that list and show conversations."""

from typing import Annotated

import typer

from stores.models.base import Json
from stores.models.memory import Filter, History
from studio_tui import render
from studio_tui.cli.command import AgentId, Invocation, Limit, Ref, User, command, print_json
from studio_tui.core.conversation.following import news
from studio_tui.core.conversation.steps import derive_steps
from studio_tui.core.conversation.thread import cleared
from studio_tui.core.project.sources import Source
from studio_tui.core.usage.ledger import ledger_of

app = typer.Typer()


@command(app)
async def sources(invocation: Invocation, limit: Limit = 100) -> None:
    """List the sources of memory, and why any is unavailable."""
    found = invocation.workspace.covered(invocation.source_ref)
    shown = found[: limit or None]
    invocation.show(
        lambda: {"sources": [source.body() for source in shown], "total": len(found)},
        lambda: render.lists.sources_table(shown, len(found)),
    )


@command(app)
async def users(invocation: Invocation, limit: Limit = 100) -> None:
    """List users, most recently active first."""
    source = invocation.source
    page = await source.reader.users(limit=limit or None)
    invocation.show(
        lambda: {"source": source.body(), "users": [user.body() for user in page.items], "total": page.total},
        lambda: render.lists.users_table(page),
    )


@command(app)
async def conversations(
    invocation: Invocation, user: User = None, agent: AgentId = None, limit: Limit = 100
) -> None:
    """List conversations, newest first."""
    source = invocation.source
    page = await source.reader.page(Filter(user, agent), limit=limit or None)
    invocation.show(
        lambda: {
            "source": source.body(),
            "conversations": [conversation.body() for conversation in page.items],
            "total": page.total,
        },
        lambda: render.lists.conversations_table(page),
    )


@command(app)
async def messages(
    invocation: Invocation,
    ref: Ref,
    follow: Annotated[
        bool, typer.Option("--follow", help="Go on printing new records; with --json, one a line.")
    ] = False,
) -> None:
    """Show a conversation, with its failed runs."""
    if follow:
        return await _follow(invocation, ref)
    source, history = await _history(invocation, ref)
    records = history.records
    if not invocation.as_json:
        history.failures += await source.reader.cancelled_runs(history.conversation.ref)
    return invocation.show(
        lambda: {
            **_about(source, history),
            "messages": [record.message.raw for record in records if record.message],
            "records": [record.body() for record in records],
            "transcript": derive_steps(records),
            "errors": [failure.body() for failure in history.failures],
            **({"checkpoint": history.checkpoint.raw} if history.checkpoint else {}),
        },
        lambda: render.transcript.whole_transcript(history),
    )


@command(app)
async def steps(invocation: Invocation, ref: Ref) -> None:
    """Show a conversation as Studio's flat list of steps."""
    source, history = await _history(invocation, ref)
    entries = derive_steps(history.records)
    invocation.show(
        lambda: {**_about(source, history), "steps": entries}, lambda: render.lists.steps_table(entries)
    )


@command(app)
async def ledger(invocation: Invocation, ref: Ref) -> None:
    """Show the tokens that each response of a conversation used."""
    source, history = await _history(invocation, ref, media=False)
    responses, totals = ledger_of(history.records)
    invocation.show(
        lambda: {
            **_about(source, history),
            "responses": [response.body() for response in responses],
            "totals": totals.body(),
        },
        lambda: render.ledger.ledger_table(responses, totals),
    )


async def _follow(invocation: Invocation, ref: str) -> None:
    source, conversation = await invocation.workspace.locate(ref, invocation.source_ref)
    async for new in news(source.reader, conversation.ref):
        if invocation.as_json:
            for body in [
                *(one.body() for one in new.records),
                *({"failure": one.body()} for one in new.failures),
            ]:
                print_json(body, one_line=True)
        else:
            render.printing.print_pieces(render.transcript.history_pieces(new))
            print(flush=True)


async def _history(invocation: Invocation, ref: str, media: bool = True) -> tuple[Source, History]:
    source, conversation = await invocation.workspace.locate(ref, invocation.source_ref)
    for history in await source.reader.histories([conversation.ref], media=media and invocation.as_json):
        return source, history
    raise cleared(ref)


def _about(source: Source, history: History) -> Json:
    return {"source": source.body(), "conversation": history.conversation.body()}
