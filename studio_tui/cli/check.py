"""The command that checks histories."""

from typing import Annotated

import typer

from studio_tui import render
from studio_tui.cli.command import Call, command, warn
from studio_tui.core.checks import Finding, Provider, StoreCheck, check_conversations, worst

app = typer.Typer()

OneOrAll = Annotated[
    str | None,
    typer.Argument(metavar="[REF]", help="A ref, a session id, or the start of a ref. Default: everything."),
]
ProviderOption = Annotated[
    Provider | None, typer.Option(case_sensitive=False, help="Also report what this provider would refuse.")
]


@command(app)
async def check(call: Call, ref: OneOrAll = None, provider: ProviderOption = None) -> int:
    """Find the stored rows that make a provider refuse, or an agent forget. Exits with 1 on errors."""
    if ref is not None:
        source, conversation = await call.workspace.locate(ref, call.source_ref)
        return _show(call, await check_conversations(call.workspace, source, [conversation.ref], provider), 1)
    whole = StoreCheck(call.workspace, call.source_ref, provider)
    await whole.run()
    skipped = [{"source": source.ref, "reason": str(error)} for source, error in whole.skipped]
    if len(skipped) == len(call.workspace.covered(call.source_ref)) == 1 and not whole.checked:
        raise whole.skipped[0][1]
    status = _show(call, whole.findings, whole.checked, skipped)
    for one in skipped:
        warn(f"skipped {one['source']}: {one['reason']}")
    return 2 if skipped else status


def _show(
    call: Call, findings: list[Finding], checked: int, skipped: list[dict[str, str]] | None = None
) -> int:
    call.show(
        lambda: {"findings": [one.body() for one in findings], "checked": checked, "skipped": skipped or []},
        lambda: render.checks.report(findings, checked),
    )
    return 1 if worst(findings) == "error" else 0
