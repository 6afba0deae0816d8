"""The answer to "what is wrong": a page of findings, or all of them as they come."""

import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass

from stores.models.base import Json, present
from stores.models.paging import paging_body
from studio_tui.core.checks import CheckQuery, Finding, StoreCheck
from studio_tui.core.workspace import Workspace


@dataclass
class CheckAnswer:
    findings: list[Finding]
    """Those from `offset` on."""
    offset: int
    check: StoreCheck
    """It has ended, and has the counts."""

    def body(self) -> Json:
        findings = [finding.body() for finding in self.findings]
        return {"findings": findings} | _counts_body(self.check, self.offset, len(findings))


async def read_check(
    workspace: Workspace, query: CheckQuery, offset: int = 0, limit: int | None = None
) -> CheckAnswer:
    """Keeps only the page: there can be a finding for every row of a store."""
    check, page, passed = StoreCheck(workspace, query), list[Finding](), 0
    async for findings in each_step(workspace, check):
        page += findings[max(0, offset - passed) :][: None if limit is None else limit - len(page)]
        passed += len(findings)
    return CheckAnswer(page, offset, check)


async def each_step(workspace: Workspace, check: StoreCheck) -> AsyncGenerator[list[Finding]]:
    """The findings as they come. Raises the reason if there is just one source, and it cannot be read."""
    async with aclosing(check.steps()) as steps:
        async for findings in steps:
            if findings:
                yield findings
    if not check.checked and len(check.skipped) == len(workspace.covered(check.query.source_ref)) == 1:
        raise check.skipped[0][1]


async def check_json(workspace: Workspace, check: StoreCheck) -> AsyncGenerator[str]:
    """The JSON text of the whole answer, piece by piece, with a finding on each line."""
    opening = '{"findings": ['
    async with aclosing(each_step(workspace, check)) as steps:
        async for findings in steps:
            yield f"{opening or ','}\n" + ",\n".join(json.dumps(finding.body()) for finding in findings)
            opening = ""
    counts = json.dumps(_counts_body(check, 0, check.errors + check.warnings))
    yield (opening or "\n") + f"], {counts.removeprefix('{')}\n"


def _counts_body(check: StoreCheck, offset: int, count: int) -> Json:
    return present(
        checked=check.checked,
        skipped=check.skipped_body(),
        errors=check.errors,
        warnings=check.warnings,
        known=check.known if check.query.baseline else None,
    ) | paging_body(offset, count, check.errors + check.warnings)
