"""Commands that list and show conversations."""

from collections.abc import Sequence
from typing import Annotated

import typer

from stores import StoreError
from stores.models.memory import Filter
from studio_tui import render
from studio_tui.cli.command import AgentId, Invocation, Limit, Offset, Ref, User, command, print_json, warn
from studio_tui.core.conversation.following import changes
from studio_tui.core.project.sources import Source
from studio_tui.core.views.conversation import (
    MessageWindow,
    cut_history,
    read_ledger,
    read_messages,
    read_steps,
)
from studio_tui.core.views.lists import list_conversations, list_sources, list_users
from studio_tui.core.views.memories import list_memories

app = typer.Typer()

Around = Annotated[
    int | None, typer.Option(metavar="POSITION", help="Only the messages near this one: 11, or --limit.")
]
MaxChars = Annotated[int, typer.Option(min=0, metavar="N", help="Cut each message to about N characters.")]
Follow = Annotated[
    bool, typer.Option("--follow", help="Go on printing new records; with --json, one a line.")
]


@command(app)
async def sources(invocation: Invocation, limit: Limit = 100, offset: Offset = 0) -> None:
    """List the sources of memory, and why any is unavailable."""
    found = list_sources(invocation.workspace, invocation.source_ref, "", offset, limit or None)
    invocation.show(found.body, lambda: render.lists.sources_table(found.items, found.total))


@command(app)
async def users(invocation: Invocation, limit: Limit = 100, offset: Offset = 0) -> None:
    """List users, most recently active first."""
    found = await list_users(invocation.source, "", offset, limit or None)
    invocation.show(found.body, lambda: render.lists.users_table(found))
    _name_others_in_the_database(invocation)


@command(app)
async def conversations(
    invocation: Invocation, user: User = None, agent: AgentId = None, limit: Limit = 100, offset: Offset = 0
) -> None:
    """List conversations, newest first."""
    found = await list_conversations(invocation.source, Filter(user, agent), offset, limit or None)
    invocation.show(found.body, lambda: render.lists.conversations_table(found))
    _name_others_in_the_database(invocation)


@command(app)
async def messages(
    invocation: Invocation,
    ref: Ref,
    around: Around = None,
    limit: Limit = 0,
    offset: Offset = 0,
    max_chars: MaxChars = 0,
    follow: Follow = False,
) -> None:
    """Show a conversation, with its failed runs."""
    window = MessageWindow(offset, around, limit or None, max_chars or None)
    if follow and not window.has_every_message:
        raise StoreError(
            "--follow", "it cannot be combined with --around, --limit or --offset", "Leave one out."
        )
    source, ref = await invocation.locate(ref)
    if follow:
        await _follow(source, ref, window.max_chars, invocation.as_json)
    else:
        found = await read_messages(source, ref, window, media=invocation.as_json)
        invocation.show(found.body, lambda: render.messages.messages_pieces(found))


@command(app)
async def steps(invocation: Invocation, ref: Ref, limit: Limit = 0, offset: Offset = 0) -> None:
    """Show a conversation as Studio's flat list of steps."""
    found = await read_steps(*await invocation.locate(ref), offset, limit or None, media=invocation.as_json)
    invocation.show(found.body, lambda: render.lists.steps_table(found))


@command(app)
async def ledger(invocation: Invocation, ref: Ref, limit: Limit = 0, offset: Offset = 0) -> None:
    """Show the tokens that each response of a conversation used, and what they cost."""
    found = await read_ledger(
        *await invocation.locate(ref), invocation.workspace.prices, offset, limit or None
    )
    invocation.show(
        found.body, lambda: render.ledger.ledger_table(found.responses, found.totals, found.price_label)
    )


@command(app)
async def memories(invocation: Invocation, user: User = None, limit: Limit = 100, offset: Offset = 0) -> None:
    """List the long-term memories that LangGraph, Mastra, Google ADK or Agno keep."""
    keepers = [one for one in invocation.sources if one.available and one.reader.format.keeps_memories]
    source = keepers[0] if keepers else invocation.source
    found = await list_memories(source, user, offset, limit or None)
    invocation.show(found.body, lambda: render.memories.memories_pieces(found, source.reader.format, user))
    _name_others(invocation, source, keepers)


def _name_others(invocation: Invocation, shown: Source, others: Sequence[Source]) -> None:
    """Nothing else would tell a person that the list is only a part of what they named."""
    if not invocation.as_json and (refs := [one.ref for one in others if one is not shown]):
        warn(f"This is {shown.ref} only. --source shows another: {', '.join(refs)}.")


def _name_others_in_the_database(invocation: Invocation) -> None:
    shown = invocation.source
    _name_others(invocation, shown, [one for one in invocation.sources if one.store is shown.store])


async def _follow(source: Source, ref: str, max_chars: int | None, as_json: bool) -> None:
    async for change in changes(source.reader, ref, only_rows=not as_json):
        change.added = cut_history(change.added, max_chars)
        if as_json:
            for body in change.bodies():
                print_json(body, one_line=True)
        else:
            render.printing.print_pieces(render.messages.change_pieces(change))
            print(flush=True)
