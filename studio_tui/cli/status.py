"""The `status` command."""

import typer

from studio_tui import render
from studio_tui.cli.command import Call, command
from studio_tui.core.views.status import read_status

app = typer.Typer()


@command(app)
async def status(call: Call) -> None:
    """Show the sources, what they hold, and what this project can do."""
    found = await read_status(call.workspace, call.source_ref)
    call.show(found.body, lambda: render.status.status_pieces(found))
