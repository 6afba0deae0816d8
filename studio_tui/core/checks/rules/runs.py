"""Runs that overlap, or go round in circles."""

import json
from dataclasses import dataclass

from stores.models.messages import Media, ToolCall, ToolResult, payload_text
from studio_tui.core.checks.findings import Fault, Place, quoted
from studio_tui.core.checks.pairing import REMEMBERED, sent_id
from studio_tui.core.checks.row_batch import RowBatch, is_summary
from studio_tui.core.checks.rule import CheckedConversation, Rule

LOOP_CALLS = 3
"""So many equal calls with equal results are a loop."""
POLLING_CALLS = 10
"""So many are one even if the results differ, as they do when each holds the time."""


class InterleavedRuns(Rule):
    name = "interleaved-runs"
    fix = "Run one prompt at a time in each conversation: queue the next, or cancel the first."

    def __init__(self, checked: CheckedConversation) -> None:
        self.checked = checked
        self._current: str | None = None
        self._started: set[str] = set()
        self._reported: set[frozenset[str]] = set()

    def read(self, batch: RowBatch) -> None:
        if len(self._started) > REMEMBERED:
            self._started = {self._current or ""}
        for record in batch.records:
            run, other = record.run_id, self._current
            if run == other or not run or is_summary(record):
                continue
            if other and run in self._started and (pair := frozenset((run, other))) not in self._reported:
                self._reported.add(pair)
                message = (
                    f"Run {quoted(run)} goes on after rows of run {quoted(other)}. The two ran at once, "
                    "so the model reads their prompts and replies mixed up."
                )
                self.report(Fault.INTERLEAVED_RUNS, "warning", message, Place(record.position))
            self._started.add(run)
            self._current = run


@dataclass(slots=True)
class EqualCalls:
    """The calls of one turn that have the same tool and arguments, each in a step of its own."""

    name: str
    first: Place
    last_position: int
    count: int = 1
    result: int | None = None
    """A hash of the latest result."""
    same_results: int = 1
    """How many of the latest calls have not been seen to differ in their result."""
    is_loop: bool = False


class RepeatedCall(Rule):
    name = "repeated-call"
    fix = "Make the tool's result say what to do next, or lower the agent's limit of turns."

    def __init__(self, checked: CheckedConversation) -> None:
        self.checked = checked
        self._by_arguments: dict[int, EqualCalls] = {}
        self._by_id: dict[str, EqualCalls] = {}

    def read(self, batch: RowBatch) -> None:
        if batch.is_whole and not _has_equal_calls(batch):
            return
        for record, message in batch.messages:
            if message.role == "user" or len(self._by_id) > REMEMBERED:
                self.finish()
            for index, part in enumerate(message.parts):
                if type(part) is ToolCall:
                    self._note_call(part, record.position, index)
                elif type(part) is ToolResult:
                    self._note_result(part)

    def finish(self) -> None:
        """End the turn."""
        for calls in self._by_arguments.values():
            if calls.is_loop or calls.count >= POLLING_CALLS:
                message = (
                    f"From here to #{calls.last_position}, {quoted(calls.name)} is called {calls.count:,} "
                    "times with the same arguments, for one prompt. Each round of this loop is paid for."
                )
                self.report(Fault.CALL_LOOP, "warning", message, calls.first)
        self._by_arguments.clear()
        self._by_id.clear()

    def _note_call(self, call: ToolCall, position: int, index: int) -> None:
        key = hash((call.name, json.dumps(call.input, sort_keys=True)))
        calls = self._by_arguments.get(key)
        if calls is None:
            place = Place(position, index, None, sent_id(call))
            calls = self._by_arguments[key] = EqualCalls(call.name, place, position)
        elif calls.last_position == position:
            return
        else:
            calls.count, calls.last_position = calls.count + 1, position
        self._by_id[sent_id(call)] = calls

    def _note_result(self, result: ToolResult) -> None:
        if calls := self._by_id.pop(sent_id(result), None):
            said = hash(
                tuple(one.size if isinstance(one, Media) else payload_text(one) for one in result.content)
            )
            calls.same_results = calls.same_results + 1 if said == calls.result else 1
            calls.result = said
            calls.is_loop = calls.is_loop or calls.same_results >= LOOP_CALLS


def _has_equal_calls(batch: RowBatch) -> bool:
    """A quick test that spares most conversations the rest."""
    calls = [(call.part.name, call.part.input) for call in batch.calls]
    return any(calls.count(call) >= LOOP_CALLS for call in calls[: 1 - LOOP_CALLS])
