"""Runs the rules over one conversation. Nothing here reads a database."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import groupby

from stores.decoder import Decoder
from stores.models.memory import History
from stores.models.record import Record
from studio_tui.core.checks.findings import Finding, Place
from studio_tui.core.checks.pairing import CallPairing
from studio_tui.core.checks.providers import profile_of
from studio_tui.core.checks.releases import StoreWriters
from studio_tui.core.checks.row_batch import RowBatch
from studio_tui.core.checks.rule import CheckedConversation, Rule
from studio_tui.core.checks.rules.failures import confirm_doubts
from studio_tui.core.checks.rules.registry import FAILURE_RULES, LAST_RULES, RULE_GROUPS, RULES, RuleGroup
from studio_tui.core.context.window_use import last_success_in

BATCH_ROWS = 200

_RULE_ORDER = {rule.name: index for index, rule in enumerate(RULES)}


@dataclass(frozen=True)
class Criteria:
    """What the conversations of one source are judged by."""

    format: Decoder
    provider: str | None = None
    """None stands for the provider that is stored with each conversation's latest response."""
    source: str = ""
    """The ref that findings name."""
    now: datetime = field(default_factory=lambda: datetime.now(UTC))

    @cached_property
    def groups(self) -> list[RuleGroup]:
        return [group._replace(rules=self.applying(group.rules)) for group in RULE_GROUPS]

    def applying(self, rules: list[type[Rule]]) -> list[type[Rule]]:
        return [rule for rule in rules if rule.applies_to(self.format)]


def check_history(
    history: History, criteria: Criteria, writers: StoreWriters = StoreWriters.UNKNOWN
) -> list[Finding]:
    """The findings of a whole conversation in memory, by position, less those that need other conversations.

    Without `writers`, 0.x rows are a fault only if this conversation shows that 1.x runs it.
    """
    check = HistoryCheck.of_whole(history, criteria)
    check.checked.store_writers = writers
    for records in in_batches(history.records):
        check.read(records)
    return check.finish()


def in_batches(records: Sequence[Record]) -> Iterator[Sequence[Record]]:
    """At least one, as a first run can fail before anything is saved."""
    return (records[start : start + BATCH_ROWS] for start in range(0, len(records) or 1, BATCH_ROWS))


class HistoryCheck:
    """One conversation's check, which is given its rows in order, a few at a time."""

    def __init__(
        self, history: History, criteria: Criteria, positions: Sequence[int], last_success: Record | None
    ) -> None:
        """`history` need not have the records. `positions` are those of all of them."""
        checkpoint = history.checkpoint
        problem = checkpoint.problem(positions) if checkpoint else None
        response = last_success.message if last_success else None
        profile = profile_of(
            criteria.provider or (criteria.format.provider_api(response) if response else None)
        )
        self._row_count = len(positions)
        self._summarised_through = checkpoint.through if checkpoint and not problem else None
        self.checked = CheckedConversation(
            source=criteria.source,
            format=criteria.format,
            conversation=history.conversation,
            failures=history.failures,
            summary=checkpoint.summary if checkpoint and not problem else None,
            checkpoint_problem=problem,
            last_success=last_success,
            profile=profile,
            is_provider_named=criteria.provider is not None,
            pairing=CallPairing(profile),
            now=criteria.now,
        )
        self._waiting_groups = criteria.groups
        self._row_rules: list[Rule] = []
        later = FAILURE_RULES + LAST_RULES if history.failures else LAST_RULES
        self._later_rules = [rule(self.checked) for rule in criteria.applying(later)]

    @classmethod
    def of_whole(cls, history: History, criteria: Criteria) -> "HistoryCheck":
        positions = [record.position for record in history.records]
        return cls(history, criteria, positions, last_success_in(history.records))

    def read(self, records: Sequence[Record]) -> None:
        start = 0
        if self._summarised_through is not None:
            start = bisect_right(records, self._summarised_through, key=lambda record: record.position)
        sent = [record for record in records[start:] if not record.left_out]
        batch = RowBatch(records[:start], sent, is_whole=len(records) == self._row_count)
        batch.sort_parts(self.checked.pairing)
        for record in reversed(batch.records):
            if record.role != "system":
                self.checked.last_row = record
                break
        self._start_rules_for(batch)
        for rule in self._row_rules + self._later_rules:
            rule.read(batch)

    def _start_rules_for(self, batch: RowBatch) -> None:
        groups, self._waiting_groups = self._waiting_groups, []
        for group in groups:
            if group.is_needed(batch, self.checked):
                self._row_rules += [rule(self.checked) for rule in group.rules]
            else:
                self._waiting_groups.append(group)

    def finish(self) -> list[Finding]:
        checked = self.checked
        for rule in self._row_rules:
            rule.finish()
        if checked.failures:
            confirm_doubts(checked)
        for rule in self._later_rules:
            rule.finish()
        return list(_one_a_row(sorted(checked.findings, key=_order))) if checked.findings else []


def _order(finding: Finding) -> tuple[bool, int, str, int, str]:
    """In one row, a cause comes before the failures that it explains."""
    row = finding.position
    return row is None, row or 0, finding.severity, _RULE_ORDER[finding.rule], finding.fault


def _one_a_row(findings: list[Finding]) -> Iterator[Finding]:
    """Ten parallel calls without results are one finding, with ten places."""
    for _, group in groupby(findings, _order):
        first, *others = group
        if others and first.places:
            places = sorted((place for one in (first, *others) for place in one.places), key=_within_row)
            message = f"{first.message} This message has {len(others):,} more like it."
            yield replace(first, places=tuple(places), message=message)
        else:
            yield from (first, *others)


def _within_row(place: Place) -> tuple[int, int]:
    return place.part or 0, place.item or 0
