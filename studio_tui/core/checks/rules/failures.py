"""Failed runs since the last reply, followed to the rows that caused them."""

from collections import defaultdict
from dataclasses import replace
from datetime import timedelta

from stores.models.memory import Failure
from stores.models.record import Record
from stores.times import parse_time
from studio_tui.core.checks import stored_errors
from studio_tui.core.checks.findings import Fault, Place, quoted
from studio_tui.core.checks.named_rows import NamedRows
from studio_tui.core.checks.row_batch import RowBatch
from studio_tui.core.checks.rule import CheckedConversation, Rule
from studio_tui.core.context.sizes import BYTES_A_TOKEN, text_bytes
from studio_tui.core.context.window_use import PRESSURE_PERCENT, window_use
from studio_tui.core.conversation.errors import error_message

ERROR_CHARS = 160
CLOCK_MARGIN = timedelta(minutes=1)
"""A failure updates its conversation too, and not always by the same clock."""
USUAL_TOKEN_LIMIT = 100_000
SMALL_BYTES = 2000


def lasting_failures(checked: CheckedConversation) -> list[Failure]:
    """The failures since the last reply, less rate limits and outages."""
    success = checked.last_success
    return [
        failure
        for failure in checked.failures
        if (
            success is None
            or (success.run_id is not None and success.run_id == failure.run_id)
            or stored_errors.failed_after(failure, success.created_at)
        )
        and not stored_errors.passes_by_itself(failure)
    ]


def _is_changed_since_failing(checked: CheckedConversation) -> bool:
    """Something other than a run has written to the conversation, as a repair does."""
    by_runs = [checked.failures[-1].created_at]
    if checked.last_row and checked.last_row.role == "user":
        by_runs.append(checked.last_row.created_at or "")
    latest = max(filter(None, map(parse_time, by_runs)), default=None)
    updated = parse_time(checked.conversation.updated_at)
    return bool(latest and updated and updated > latest + CLOCK_MARGIN)


def _said(failure: Failure) -> str:
    return quoted(error_message(failure), ERROR_CHARS)


class PromptTooLong(Rule):
    name = "prompt-too-long"
    fix = "Shorten this row, and limit what its tool or prompt may add."

    def __init__(self, checked: CheckedConversation) -> None:
        self.checked = checked
        self._failures = [
            failure
            for failure in lasting_failures(checked)
            if Fault.PROMPT_TOO_LONG in stored_errors.faults_meant_by(failure)
        ]
        self._largest: Place | None = None
        self._largest_bytes = self._added_bytes = 0
        self._response: Record | None = None
        """The latest response, unless a checkpoint has summarised it."""

    def read(self, batch: RowBatch) -> None:
        success = self.checked.last_success
        for record, message in batch.messages if self._failures else ():
            if success and record.position <= success.position:
                self._response = success
                continue
            sizes = [text_bytes(part) for part in message.parts]
            self._added_bytes += sum(sizes)
            if sum(sizes) > self._largest_bytes:
                self._largest, self._largest_bytes = (
                    Place(record.position, sizes.index(max(sizes))),
                    sum(sizes),
                )

    def finish(self) -> None:
        if not self._failures:
            return
        failure, key = self._failures[-1], self._failures[0].created_at
        use = window_use(self._response) if self._response else None
        limit = stored_errors.quoted_token_limit(failure) or (use.limit if use else USUAL_TOKEN_LIMIT)
        used = use.used if use else self._input_tokens()
        is_history_full = 100 * used >= PRESSURE_PERCENT * limit
        fits = not is_history_full and used + self._added_bytes / BYTES_A_TOKEN < limit
        if fits and self._is_shortened(failure):
            return
        said = _said(failure)
        fix = (
            "Compact the conversation, or lower the threshold at which that happens."
            if is_history_full
            else ""
        )
        if self._largest:
            message = (
                f"The request was too long: {said}. With {self._largest_bytes:,} bytes, this is the largest "
                "row since the last response, and it is sent again on every turn."
            )
            self.report(Fault.PROMPT_TOO_LONG, "error", message, self._largest, fix=fix, key=key)
        elif self._response:
            message = f"The request was too long: {said}. The history up to here takes {used:,.0f} tokens."
            self.report(
                Fault.PROMPT_TOO_LONG, "error", message, Place(self._response.position), fix=fix, key=key
            )

    def _input_tokens(self) -> float:
        generation = self._response.generation if self._response else None
        return generation.usage.get("inputTokens", 0) if generation else 0

    def _is_shortened(self, failure: Failure) -> bool:
        """What made the request too long was never saved, or has been cut since."""
        in_run = sum(text_bytes(part) for message in failure.messages for part in message.parts)
        is_small = self._added_bytes < max(SMALL_BYTES, in_run / 2)
        return is_small or _is_changed_since_failing(self.checked)


class StoredErrorRule(Rule):
    """Follows some failures to a row, and tells whether their cause is still there."""

    def __init__(self, checked: CheckedConversation) -> None:
        self.checked = checked
        self.failures = self.choose(lasting_failures(checked))
        self._rows = NamedRows(self.failures[-1], checked.summary is not None) if self.failures else None

    def choose(self, failures: list[Failure]) -> list[Failure]:
        raise NotImplementedError

    def read(self, batch: RowBatch) -> None:
        if self._rows:
            self._rows.read(batch)

    def named_places(self) -> list[Place]:
        """The place that the error names, if any. Where it may mean several, a finding decides."""
        places = self._rows.places() if self._rows else []
        found = {finding.position for finding in self.checked.findings}
        return ([place for place in places if place.position in found] or places)[:1]

    def is_cause_gone(self) -> bool:
        checked, failure = self.checked, self.failures[-1]
        if checked.has_errors:
            return False
        meant = stored_errors.faults_meant_by(failure)
        was_looked_for = bool(meant) and (
            checked.is_provider_named
            or meant[0] in (Fault.PROMPT_TOO_LONG, Fault.REJECTED_ROW)
            or meant[0] in checked.profile.refusals
        )
        return was_looked_for or _is_changed_since_failing(checked)


def _most_repeated(failures: list[Failure]) -> list[Failure]:
    """The failures with the commonest error, if that came more than once."""
    alike = defaultdict(list)
    for failure in failures:
        alike[stored_errors.likeness(failure)].append(failure)
    commonest = max(alike.values(), key=len, default=[])
    return commonest if len(commonest) > 1 else []


def confirm_doubts(checked: CheckedConversation) -> None:
    """A warning that a provider may refuse something is an error once it has refused just that."""
    for failure in lasting_failures(checked)[-1:]:
        meant = stored_errors.faults_meant_by(failure)
        for index, finding in enumerate(checked.findings):
            if finding.severity == "warning" and finding.fault in meant:
                message = f"{finding.message} It did: {_said(failure)}"
                checked.findings[index] = replace(finding, severity="error", message=message)


class RefusedRow(StoredErrorRule):
    name = "refused-row"
    fix = "Correct or remove what the error names in this row."

    def choose(self, failures: list[Failure]) -> list[Failure]:
        is_refusal = bool(failures) and stored_errors.status_of(failures[-1]) in (400, 413, 422)
        return failures[-1:] if is_refusal and not _most_repeated(failures) else []

    def finish(self) -> None:
        if not self.failures or not (places := self.named_places()) or self.is_cause_gone():
            return
        failure = self.failures[0]
        meant = stored_errors.faults_meant_by(failure)
        errors = [finding for finding in self.checked.findings if finding.severity == "error"]
        if not any(error.position == places[0].position or error.fault in meant for error in errors):
            message = f"The last run was refused, and its error names this row: {_said(failure)}"
            self.report(Fault.ROW_NAMED_BY_ERROR, "error", message, *places)


class StuckConversation(StoredErrorRule):
    name = "stuck-conversation"
    fix = "Correct what the error names, in the history or in the agent's settings, and send a new prompt."

    def choose(self, failures: list[Failure]) -> list[Failure]:
        return _most_repeated(failures)

    def finish(self) -> None:
        if not self.failures:
            return
        since = "since the last reply" if self.checked.last_success else "and none has succeeded"
        failed = f"{len(self.failures)} runs have failed with the same error {since}"
        said, key = _said(self.failures[-1]), self.failures[0].created_at
        places = self.named_places()
        if self.is_cause_gone():
            message = f"{failed}, but the rows no longer hold a cause for it: {said}"
            fix = "Send a new prompt. A reply ends this warning."
            self.report(Fault.REPEATED_FAILURE, "warning", message, *places, fix=fix, key=key)
        else:
            naming = ". It names this row" if places else ""
            message = f"{failed}, so trying again is unlikely to help{naming}: {said}"
            fix = "Mend the other errors in this conversation first." if self.checked.has_errors else ""
            self.report(Fault.REPEATED_FAILURE, "error", message, *places, fix=fix, key=key)
