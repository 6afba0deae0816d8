"""Whether each tool call has one result, right after it."""

from typing import ClassVar

from stores.decoder import Decoder
from stores.models.memory import Failure
from studio_tui.core.checks.findings import Fault, quoted
from studio_tui.core.checks.pairing import MisplacedResult, WaitingCall
from studio_tui.core.checks.row_batch import RowBatch, is_summary
from studio_tui.core.checks.rule import Rule
from studio_tui.core.checks.stored_errors import failed_after


class UnansweredCall(Rule):
    name = "unanswered-call"
    fix = "Add a tool message right after this call, with a result that says that its outcome is unknown."

    @classmethod
    def applies_to(cls, format: Decoder) -> bool:
        return format.sends_unanswered_calls

    def finish(self) -> None:
        for call in self.checked.pairing.unanswered():
            problem = f"The call {quoted(call.sent_id)} to {quoted(call.name)} has no result"
            if call.place.position != self.checked.pairing.last_turn:
                self.report_refused(
                    Fault.UNANSWERED_CALL, call.place, f"{problem}, and the conversation went on."
                )
            elif any(_has_new_prompt(failure, call) for failure in self.checked.failures):
                problem += ", and a run with a new prompt has failed since."
                self.report_refused(Fault.UNANSWERED_CALL, call.place, problem)
            elif any(_is_of_its_run(failure, call) for failure in self.checked.failures):
                problem += ", and its run has failed. A new prompt would be sent with it, and be refused."
                self.report(Fault.CALL_OF_FAILED_RUN, "warning", problem, call.place)


def _is_of_its_run(failure: Failure, call: WaitingCall) -> bool:
    """Where messages have no run id, only the time tells."""
    return (
        failure.run_id == call.run_id if call.run_id else failed_after(failure, call.created_at, or_at=True)
    )


def _has_new_prompt(failure: Failure, call: WaitingCall) -> bool:
    """Some save policies keep the prompt of a failed run only with its error."""
    is_prompted = bool(failure.messages) and failure.messages[0].role == "user"
    return (
        is_prompted and failure.run_id != call.run_id and failed_after(failure, call.created_at, or_at=True)
    )


class MisplacedResultRule(Rule):
    """Reports some of the faults that the pairing finds."""

    faults: ClassVar[tuple[Fault, ...]]

    def read(self, batch: RowBatch) -> None:
        for result in batch.misplaced_results:
            if result.fault in self.faults:
                self.judge(result, batch)

    def judge(self, result: MisplacedResult, batch: RowBatch) -> None:
        raise NotImplementedError


class OrphanResult(MisplacedResultRule):
    name = "orphan-result"
    faults = (Fault.ORPHAN_RESULT,)
    fix = "Remove the result, or restore its call."

    def judge(self, result: MisplacedResult, batch: RowBatch) -> None:
        alone = f"The result for {quoted(result.place.call_id or '')} stands alone"
        if result.between is None and (self.checked.summary or is_summary(batch.records[0])):
            fix = (
                "Move the checkpoint to before the exchange, or to its end."
                if self.checked.summary
                else "Remove the result. Compact only between whole exchanges."
            )
            problem = f"{alone}: its call went into the summary."
            self.report_refused(Fault.RESULT_OF_SUMMARISED_CALL, result.place, problem, fix=fix)
        else:
            self.report_refused(result.fault, result.place, f"{alone}: no earlier call waits for it.")


class DuplicateResult(MisplacedResultRule):
    name = "duplicate-result"
    faults = (Fault.SECOND_RESULT, Fault.LATE_SECOND_RESULT)
    fix = "Remove one of the two results, and check whether the tool ran twice."

    def judge(self, result: MisplacedResult, batch: RowBatch) -> None:
        place = result.place
        assert place.related
        problem = (
            f"This is a second result for the call {quoted(place.call_id or '')}, "
            f"which was answered at #{place.related.position}."
        )
        self.report_refused(result.fault, place, problem)


class DisplacedResult(MisplacedResultRule):
    name = "displaced-result"
    faults = (Fault.RESULT_AFTER_REPLY, Fault.RESULT_AFTER_PROMPT, Fault.RESULT_AFTER_NEXT_STEP)
    fix = "Move the result to right after its call, and hold new prompts back while a tool runs."

    @classmethod
    def applies_to(cls, format: Decoder) -> bool:
        """A framework that drops unanswered calls pairs them with their results by itself."""
        return format.sends_unanswered_calls

    def judge(self, result: MisplacedResult, batch: RowBatch) -> None:
        call = result.place.related
        assert call
        problem = (
            f"Message #{result.between} lies between the call {quoted(call.call_id or '')} "
            f"at #{call.position} and this result."
        )
        self.report_refused(result.fault, result.place, problem)


class MismatchedCallId(MisplacedResultRule):
    name = "mismatched-call-id"
    faults = (Fault.MISMATCHED_CALL_ID,)
    fix = "Give the result the same callId as its call."

    def judge(self, result: MisplacedResult, batch: RowBatch) -> None:
        call = result.place.related
        assert call
        problem = (
            f"The result is sent with the id {quoted(result.place.call_id or '')}, and its call at "
            f"#{call.position} with {quoted(call.call_id or '')}."
        )
        self.report_refused(result.fault, result.place, problem)


class OpeningCall(Rule):
    name = "opening-call"
    fix = "Put a user message before the call. Compact and trim only between whole exchanges."
    has_seen_call = False

    def read(self, batch: RowBatch) -> None:
        if self.has_seen_call or not batch.calls:
            return
        self.has_seen_call = True
        place, first_input = batch.calls[0].place, self.checked.pairing.first_input
        if first_input is None or first_input > (place.position or 0):
            fix = "Move the checkpoint to before the prompt of this call." if self.checked.summary else ""
            problem = "The history opens with this call: no user message comes before it."
            self.report_refused(Fault.OPENS_WITH_CALL, place, problem, fix=fix)
