"""The `export` command."""

import sys
from contextlib import nullcontext
from enum import StrEnum
from typing import Annotated

import typer

from stores import StoreError
from stores.models.memory import Conversation, Filter
from stores.times import iso
from studio_tui.cli.command import Invocation, command, warn
from studio_tui.core.project.sources import Source

app = typer.Typer()


class ExportFormat(StrEnum):
    markdown = "markdown"
    json = "json"
    jsonl = "jsonl"
    csv = "csv"


_REF = typer.Argument(metavar="REF", help="One conversation. Default: all that the filters match.")
_FORMAT = typer.Option("--format", case_sensitive=False, help="Default: by the file's name, else markdown.")
_REDACT = typer.Option("--redact", help="Mask secrets, personal data and inline media.")
_OUTPUT = typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.", show_default=False)
_USER = typer.Option("--user", metavar="USER", help="Only this user's.")
_AGENT = typer.Option("--agent", metavar="AGENT", help="Only this agent's.")


@command(app, "export")
async def export_command(
    invocation: Invocation,
    ref: Annotated[str | None, _REF] = None,
    chosen: Annotated[ExportFormat | None, _FORMAT] = None,
    redact: Annotated[bool, _REDACT] = False,
    output: Annotated[str, _OUTPUT] = "-",
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    user: Annotated[str | None, _USER] = None,
    agent: Annotated[str | None, _AGENT] = None,
) -> None:
    """Export conversations. `json` loses nothing, and --db opens it; `csv` is the token ledger."""
    from studio_tui.core.export.destination import new_file
    from studio_tui.core.export.exporting import export, format_for
    from studio_tui.render.export import WRITERS, left_out, written

    if invocation.as_json and chosen not in (None, ExportFormat.json):
        raise StoreError("--json", f"it cannot be combined with --format {chosen}", "Leave one out.")
    writer = WRITERS["json" if invocation.as_json else chosen or format_for(output) or "markdown"]
    source, subject = await _subject(
        invocation, ref, Filter(_given(user, "--user"), _given(agent, "--agent"))
    )
    to_file, now = output != "-", iso(invocation.workspace.clock())
    with new_file(output, invocation.workspace, force) if to_file else nullcontext(sys.stdout.buffer) as file:
        counts = await export(
            source, subject, writer, file.write, exported_at=now, redact=redact, to_file=to_file
        )
    if to_file or not counts.conversations:
        warn(written(counts, output if to_file else "standard output"))
    if counts.oversized:
        warn(left_out(counts))
    others = [one.ref for one in invocation.workspace.sources if one is not source]
    if others and ref is None and invocation.source_ref is None:
        warn(f"This is {source.ref} only. --source exports another: {', '.join(others)}.")


def _given(typed: str | None, option: str) -> str | None:
    """A list ignores a blank filter. Here, a script's unset variable would export everyone."""
    if typed is not None and not typed.strip():
        raise StoreError(option, "it is blank", "Give an id, or leave it out to export all.")
    return typed and typed.strip()


async def _subject(
    invocation: Invocation, ref: str | None, where: Filter
) -> tuple[Source, Conversation | Filter]:
    if ref is None:
        return invocation.source, where
    if where != Filter():
        raise StoreError(ref, "REF cannot be combined with --user or --agent", "Leave one out.")
    return await invocation.workspace.locate(ref, invocation.source_ref)
