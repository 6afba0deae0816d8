"""Finds the conversations of a source that need a repair, plans each, and verifies it on a copy."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace

from stores import StoreError
from stores.editing import CannotRepair, WriteBack
from stores.errors import Overtaken
from studio_tui.core.checks import (
    CheckQuery,
    Criteria,
    Fault,
    Finding,
    StoreCheck,
    StoreWriters,
    store_writers,
)
from studio_tui.core.diff import compare, stored_form_of
from studio_tui.core.repair.plan import Repair, RepairPlan, Unrepairable
from studio_tui.core.repair.planner import Planner, is_chosen
from studio_tui.core.running.pacing import give_way
from studio_tui.core.workspace import Workspace

MAX_SCRIPT_CHARS = 50_000_000
"""Once a script is this long, the other conversations wait for the next one."""
TRIES = 3


async def plan_repairs(workspace: Workspace, query: CheckQuery) -> RepairPlan:
    """For the query's conversation, or else its source, or else the first source."""
    if query.ref is None:
        source = workspace.source(query.source_ref)
    else:
        source, conversation = await workspace.locate(query.ref, query.source_ref)
        query = replace(query, ref=conversation.ref)
    try:
        plan = RepairPlan(source, source.reader.write_back())
    except CannotRepair as reason:
        plan = RepairPlan(source, StoreError(source.label, "no script can be written for it", str(reason)))
    found = await _findings(workspace, replace(query, source_ref=source.ref), plan)
    if isinstance(plan.write_back, StoreError):
        for findings in found.values():
            _leave(plan, findings, plan.write_back.hint, query.rules)
    elif found:
        criteria = Criteria(source.reader.format, query.provider, source.ref, workspace.clock())
        await _SourceRepair(plan, plan.write_back, criteria, query.rules).add_all(found)
    return plan


async def _findings(workspace: Workspace, query: CheckQuery, plan: RepairPlan) -> dict[str, list[Finding]]:
    """By ref: the errors, and the findings of the rules that are named."""
    check, found = StoreCheck(workspace, replace(query, rules=())), defaultdict(list)
    async with aclosing(check.steps()) as steps:
        async for findings in steps:
            for finding in findings:
                if finding.severity == "error" or finding.rule in query.rules:
                    found[finding.ref].append(finding)
    if check.skipped:
        raise check.skipped[0][1]
    plan.checked = check.checked
    return found


def _leave(plan: RepairPlan, findings: Sequence[Finding], reason: str, rules: Collection[str]) -> None:
    """Note findings that stay. An empty reason stands for what each finding says can be done."""
    by_reason = defaultdict(list)
    for finding in findings:
        plan.errors_left += finding.severity == "error"
        if is_chosen(finding, rules):
            by_reason[reason or f"No edit of the rows mends this. {finding.fix}"].append(finding)
        else:
            plan.other_errors += finding.severity == "error"
    plan.unrepairable += (Unrepairable(some, why) for why, some in by_reason.items())


class _SourceRepair:
    def __init__(
        self, plan: RepairPlan, write_back: WriteBack, criteria: Criteria, rules: Collection[str]
    ) -> None:
        self._plan, self._write_back, self._criteria, self._rules = plan, write_back, criteria, rules
        self._writers = StoreWriters.UNKNOWN
        self._script_chars = 0

    async def add_all(self, found: dict[str, list[Finding]]) -> None:
        plan = self._plan
        self._writers = await store_writers(plan.source.reader)
        for ref, findings in found.items():
            if not any(is_chosen(finding, self._rules) for finding in findings):
                _leave(plan, findings, "", self._rules)
            elif (
                len(plan.repairs) == self._write_back.max_conversations
                or self._script_chars > MAX_SCRIPT_CHARS
            ):
                plan.deferred += 1
                plan.errors_left += sum(finding.severity == "error" for finding in findings)
            else:
                await self._add(ref, findings)
                await give_way()

    async def _add(self, ref: str, findings: list[Finding]) -> None:
        reason = "It kept changing while its repair was planned. Try again."
        try:
            for _ in range(TRIES):
                with suppress(Overtaken):
                    return await self._try_to_add(ref, findings)
        except CannotRepair as error:
            reason = str(error)
        return _leave(self._plan, findings, reason, self._rules)

    async def _try_to_add(self, ref: str, found: list[Finding]) -> None:
        plan = self._plan
        for history in await plan.source.reader.histories([ref]):
            planner = Planner(history, self._criteria, self._write_back.editor, self._writers, self._rules)
            draft, left = planner.plan(), planner.findings
            if draft.edits:
                patch, result = await self._write_back.rehearse(draft.change(planner.updated_at))
                remaining = planner.remaining(result)
                mended = [one for one in left if one.fault not in remaining and is_chosen(one, self._rules)]
                left = [one for one in left if one.fault in remaining]
                diff = compare(history, result, stored_form_of).without_distant_messages()
                plan.repairs.append(
                    Repair(ref, history.conversation.session_id, mended, draft.edits, diff, patch)
                )
                self._script_chars += len(patch.forward)
            of_several_conversations = [one for one in found if one.fault is Fault.SPLIT_SCOPE]
            for fault in dict.fromkeys(one.fault for one in left):
                own = [one for one in left if one.fault is fault]
                _leave(plan, own, planner.reasons.get(fault, ""), self._rules)
            _leave(plan, of_several_conversations, "", self._rules)
