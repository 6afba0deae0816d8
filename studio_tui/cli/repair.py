"""The command that plans repairs, and writes them as a script."""

from typing import Annotated

import typer

from stores import StoreError
from studio_tui import render
from studio_tui.cli.check import OneOrAll, ProviderOption
from studio_tui.cli.command import Invocation, command, warn
from studio_tui.core.checks import CheckQuery, rule_names
from studio_tui.core.repair import plan_repairs
from studio_tui.core.repair.saving import check_names, save_scripts

app = typer.Typer()

_RULES = typer.Option("--rule", metavar="RULE", help="Mend only this rule, its warnings too. Repeatable.")
_OUTPUT = typer.Option("--output", "-o", metavar="FILE", help="Write the script that makes the repair.")
_UNDO = typer.Option(metavar="FILE", help="Write the script that puts everything back.")


@command(app)
async def repair(
    invocation: Invocation,
    ref: OneOrAll = None,
    provider: ProviderOption = None,
    rules: Annotated[list[str] | None, _RULES] = None,
    output: Annotated[str | None, _OUTPUT] = None,
    undo: Annotated[str | None, _UNDO] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the files if they exist.")] = False,
) -> int:
    """Show the least change that ends the errors, as a script to review. Exits with 1 if one remains."""
    workspace = invocation.workspace
    check_names(output, undo)
    query = CheckQuery(ref=ref, source_ref=invocation.source_ref, provider=provider, rules=rule_names(rules))
    plan = await plan_repairs(workspace, query)
    is_writable = not isinstance(plan.write_back, StoreError)
    if is_writable:
        save_scripts(plan, workspace, output, undo, overwrite=force)
    invocation.show(plan.body, lambda: render.repair.report(plan))
    if not is_writable and (output or undo):
        warn("No file was written: this source cannot be repaired by a script.")
    elif plan.repairs and not invocation.as_json:
        render.printing.print_pieces(render.repair.next_step(plan, output, undo))
    others = [one.ref for one in workspace.sources if one is not plan.source and one.available]
    if others and ref is None and invocation.source_ref is None:
        warn(f"This is {plan.source.ref} only. --source repairs another: {', '.join(others)}.")
    return 1 if plan.errors_left else 0
