"""The command that opens the full-screen inspector."""

import asyncio
import gc
import sys
from importlib import import_module
from typing import Annotated, Literal

import typer

from stores import StoreError
from stores.models.memory import Filter
from studio_tui.cli.app import MODULES
from studio_tui.cli.command import Invocation, User, command
from studio_tui.core.running.head_start import PAGE
from studio_tui.core.views.lists import list_conversations, list_users

app = typer.Typer()


@command(app, has_json=False)
async def tui(
    invocation: Invocation,
    ref: Annotated[str | None, typer.Argument(metavar="REF", help="The conversation to open.")] = None,
    user: User = None,
    follow: Annotated[bool, typer.Option("--follow", help="Show new messages as they come.")] = False,
    theme: Annotated[
        Literal["dark", "light", "terminal"] | None,
        typer.Option(
            envvar="ANVIA_STUDIO_THEME", case_sensitive=False, help="Default: by what the terminal can show."
        ),
    ] = None,
) -> int:
    """Open the full-screen inspector."""
    workspace = invocation.workspace
    wanted = workspace.covered(invocation.source_ref)
    # With nothing to show, an error on the command line is clearer than one on a screen.
    source = next((one for one in wanted if one.available), invocation.source)
    if isinstance(source.state, StoreError):
        raise source.state
    if ref is not None:
        try:
            source, conversation = await workspace.locate(ref, invocation.source_ref)
        except StoreError:
            if any(ref in commands for commands in MODULES.values()):
                hint = f"Try `anvia-studio {ref} --db …`."
                raise StoreError(ref, "a command comes before its options", hint) from None
            raise
        ref = conversation.ref
    if not sys.stdin.isatty():
        hint = "Over SSH, use `ssh -t`. In a script, use a command such as `conversations --json`."
        raise StoreError("tui", "there is no terminal", hint)
    if not sys.stderr.isatty():
        raise StoreError("tui", "the screen is drawn on standard error", "Do not redirect it.")

    # The database and the imports each take a tenth of a second, so they run side by side.
    if ref is None:
        workspace.head_start.start(list_conversations, source, Filter(user=user), 0, PAGE)
    workspace.head_start.start(list_users, source, "", 0, PAGE - 1)
    await asyncio.to_thread(import_module, "studio_tui.ui.screens.memory")
    from studio_tui.ui.app import StudioApp

    gc.freeze()  # what has been imported stays for good, and a key must not wait while it is searched
    gc.set_threshold(5000)  # a collection then takes a small part of a frame
    studio = StudioApp(workspace, theme=theme, follow=follow, source=source.ref, user=user, ref=ref)
    return await studio.serve()
