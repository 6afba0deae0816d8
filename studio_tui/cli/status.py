"""The `status` command."""

import typer

from studio_tui import render
from studio_tui.cli.command import Invocation, command
from studio_tui.core.views.status import read_status

app = typer.Typer()


@command(app)
async def status(invocation: Invocation) -> None:
    """Show the sources, what they hold, and what this project can do."""
    found = await read_status(invocation.workspace, invocation.source_ref)
    invocation.show(found.body, lambda: render.status.status_pieces(found))
