"""The command that opens the full-screen inspector."""

import asyncio
import signal
import sys
from typing import Annotated, Literal

import typer

from stores import StoreError
from studio_tui.cli.command import Call, User, command, user_filter

app = typer.Typer()


@command(app, has_json=False)
async def tui(
    call: Call,
    ref: Annotated[str | None, typer.Argument(metavar="[REF]", help="The conversation to open.")] = None,
    user: User = None,
    follow: Annotated[bool, typer.Option("--follow", help="Show new messages as they come.")] = False,
    theme: Annotated[
        Literal["dark", "light", "terminal"] | None,
        typer.Option(envvar="ANVIA_STUDIO_THEME", help="Default: by what the terminal can show."),
    ] = None,
) -> int:
    """Open the full-screen inspector."""
    workspace = call.workspace
    wanted = workspace.covered(call.source_ref)
    # With nothing to show, an error on the command line is clearer than one on a screen.
    source = next((one for one in wanted if one.available), call.source)
    source.reader  # noqa: B018 (raises the reason)
    if ref is not None:
        source, conversation = await workspace.locate(ref, call.source_ref)
        ref = conversation.ref
    if not sys.stdin.isatty():
        hint = "Over SSH, use `ssh -t`. In a script, use a command such as `conversations --json`."
        raise StoreError("tui", "there is no terminal", hint)
    if not sys.stderr.isatty():
        raise StoreError("tui", "the screen is drawn on standard error", "Do not redirect it.")

    from studio_tui.ui.app import StudioApp

    studio = StudioApp(
        workspace, theme=theme, follow=follow, source=source.ref, user=user_filter(user), ref=ref
    )
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, studio.exit, None, 128 + number)
    await studio.run_async()
    return studio.return_code or 0
