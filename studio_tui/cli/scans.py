"""What the commands that scan every source share."""

from typing import Annotated

import typer

from studio_tui.cli.command import warn
from studio_tui.core.running.scans import Scan

Model = Annotated[str | None, typer.Option(metavar="NAME", help="Only this model's responses.")]
Since = Annotated[
    str | None,
    typer.Option(
        metavar="TIME", help="From this time on: 2h, yesterday, 2026-08-03. UTC unless it has a zone."
    ),
]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="Up to the end of this day or time.")]


def exit_status(scan: Scan) -> int:
    """The exit status of a scan, after a warning for each source that it skipped."""
    for source, error in scan.skipped:
        warn(f"skipped {source.ref}: {error}")
    return 2 if scan.skipped else 0
