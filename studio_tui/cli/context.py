"""The command that shows what the model gets next."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from stores import StoreError
from studio_tui import render
from studio_tui.cli.command import Invocation, Ref, command
from studio_tui.core.context.find import find_fact
from studio_tui.core.context.next_history import context_of
from studio_tui.core.conversation.thread import Thread

if TYPE_CHECKING:
    from studio_tui.render.pieces import Piece

app = typer.Typer()

MaxMessages = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Preview a window of the last N. No result loses its call."),
]
Find = Annotated[
    str | None, typer.Option(metavar="TEXT", help="Say whether the model gets this, or where it is.")
]


@command(app)
async def context(
    invocation: Invocation, ref: Ref, max_messages: MaxMessages = None, find: Find = None
) -> None:
    """Show the history that the model gets next, and what compaction took out."""
    if find is not None and not find.strip():
        raise StoreError("--find", "the text is blank", "Give a word or a number to look for.")
    source, conversation = await invocation.workspace.locate(ref, invocation.source_ref)
    given = await context_of(await Thread.open(source, conversation.ref))
    if max_messages:
        given = await given.last(max_messages)
    found = await find_fact(given, find) if find else None
    records = await given.records(media=invocation.as_json) if invocation.as_json or not found else []

    def pieces() -> Iterable["Piece"]:
        if found:
            return render.context.find_report(given, found)
        return render.context.whole_context(given, records)

    invocation.show(
        lambda: {
            "source": source.body(),
            "conversation": given.thread.conversation.body(),
            **given.body(records),
            **({"find": found.body()} if found else {}),
        },
        pieces,
    )
