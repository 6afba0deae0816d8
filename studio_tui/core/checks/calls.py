"""Tool calls and their results."""

from collections.abc import Iterator

from studio_tui.core.checks.rows import Rows, Subject, is_summary
from studio_tui.core.checks.rule import Finding, Rule, quoted

REFUSED = "Anthropic and OpenAI are reported to answer 400"


class UnansweredCall(Rule):
    name = "unanswered-call"
    severity = "error"
    fix = "Add a tool message with a result for this call right after it, or remove the call."

    def finish(self) -> Iterator[Finding]:
        for position, id, name in self.subject.open_calls.unanswered():
            if position != self.subject.last_turn and position not in self.subject.unread_turns:
                yield self.found(
                    position,
                    f"The call {quoted(id)} to {quoted(name)} has no result, and the conversation went on. "
                    f"{REFUSED} on every later turn.",
                )


class OrphanResult(Rule):
    name = "orphan-result"
    severity = "error"
    fix = "Remove the result or restore its call. Compact and trim only between whole exchanges."

    def read(self, rows: Rows) -> Iterator[Finding]:
        for position, result, called_at, last_turn in rows.results:
            if called_at is None and last_turn not in self.subject.unread_turns:
                swallowed = last_turn is None and (self.subject.summary or is_summary(rows.records[0]))
                cause = "its call went into the summary" if swallowed else "no earlier call waits for it"
                yield self.found(
                    position,
                    f"The result for {quoted(result.id)} stands alone: {cause}. {REFUSED} on every turn.",
                )


class DisplacedResult(Rule):
    name = "displaced-result"
    severity = "error"
    fix = "Move the result to right after its call, and hold new prompts back while a tool runs."

    def read(self, rows: Rows) -> Iterator[Finding]:
        for position, result, called_at, last_turn in rows.results:
            if called_at is not None and called_at != last_turn:
                yield self.found(
                    position,
                    f"Message #{last_turn} lies between the call {quoted(result.id)} at #{called_at} and "
                    f"this result. {REFUSED} unless a result follows its call directly.",
                )


class DuplicateCallId(Rule):
    name = "duplicate-call-id"
    severity = "warning"
    fix = "Give the later call, and its result, an id of their own."

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.used_at: dict[str, int] = {}

    def read(self, rows: Rows) -> Iterator[Finding]:
        for position, call in rows.calls:
            earlier = self.used_at.get(call.id)
            self.used_at[call.id] = position
            if earlier == position:
                yield self.found(
                    position,
                    f"Two calls in this message have the id {quoted(call.id)}, so their results cannot be "
                    "told apart. Providers are reported to answer 400.",
                    "error",
                )
            elif earlier is not None:
                yield self.found(
                    position,
                    f"The call id {quoted(call.id)} was already used at #{earlier}. "
                    "Some providers are reported to refuse a history whose call ids repeat.",
                )
