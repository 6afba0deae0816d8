"""Prompts that were lost, or never answered."""

import re
from datetime import timedelta

from stores.models.memory import Failure
from stores.models.messages import Media, Message
from stores.times import parse_time
from studio_tui.core.checks.findings import Fault, Place, quoted
from studio_tui.core.checks.row_batch import RowBatch, is_summary
from studio_tui.core.checks.rule import CheckedConversation, Rule
from studio_tui.core.checks.stored_errors import failed_after

DISTINCTIVE_CHARS = 16
"""A prompt of this length counts as sent again even when the user wrote more around it."""
SAVE_POLICY = 'The save policy "message" stores a prompt before the model is called.'
LONGEST_RUN = timedelta(minutes=10)
"""A younger prompt may still be getting its reply."""


class LostInput(Rule):
    name = "lost-input"
    fix = "Send the prompt again."
    compacted_at: list[str | None] | None = None
    """When rows were deleted: the times of the summary, and of the first row that was kept."""

    def __init__(self, checked: CheckedConversation) -> None:
        self.checked = checked
        self._missing: dict[str, tuple[Failure, Message]] = {}
        for failure in checked.failures:
            for prompt in failure.messages[:1]:
                if prompt.role == "user" and (key := _prompt_key(prompt)):
                    self._missing[key] = failure, prompt

    def read(self, batch: RowBatch) -> None:
        for record in (*batch.summarised, *batch.records) if self._missing else ():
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

    def finish(self) -> None:
        for key, (failure, prompt) in self._missing.items():
            if self.compacted_at and not any(failed_after(failure, time) for time in self.compacted_at):
                continue
            words = f" {quoted(prompt.text)}" if prompt.text.strip() else ""
            message = (
                f"The prompt{words} of the run that failed at {failure.created_at} was never saved. "
                "The user thinks the agent has it, and the agent does not."
            )
            fix = f"{self.fix} {SAVE_POLICY}" if self.checked.format.name == "anvia" else ""
            if self.checked.has_errors:
                fix = "Mend the errors in this conversation first: until then, the prompt would fail again."
            self.report(Fault.LOST_INPUT, "warning", message, fix=fix, key=key)

    def _forget_text(self, saved: str) -> None:
        self._missing.pop(saved, None)
        for key in [key for key in self._missing if len(key) >= DISTINCTIVE_CHARS and key in saved]:
            if re.search(rf"(?<!\w){re.escape(key)}(?!\w)", saved):
                del self._missing[key]

    def _forget_run(self, run: str | None) -> None:
        self._missing = {key: lost for key, lost in self._missing.items() if lost[0].run_id != run}


class UnansweredPrompt(Rule):
    name = "unanswered-prompt"
    fix = "Look in the agent's log for why that run ended, and answer the user or have them ask again."

    def finish(self) -> None:
        checked, prompt = self.checked, self.checked.last_row
        if not (prompt and prompt.role == "user" and prompt.message) or checked.has_errors:
            return  # An error already says why no reply came.
        if any(failed_after(run, prompt.created_at, or_at=True) for run in checked.cancelled_runs):
            return
        asked = parse_time(prompt.created_at or checked.conversation.updated_at)
        if prompt.run_id and any(failure.run_id == prompt.run_id for failure in checked.failures):
            cause, fix = "its run failed", "Answer the user, or have them ask again."
        elif asked and checked.now - asked > LONGEST_RUN:
            cause, fix = "no error is stored for it", ""
            if any(failed_after(one, prompt.created_at, or_at=True) for one in checked.failures):
                cause = "a run has failed since"
        else:
            return
        message = f"The last prompt never got a reply, and {cause}."
        self.report(Fault.UNANSWERED_PROMPT, "warning", message, Place(prompt.position), fix=fix)


def media_text(media: Media) -> str:
    """Enough to tell one attachment from another. Large base64 is not loaded, so its size stands for it."""
    return f"{media.name or media.kind} {media.text or (media.url or '')[:2000] or hex(media.size)}"


def _prompt_key(prompt: Message) -> str:
    return " ".join(prompt.text.casefold().split()) or " ".join(map(media_text, prompt.media))
