"""The command that shows what the model gets next."""

from typing import Annotated

import typer

from studio_tui import render
from studio_tui.cli.command import Invocation, Ref, command
from studio_tui.core.views.context import ContextQuery, read_context

app = typer.Typer()

At = Annotated[
    int | None, typer.Option(metavar="POSITION", help="Show what was sent for the response at this position.")
]
MaxMessages = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Preview a window of the last N. No result loses its call."),
]
Find = Annotated[
    str | None, typer.Option(metavar="TEXT", help="Say whether the model gets this, or where it is.")
]
Redact = Annotated[bool, typer.Option("--redact", help="Mask what export --redact masks.")]


@command(app)
async def context(
    invocation: Invocation,
    ref: Ref,
    at: At = None,
    max_messages: MaxMessages = None,
    find: Find = None,
    redact: Redact = False,
) -> None:
    """Show the history that the model gets next, what takes its room, and what compaction took out."""
    source, found_ref = await invocation.locate(ref)
    shows_messages = invocation.as_json or find is None
    query = ContextQuery(
        at=at,
        max_messages=max_messages,
        find=find,
        redact=redact,
        limit=None if shows_messages else 0,
        media=invocation.as_json,
    )
    answer = await read_context(source, found_ref, query)
    invocation.show(answer.body, lambda: render.context.context_report(answer))
