"""The command that sums tokens."""

from typing import Annotated

import typer

from studio_tui import render
from studio_tui.cli.command import Invocation, Limit, User, command
from studio_tui.cli.scans import Model, Since, Until, exit_status, finished
from studio_tui.core.text.dates import parse_bounds
from studio_tui.core.usage.report import usage as sum_usage
from studio_tui.core.usage.tally import By, Question

app = typer.Typer()

Grouping = Annotated[By, typer.Option(case_sensitive=False, help="What a row stands for.")]


@command(app)
async def usage(
    invocation: Invocation,
    by: Grouping = "model",
    user: User = None,
    model: Model = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = 100,
) -> int:
    """Sum the stored token usage of every source. Nothing is estimated."""
    start, end = parse_bounds(since, until, invocation.workspace.clock())
    question = Question(by, user, model, since=start, until=end)
    report = await finished(
        invocation, sum_usage(invocation.workspace.covered(invocation.source_ref), question)
    )
    page = await report.groups(limit=limit or None)
    invocation.show(lambda: report.body(page), lambda: render.usage.usage_report(report, page))
    return exit_status(report)
