"""Failed runs."""

import re
from collections import defaultdict
from collections.abc import Iterator

from stores.models.memory import Failure
from stores.models.messages import Message
from stores.times import parse_time
from studio_tui.core.checks.rows import Rows, Subject, is_summary, media_text
from studio_tui.core.checks.rule import Finding, Rule, quoted

DISTINCTIVE_CHARS = 16
"""A prompt of this length counts as sent again even when the user wrote more around it."""

_STATUS = re.compile(
    r"""(?:^\W*|(?:error|status|code|http[/\d.]*)\W{1,4}|[(\[])([45]\d\d)(?![\w.,]\w)\b""", re.I
)
_PASSING = re.compile(
    r"rate.?(?:limit|exceeded)|too.?many.?(?:requests|connections)|throttl|resource.{0,10}exhausted"
    r"|(?:requests|tokens) per min|too many tokens, please wait|overloaded|high demand"
    r"|(?:at|over|insufficient).?capacity|capacity.?exceeded|internal.?(?:server|error|failure)"
    r"|server.?(?:error|(?:had|encountered) an error|is busy)|error occurred while processing \w+ request"
    r"|(?:service|temporarily|currently).?unavailable|(?-i:\bUNAVAILABLE\b)|model.?not.?ready|bad.?gateway"
    r"|gateway.?time.?out|deadline.?exceeded|upstream connect error|no healthy upstream"
    r"|(?:try again|retry) (?:later|shortly|(?:in|after) (?:\d|a ))|\b(?:429|50[234]|529)(?![\w.]\w)\b",
    re.I,
)
_VARYING = re.compile(r"\breq[_-]\w+|[\da-f]{8}-[\da-f-]{27}|\b[\da-f]{16,}|\d\d:\d\d:[\d.]+|\b\d[\d,]{3,}\b")


class StuckConversation(Rule):
    name = "stuck-conversation"
    severity = "error"
    fix = "Fix what the error names, often another finding here, or else clear the conversation."
    last_success: tuple[str | None, str | None] | None = None
    """The time and run of the last assistant message, or of a summary that may have replaced it."""

    def read(self, rows: Rows) -> tuple[()]:
        if len(self.subject.failures) > 1:
            for record in (*rows.summarised, *rows.records):
                if record.role == "assistant" or is_summary(record):
                    self.last_success = record.created_at, record.run_id
        return ()

    def finish(self) -> Iterator[Finding]:
        if len(self.subject.failures) < 2:
            return
        alike = defaultdict(list)
        for failure in self.subject.failures:
            if self._is_recent(failure) and not _passes_by_itself(failure):
                alike[_VARYING.sub("", _named_reason(failure))].append(failure)
        worst = max(alike.values(), key=len, default=[])
        if len(worst) > 1:
            since = "since the last reply" if self.last_success else "and none has succeeded"
            yield self.found(
                None,
                f"{len(worst)} runs have failed with the same error {since}, so trying again is unlikely "
                f"to help: {quoted(worst[-1].reason, 160)}",
            )

    def _is_recent(self, failure: Failure) -> bool:
        if self.last_success is None:
            return True
        time, run = self.last_success
        return (run is not None and run == failure.run_id) or _is_after(failure, time)


class LostInput(Rule):
    name = "lost-input"
    severity = "warning"
    fix = 'Send the prompt again. The save policy "message" stores a prompt before the model is called.'
    compacted_at: list[str | None] | None = None
    """When rows were deleted: the times of the summary, and of the first row that was kept."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.missing: dict[str, tuple[Failure, Message]] = {}
        for failure in subject.failures:
            for prompt in failure.messages[:1]:
                if prompt.role == "user" and (key := _prompt_key(prompt)):
                    self.missing[key] = failure, prompt

    def read(self, rows: Rows) -> tuple[()]:
        for record in (*rows.summarised, *rows.records) if self.missing else ():
            if is_summary(record):
                self.compacted_at = [record.created_at]
            elif self.compacted_at and len(self.compacted_at) == 1:
                self.compacted_at.append(record.created_at)
                # A run that straddles the summary lost its prompt to compaction.
                self._forget_run(record.run_id)
            if record.role == "user" and record.message:
                self._forget_text(_prompt_key(record.message))
            elif record.role == "user":
                self._forget_run(record.run_id)
        return ()

    def finish(self) -> Iterator[Finding]:
        for failure, prompt in self.missing.values():
            if not self.compacted_at or any(_is_after(failure, time) for time in self.compacted_at):
                words = f" {quoted(prompt.text)}" if prompt.text.strip() else ""
                yield self.found(
                    None,
                    f"The prompt{words} of the run that failed at {failure.created_at} was never saved. "
                    "The user thinks the agent has it, and the agent does not.",
                )

    def _forget_text(self, saved: str) -> None:
        self.missing.pop(saved, None)
        for key in [key for key in self.missing if len(key) >= DISTINCTIVE_CHARS and key in saved]:
            if re.search(rf"(?<!\w){re.escape(key)}(?!\w)", saved):
                del self.missing[key]

    def _forget_run(self, run: str | None) -> None:
        self.missing = {key: lost for key, lost in self.missing.items() if lost[0].run_id != run}


def _prompt_key(prompt: Message) -> str:
    return " ".join(prompt.text.casefold().split()) or " ".join(map(media_text, prompt.media))


def _is_after(failure: Failure, time: str | None) -> bool:
    """False when either time is unknown."""
    failed, then = parse_time(failure.created_at), parse_time(time)
    return bool(failed and then and failed > then)


def _named_reason(failure: Failure) -> str:
    name = failure.error.get("name") if isinstance(failure.error, dict) else None
    return f"{name}: {failure.reason}" if isinstance(name, str) else failure.reason


def _passes_by_itself(failure: Failure) -> bool:
    """A rate limit or an outage. A status wins over words: a 400 may well mention 512 tokens."""
    fields = failure.error if isinstance(failure.error, dict) else {}
    stated = (str(fields.get(key)) for key in ("status", "statusCode", "code"))
    for text in (*stated, failure.reason[:2000]):
        if status := _STATUS.search(text):
            return status[1] == "429" or status[1] >= "500"
    return bool(_PASSING.search(_named_reason(failure)[:2000]))
