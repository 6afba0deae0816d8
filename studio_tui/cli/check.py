"""The command that checks histories."""

import json
from collections import Counter
from contextlib import aclosing
from typing import Annotated

import typer

from studio_tui import render
from studio_tui.cli.command import Invocation, command
from studio_tui.cli.scans import exit_status
from studio_tui.core.checks import Finding, Provider, Severity, StoreCheck, check_conversations
from studio_tui.core.running.scans import Scan

app = typer.Typer()

OneOrAll = Annotated[
    str | None,
    typer.Argument(metavar="REF", help="A ref, a session id, or the start of a ref. Default: everything."),
]
ProviderOption = Annotated[
    Provider | None, typer.Option(case_sensitive=False, help="Also report what this provider would refuse.")
]


@command(app)
async def check(invocation: Invocation, ref: OneOrAll = None, provider: ProviderOption = None) -> int:
    """Find the stored rows that make a provider refuse, or an agent forget. Exits with 1 on errors."""
    printer = _Printer(invocation.as_json)
    if ref is not None:
        source, conversation = await invocation.workspace.locate(ref, invocation.source_ref)
        printer.add(await check_conversations(invocation.workspace, source, [conversation.ref], provider))
        return printer.finish(1, Scan())
    whole = StoreCheck(invocation.workspace, invocation.source_ref, provider)
    async with aclosing(whole.steps()) as steps:
        async for findings in steps:
            printer.add(findings)
    if (
        not whole.checked
        and len(whole.skipped) == len(invocation.workspace.covered(invocation.source_ref)) == 1
    ):
        raise whole.skipped[0][1]
    return printer.finish(whole.checked, whole)


class _Printer:
    """Prints findings as they come and keeps none: there can be one for every row of a store."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._counts: Counter[Severity] = Counter()

    def add(self, findings: list[Finding]) -> None:
        if findings and self._as_json:
            print(",\n" if self._counts else '{"findings": [\n', end="")
            print(",\n".join(json.dumps(finding.body()) for finding in findings), end="")
        elif findings:
            render.printing.print_pieces(render.checks.report(findings))
        self._counts.update(finding.severity for finding in findings)

    def finish(self, checked: int, scan: Scan) -> int:
        """Returns the exit status."""
        errors, warnings = self._counts["error"], self._counts["warning"]
        if self._as_json:
            print("\n" if self._counts else '{"findings": [', end="")
            print(f'], "checked": {checked}, "skipped": {json.dumps(scan.skipped_body())}}}', flush=True)
        else:
            render.printing.print_pieces(
                [
                    render.pieces.Paragraph(
                        render.checks.outcome(checked, render.checks.tally(errors, warnings))
                    )
                ]
            )
        return exit_status(scan) or (1 if errors else 0)
