"""The command that compares two conversations."""

from contextlib import AsyncExitStack, suppress
from typing import Annotated, Any

import typer

from stores.errors import Remedy, StoreError
from studio_tui import render
from studio_tui.cli.command import Invocation, command
from studio_tui.core.project.agents import Setup
from studio_tui.core.text.paths import expanded
from studio_tui.core.views.diff import (
    DiffSide,
    SourceAndRef,
    locate_side,
    read_diff,
    readings_of,
    sources_named,
)
from studio_tui.core.workspace import Workspace

app = typer.Typer()

_HELP = "REF or SOURCE:REF. SOURCE is a source's ref or name, a SQLite file, or a JSON export."


def _files_if_both_have_one(options: dict[str, Any]) -> list[str]:
    a, b = _in_a_file(options["a"]), _in_a_file(options["b"])
    return [a.source, b.source] if a and b else []


@command(app, own_targets=_files_if_both_have_one)
async def diff(
    invocation: Invocation,
    a: Annotated[str, typer.Argument(metavar="A", help=_HELP)],
    b: Annotated[str, typer.Argument(metavar="B", help="Likewise.")],
) -> int:
    """Show where two conversations part, ignoring ids, times and usage. Exits with 1 if they differ."""
    async with AsyncExitStack() as opened:
        answer = await read_diff(await _side(invocation, a, opened), await _side(invocation, b, opened))
    invocation.show(answer.body, lambda: render.diff.report(answer))
    return int(answer.diff.first_difference is not None)


async def _side(invocation: Invocation, name: str, opened: AsyncExitStack) -> DiffSide:
    """A file that is not among the sources is opened for this side alone, so that REF stays unambiguous."""
    file = _in_a_file(name)
    if file is None or sources_named(invocation.workspace, file.source):
        try:
            return await locate_side(invocation.workspace, name, invocation.source_ref)
        except StoreError as error:
            if error.hint is Remedy.LIST_CONVERSATIONS and _in_a_file(f"{name}:"):
                raise StoreError(name, "this is a file", f"Name a conversation in it: {name}:REF.") from None
            raise
    workspace = await opened.enter_async_context(Workspace(Setup(targets=[file.source], only_targets=True)))
    return DiffSide(*await workspace.locate(file.ref))


def _in_a_file(name: str) -> SourceAndRef | None:
    with suppress(OSError):  # A session id can be too long for a path.
        return next((one for one in readings_of(name) if expanded(one.source).is_file()), None)
    return None
