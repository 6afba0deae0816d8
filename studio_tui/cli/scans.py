"""What the commands that scan every source share."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated, TypeVar

import typer

from studio_tui.cli.command import Invocation, warn
from studio_tui.core.running.scans import Scan

S = TypeVar("S", bound=Scan)

Model = Annotated[str | None, typer.Option(metavar="NAME", help="Only this model's responses.")]
Since = Annotated[
    str | None,
    typer.Option(
        metavar="TIME", help="From this time on: 2h, yesterday, 2026-08-03. UTC unless it has a zone."
    ),
]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="Up to the end of this day or time.")]


async def finished(invocation: Invocation, steps: AsyncGenerator[S]) -> S:
    """The scan at its end. It raises the reason if the only source cannot be read."""
    async with aclosing(steps):
        async for scan in steps:
            if scan.is_done:
                break
    if scan.skipped and len(invocation.workspace.covered(invocation.source_ref)) == 1:
        raise scan.skipped[0][1]
    return scan


def exit_status(scan: Scan) -> int:
    """The exit status of a scan, after a warning for each source that it skipped."""
    for source, error in scan.skipped:
        warn(f"skipped {source.ref}: {error}")
    return 2 if scan.skipped else 0
