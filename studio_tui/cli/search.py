"""The command that finds text."""

import json
from typing import Annotated

import typer

from studio_tui import render
from studio_tui.cli.command import Invocation, Limit, User, command
from studio_tui.cli.scans import Model, Since, Until, exit_status
from studio_tui.core.running.scans import finished
from studio_tui.core.search.query import Search
from studio_tui.core.search.searching import Results
from studio_tui.core.search.searching import search as find
from studio_tui.core.text.dates import parse_bounds

app = typer.Typer()

MANY_HITS = 1000

Text = Annotated[str, typer.Argument(metavar="TEXT", help="Found literally, in any case.")]
Role = Annotated[str | None, typer.Option("--role", metavar="ROLE", help="user, assistant, tool or system.")]
Tool = Annotated[str | None, typer.Option(metavar="NAME", help="Only this tool's calls and results.")]
Regex = Annotated[bool, typer.Option("--regex", help="TEXT is a regular expression.")]


@command(app)
async def search(
    invocation: Invocation,
    text: Text,
    user: User = None,
    role: Role = None,
    tool: Tool = None,
    model: Model = None,
    since: Since = None,
    until: Until = None,
    regex: Regex = False,
    limit: Limit = 100,
) -> int:
    """Find text in the messages, failed runs and ids of every source, newest first."""
    bounds = parse_bounds(since, until, invocation.workspace.clock())
    query = Search(text, regex, user, role and role.lower(), tool, model, *bounds)
    results = await finished(find(invocation.sources, query, limit or None), invocation.sources)
    if invocation.as_json and len(results.hits) > MANY_HITS:
        _stream_json(results)
    else:
        invocation.show(results.body, lambda: render.search.hits_report(results))
    return exit_status(results)


def _stream_json(results: Results) -> None:
    """A hit a line: the whole document at once would take three times the memory of the hits."""
    for number, hit in enumerate(results.hits):
        print(",\n" if number else '{"results": [\n', json.dumps(hit.body()), sep="", end="")
    print("\n],", json.dumps(results.closing_body()).removeprefix("{"))
