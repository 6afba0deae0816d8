"""Edits one conversation in memory until its checks pass. Nothing here reads a database."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property

from stores.editing import CannotRepair, MessageEditor
from stores.models.memory import History
from stores.times import iso, parse_time
from studio_tui.core.checks import Criteria, Fault, Finding, StoreWriters, check_history
from studio_tui.core.repair.draft import Draft
from studio_tui.core.repair.mends.registry import HIDDEN_ROWS, MENDS

MAX_ROUNDS = 300
"""A round mends every finding of one fault. Few conversations need more than five."""


def is_chosen(finding: Finding, rules: Collection[str]) -> bool:
    """Errors, or else the findings of the rules that are named."""
    return finding.rule in rules if rules else finding.severity == "error"


@dataclass
class Planner:
    stored: History
    criteria: Criteria
    editor: MessageEditor
    writers: StoreWriters = StoreWriters.UNKNOWN
    rules: Collection[str] = ()
    reasons: dict[Fault, str] = field(default_factory=dict)
    """Why each fault that stays cannot be mended."""

    @cached_property
    def findings(self) -> list[Finding]:
        """Those of the conversation as it is stored."""
        return self._check(self.stored)

    @cached_property
    def _left_alone(self) -> set[str]:
        """The rules that have errors, and were not named."""
        return {
            one.rule for one in self.findings if one.severity == "error" and not is_chosen(one, self.rules)
        }

    @property
    def updated_at(self) -> str:
        """What the update time would be if the repair were applied now."""
        now = self.criteria.now
        return iso(
            max(now, (parse_time(self.stored.conversation.updated_at) or now) + timedelta(milliseconds=1))
        )

    def plan(self) -> Draft:
        """It starts again whenever it gives up on a fault, so that no edit stays that achieves nothing."""
        if hidden := next((one for one in self.findings if one.fault in HIDDEN_ROWS), None):
            row = "a row" if hidden.position is None else f"row #{hidden.position}"
            raise CannotRepair(f"What {row} holds is not known, so any edit could be wrong. {hidden.fix}")
        while True:
            draft = Draft(self.stored, self.criteria.format, self.editor)
            if self._mend_all(draft):
                return draft

    def remaining(self, result: History) -> set[Fault]:
        """The faults that are left after the repair. Raises CannotRepair if it has brought a new one."""
        left = [one for one in self._check(result) if one.severity == "error" or one.rule in self.rules]
        known = {one.fault for one in self.findings}
        if new := next((one for one in left if one.fault not in known), None):
            reason = self.reasons.get(new.fault, new.fix)
            raise CannotRepair(f"After the repair, {new.rule} would be found: {new.message} {reason}")
        for finding in left:
            self.reasons.setdefault(finding.fault, f"It would stay after the repair. {finding.fix}")
        return set(self.reasons)

    def _mend_all(self, draft: Draft) -> bool:
        """False if a fault had to be given up on."""
        for _ in range(MAX_ROUNDS):
            history = draft.numbered(self.updated_at)
            findings = self._wanted(self._check(history) if draft.edits else self.findings)
            faults = {one.fault for one in findings} - self.reasons.keys()
            fault = next((one for one in MENDS if one in faults), None)
            if fault is None:
                return True
            try:
                _mend(draft, [one for one in findings if one.fault is fault])
            except CannotRepair as error:
                self.reasons[fault] = str(error)
                return False
        raise CannotRepair(f"Its errors were not gone after {MAX_ROUNDS} rounds of edits.")

    def _wanted(self, findings: list[Finding]) -> list[Finding]:
        """Also errors that an edit brings to light, as moving a checkpoint back can."""
        return [
            one
            for one in findings
            if one.rule in self.rules or (one.severity == "error" and one.rule not in self._left_alone)
        ]

    def _check(self, history: History) -> list[Finding]:
        return check_history(history, self.criteria, self.writers)


def _mend(draft: Draft, findings: list[Finding]) -> None:
    """The findings are of one fault. The last comes first, so that the places of the others stay true."""
    edit_count, checkpoint = len(draft.edits), draft.checkpoint
    for finding in reversed(findings):
        MENDS[finding.fault](draft, *finding.places)
        if draft.checkpoint is not checkpoint:
            break  # Other rows are sent now, so the other findings may be gone.
    if len(draft.edits) == edit_count:
        raise CannotRepair(f"No edit mends it. {findings[0].fix}")
    draft.edits[edit_count:] = reversed(draft.edits[edit_count:])
