"""One line for each run: what was asked, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from stores.models.base import Json, present
from stores.models.memory import History
from stores.models.messages import Message, ToolCall
from stores.models.studio import Run, text_at
from studio_tui.core.text.clipping import clipped
from studio_tui.recall.chunking import memorable_text
from studio_tui.recall.words import storable

HEADLINE_CHARS = 160
CANCELLED = "The run was cancelled."


@dataclass
class Headline:
    ref: str
    session_id: str
    run_id: str | None
    created_at: str
    request: str
    outcome: str | None = None
    failure: str | None = None
    agent: str | None = None
    shared: bool = False
    """Its store has several agents, and the run names none."""

    def body(self) -> Json:
        return present(
            ref=self.ref,
            sessionId=self.session_id,
            runId=self.run_id,
            createdAt=self.created_at,
            agentId=self.agent,
            shared=self.shared or None,
            request=self.request,
            outcome=self.outcome,
            failure=self.failure,
        )


def headlines_of(history: History, since: str) -> list[Headline]:
    conversation = history.conversation
    runs: list[Headline] = []

    def start(run_id: str | None, at: str, request: str) -> Headline:
        runs.append(Headline(conversation.ref, conversation.session_id, run_id, at, request))
        return runs[-1]

    for record in history.records:
        if not record.message or record.role == "system":
            continue
        at = record.created_at or conversation.updated_at
        # Studio stores no run id with a message; there a prompt starts a run.
        is_prompt = record.role == "user" and runs and (runs[-1].outcome or not record.run_id)
        if not runs or record.run_id != runs[-1].run_id or is_prompt:
            resumed = runs[-1].request if runs and record.role == "tool" else ""
            start(record.run_id, at, resumed)
        run = runs[-1]
        run.created_at = at
        if record.role == "user":
            run.request = run.request or _short(memorable_text(record.message))
        elif record.role == "assistant":
            run.outcome = _outcome(record.message) or run.outcome
    by_id = {run.run_id: run for run in runs if run.run_id}
    for failure in history.failures:
        request = _short(next((memorable_text(one) for one in failure.messages if one.role == "user"), ""))
        unanswered = (
            run
            for run in runs
            if not (run.run_id or run.outcome or run.failure) and request in ("", run.request)
        )
        run = by_id.get(failure.run_id or "") or next(unanswered, None) or start(failure.run_id, "", request)
        run.failure, run.created_at = _short(failure.reason), failure.created_at
    return [run for run in runs if run.created_at >= since]


def note_cancelled(headlines: Sequence[Headline], runs: Sequence[Run]) -> None:
    """Studio tells of a cancelled run only in its own record of it."""
    for run in reversed(runs):
        if run.status == "cancelled":
            prompts = (text_at(entry, "text") for entry in run.entries if text_at(entry, "role") == "user")
            request = _short(next(prompts, None) or "")
            for one in reversed(headlines):
                if not (one.outcome or one.failure) and request in ("", one.request):
                    one.outcome = CANCELLED
                    break


def _outcome(message: Message) -> str:
    called = ", ".join(part.name for part in message.parts if type(part) is ToolCall)
    return _short(message.text) or (called and _short(f"Called {called}"))


def _short(text: str) -> str:
    return clipped(storable(text), HEADLINE_CHARS)
