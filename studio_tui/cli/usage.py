"""The commands that sum tokens, money and tool calls."""

from typing import Annotated, Literal

import typer

from stores import StoreError
from studio_tui import render
from studio_tui.cli.command import Invocation, Limit, Offset, User, command
from studio_tui.cli.scans import Model, Since, Until, exit_status
from studio_tui.core.running.scans import finished
from studio_tui.core.usage.question import GROUPINGS, usage_question

app = typer.Typer()

SHOWN_GROUPS = 100

Grouping = Annotated[
    str, typer.Option("--by", metavar="BY", help=f"{', '.join(GROUPINGS)}; or two, as in user,model.")
]
Zone = Annotated[
    str | None,
    typer.Option("--tz", metavar="ZONE", help="Of days, hours, --since and --until. Default: UTC."),
]
GroupLimit = Annotated[
    int | None, typer.Option("--limit", min=0, metavar="N", help="0 is everything. Default: 100; in CSV, 0.")
]
Output = Annotated[
    Literal["text", "json", "csv"] | None,
    typer.Option("--format", case_sensitive=False, help="Default: text."),
]


@command(app)
async def usage(
    invocation: Invocation,
    by: Grouping = "model",
    user: User = None,
    model: Model = None,
    since: Since = None,
    until: Until = None,
    tz: Zone = None,
    output: Output = None,
    limit: GroupLimit = None,
    offset: Offset = 0,
) -> int:
    """Sum the stored token usage of every source, and its cost at list prices."""
    from studio_tui.core.usage.report import usage

    if invocation.as_json and output not in (None, "json"):
        raise StoreError("--json", f"it cannot be combined with --format {output}", "Leave one out.")
    invocation.as_json |= output == "json"
    question = usage_question(invocation.workspace.clock(), by, user, model, since, until, tz)
    report = await finished(usage(invocation.workspace, question, invocation.source_ref), invocation.sources)
    page = await report.groups(offset, SHOWN_GROUPS if limit is None and output != "csv" else limit or None)
    if output == "csv":
        print(render.usage.usage_csv(report, page), end="")
    else:
        invocation.show(lambda: report.body(page, offset), lambda: render.usage.usage_report(report, page))
    return exit_status(report)


@command(app)
async def tools(
    invocation: Invocation,
    user: User = None,
    model: Model = None,
    since: Since = None,
    until: Until = None,
    tz: Zone = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> int:
    """Count each tool's calls and failures in every source, with their sizes and durations."""
    from studio_tui.core.usage.tools import tools

    question = usage_question(invocation.workspace.clock(), "model", user, model, since, until, tz)
    report = await finished(tools(invocation.workspace, question, invocation.source_ref), invocation.sources)
    page = await report.tools(offset, limit or None)
    invocation.show(lambda: report.body(page, offset), lambda: render.tools.tools_report(report, page))
    return exit_status(report)
