"""The command that checks histories."""

import sys
from contextlib import aclosing
from pathlib import Path
from typing import Annotated

import typer

from studio_tui import render
from studio_tui.cli.command import Invocation, User, command
from studio_tui.cli.scans import exit_status
from studio_tui.core.checks import Baseline, CheckQuery, Provider, StoreCheck, rule_names
from studio_tui.core.text.dates import parse_bounds
from studio_tui.core.views.check import check_json, each_step

app = typer.Typer()

OneOrAll = Annotated[
    str | None,
    typer.Argument(metavar="REF", help="A ref, a session id, or the start of a ref. Default: everything."),
]
ProviderOption = Annotated[
    Provider | None,
    typer.Option(
        case_sensitive=False,
        help="Judge for this provider; openai is its Responses API. Default: that of the latest response.",
    ),
]
UpdatedSince = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="Only conversations updated from then on: 2h, yesterday, 2026-08-03."),
]
Rules = Annotated[
    list[str] | None, typer.Option("--rule", metavar="RULE", help="Report only this rule. Repeatable.")
]
Ignored = Annotated[
    list[str] | None, typer.Option("--ignore", metavar="RULE", help="Leave this rule out. Repeatable.")
]
BaselineFile = Annotated[
    str | None, typer.Option(metavar="FILE", help="An earlier check --json. Its findings are left out.")
]


@command(app)
async def check(
    invocation: Invocation,
    ref: OneOrAll = None,
    provider: ProviderOption = None,
    since: UpdatedSince = None,
    user: User = None,
    rules: Rules = None,
    ignored: Ignored = None,
    baseline: BaselineFile = None,
) -> int:
    """Find the stored rows that make a provider refuse, or an agent forget. Exits with 1 on errors."""
    workspace = invocation.workspace
    query = CheckQuery(
        ref=ref,
        source_ref=invocation.source_ref,
        provider=provider,
        since=parse_bounds(since, None, workspace.clock())[0],
        user=user,
        rules=rule_names(rules),
        ignored=rule_names(ignored),
        baseline=None if baseline is None else Baseline(Path(baseline)),
    )
    running = StoreCheck(workspace, query)
    if invocation.as_json:
        async with aclosing(check_json(workspace, running)) as pieces:
            async for text in pieces:
                sys.stdout.write(text)
    else:
        async with aclosing(each_step(workspace, running)) as steps:
            async for findings in steps:
                render.printing.print_pieces(render.checks.report(findings))
        render.printing.print_pieces(render.checks.closing_line(running))
    return exit_status(running) or (1 if running.errors else 0)
