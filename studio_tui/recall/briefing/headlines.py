"""One line for each run: what was asked, and what came of it."""

from collections.abc import Sequence

from stores.models.memory import Failure
from stores.models.messages import Message, ToolCall
from studio_tui.core.text.clipping import clipped
from studio_tui.recall.briefing.filtering import FilteredHistory
from studio_tui.recall.briefing.model import Headline
from studio_tui.recall.passages import memorable_text
from studio_tui.recall.words import storable

HEADLINE_CHARS = 160
CANCELLED = "The run was cancelled."


def headlines_of(history: FilteredHistory, since: str) -> list[Headline]:
    conversation = history.conversation
    runs: list[Headline] = []

    def start(run_id: str | None, at: str, request: str) -> Headline:
        runs.append(Headline(conversation.ref, conversation.session_id, run_id, at, request))
        return runs[-1]

    for record in history.records:
        if not record.message or record.role == "system" or record.is_taken_back:
            continue
        at = record.created_at or conversation.updated_at
        # Where messages have no run id, a prompt starts a run.
        is_prompt = record.role == "user" and runs and (runs[-1].outcome or not record.run_id)
        if not runs or record.run_id != runs[-1].run_id or is_prompt:
            resumed = runs[-1].request if runs and record.role == "tool" else ""
            start(record.run_id, at, resumed)
        run = runs[-1]
        run.created_at = at
        if record.role == "user":
            run.request = run.request or _short(history.text_of(record))
        elif record.role == "assistant":
            run.outcome = _short(history.text_of(record) or _calls(record.message)) or run.outcome
    by_id = {run.run_id: run for run in runs if run.run_id}
    for failure in history.failures:
        prompt = next((memorable_text(one) for one in failure.messages if one.role == "user"), "")
        request = _short(history.clean(prompt))
        unanswered = (
            run
            for run in runs
            if not (run.run_id or run.outcome or run.failure) and request in ("", run.request)
        )
        run = by_id.get(failure.run_id or "") or next(unanswered, None) or start(failure.run_id, "", request)
        run.failure, run.created_at = _short(history.clean(failure.reason)), failure.created_at
    return [run for run in runs if not run.created_at or run.created_at >= since]


def note_cancelled(headlines: Sequence[Headline], cancelled: Sequence[Failure]) -> None:
    """A cancelled run leaves no message. It is the last run without an answer that began before it ended."""
    for run in reversed(cancelled):
        for one in reversed(headlines):
            if not (one.outcome or one.failure) and one.created_at <= run.created_at:
                one.outcome = CANCELLED
                break


def _calls(message: Message) -> str:
    called = ", ".join(part.name for part in message.parts if type(part) is ToolCall)
    return called and f"Called {called}"


def _short(text: str) -> str:
    return clipped(storable(text), HEADLINE_CHARS)
