"""Finds the conversations of a source that need a repair, plans each, and verifies it on a copy."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace

from stores import StoreError
from stores.editing import CannotRepair, WriteBack
from stores.errors import Overtaken
from stores.models.memory import History
from studio_tui.core.checks import (
    CheckQuery,
    Criteria,
    Fault,
    Finding,
    StoreCheck,
    StoreWriters,
    store_writers,
)
from studio_tui.core.diff import Diff, compare, stored_forms_of
from studio_tui.core.repair.plan import Repair, RepairPlan, Unrepairable
from studio_tui.core.repair.planner import Planner, is_chosen
from studio_tui.core.workspace import Workspace

MAX_SCRIPT_CHARS = 50_000_000
"""Once a script is this long, the other conversations wait for the next one."""
MAX_DIFFS = 100
"""Later repairs keep no diff: nobody reads so many, and each holds its messages in memory."""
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
    criteria = Criteria(source.reader.format, query.provider, source.ref, workspace.clock())
    builder = _PlanBuilder(plan, criteria, query.rules)
    check = StoreCheck(workspace, replace(query, source_ref=source.ref, rules=()))
    async with aclosing(check.steps()) as steps:
        async for findings in steps:
            await builder.add(findings)
    if check.skipped:
        raise check.skipped[0][1]
    plan.checked = check.checked
    return plan


class _PlanBuilder:
    def __init__(self, plan: RepairPlan, criteria: Criteria, rules: Collection[str]) -> None:
        self._plan, self._criteria, self._rules = plan, criteria, rules
        self._writers: StoreWriters | None = None
        self._script_chars = 0

    async def add(self, findings: list[Finding]) -> None:
        """A step of a check has all that is wrong within each of its conversations."""
        by_ref = defaultdict(list)
        for finding in findings:
            if finding.fault is Fault.SPLIT_SCOPE:  # It is about two conversations, and may come later.
                self._leave([finding])
            else:
                by_ref[finding.ref].append(finding)
        for ref, own in by_ref.items():
            await self._add_conversation(ref, own)

    async def _add_conversation(self, ref: str, findings: list[Finding]) -> None:
        plan, write_back = self._plan, self._plan.write_back
        if not any(is_chosen(finding, self._rules) for finding in findings):
            self._leave(findings)
        elif isinstance(write_back, StoreError):
            self._leave(findings, otherwise=write_back.hint)
        elif len(plan.repairs) == write_back.max_conversations or self._script_chars > MAX_SCRIPT_CHARS:
            plan.deferred += 1
            plan.errors_left += sum(finding.severity == "error" for finding in findings)
        else:
            try:
                await self._repair(ref, write_back)
            except CannotRepair as reason:
                self._leave(findings, otherwise=str(reason))

    async def _repair(self, ref: str, write_back: WriteBack) -> None:
        for _ in range(TRIES):
            with suppress(Overtaken):
                for history in await self._plan.source.reader.histories([ref]):
                    await self._repair_history(history, write_back)
                return
        raise CannotRepair("It kept changing while its repair was planned. Try again.")

    async def _repair_history(self, history: History, write_back: WriteBack) -> None:
        """The work is done in a thread, since a screen must stay alive through a long conversation."""
        self._writers = self._writers or await store_writers(self._plan.source.reader)
        planner = Planner(history, self._criteria, write_back.editor, self._writers, self._rules)
        draft = await asyncio.to_thread(planner.plan)
        left = planner.findings
        if draft.edits:
            patch, result = await write_back.rehearse(draft.change(planner.updated_at))
            remaining = await asyncio.to_thread(planner.remaining, result)
            mended = [one for one in left if one.fault not in remaining and is_chosen(one, self._rules)]
            left = [one for one in left if one.fault in remaining]
            diff = None
            if len(self._plan.repairs) < MAX_DIFFS:
                diff = await asyncio.to_thread(_preview, history, result)
            about = history.conversation
            self._plan.repairs.append(Repair(about.ref, about.session_id, mended, draft.edits, diff, patch))
            self._script_chars += len(patch.forward)
        self._leave(left, planner.reasons)

    def _leave(
        self, findings: Sequence[Finding], reasons: Mapping[Fault, str] = {}, otherwise: str = ""
    ) -> None:
        """Note findings of one conversation that stay. Without any reason, each says what can be done."""
        plan, by_reason = self._plan, defaultdict(list)
        for finding in findings:
            plan.errors_left += finding.severity == "error"
            if is_chosen(finding, self._rules):
                reason = reasons.get(finding.fault, otherwise) or f"No edit mends this. {finding.fix}"
                by_reason[reason].append(finding)
            else:
                plan.other_errors += finding.severity == "error"
        plan.unrepairable += (Unrepairable(some, reason) for reason, some in by_reason.items())


def _preview(stored: History, repaired: History) -> Diff:
    return compare(stored, repaired, stored_forms_of).without_distant_messages()
