"""A run's stored transcript as it really went: calls with their results, requests with their answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from stores import jsontext
from stores.models.base import Json, present, text_at, value_at
from stores.models.messages import Outcome
from stores.models.studio import Log, Run

RESPONDED = "interaction.responded"
_REQUESTS = ("approval", "question")
_REFUSALS = ("rejected", "timed_out", "cancelled")


@dataclass
class ToolStep:
    """A call and its result, which Studio stores as one tool entry or as two."""

    entry: Json
    request: Json = field(default_factory=dict)
    """Its approval or question, with the real status."""
    is_resumed: bool = False
    """The request was made in the run before."""

    @property
    def outcome(self) -> Outcome | None:
        if self.request.get("status") in _REFUSALS:
            return "denied"
        if "result" not in self.entry:
            return None
        return "error" if (text_at(self.entry, "result") or "").startswith("ToolCallError: ") else "ok"


class Interactions:
    """What became of a session's approvals and questions. In 1.0 the transcript says `pending` for ever."""

    def __init__(self, runs: Sequence[Run], responses: Sequence[Json], logs: Sequence[Log]) -> None:
        self._outcomes: dict[str | None, Json] = {}
        resumes = {}
        for log in logs:
            if log.text("event") == RESPONDED:
                self._note(log.fields.get("metadata"), log.text("timestamp"))
                resumes[log.text("runId")] = log.text("metadata", "sourceRunId")
        for response in responses:
            self._note(response, None)
        by_id = {run.id: run for run in runs if run.id}
        self._resumed = {run_id: by_id[source] for run_id, source in resumes.items() if source in by_id}
        linked = set(resumes.values())
        for before, run in pairwise(runs):
            if before.status == "suspended" and before.id not in linked and self._answered(before):
                self._resumed.setdefault(run.id, before)

    def resumed_by(self, run: Run) -> Run | None:
        """The suspended run that this one goes on from."""
        return self._resumed.get(run.id)

    def corrected(self, entry: Json) -> Json:
        outcomes = {key: self._outcome(entry.get(key)) for key in _REQUESTS}
        return entry | {key: entry[key] | {"outcome": found} for key, found in outcomes.items() if found}

    def steps(self, run: Run) -> list[Any]:
        """The run's entries, tool entries as ToolSteps, less the prompt that a resumed run repeats."""
        entries, before = run.entries, self.resumed_by(run)
        if before and _prompt(run) is not None and _prompt(run) == _prompt(before):
            entries = entries[1:]
        steps = pair_calls(entries)
        earlier = {
            text_at(entry, "callId"): self._request(entry) for entry in (before.entries if before else ())
        }
        for step in steps:
            if isinstance(step, ToolStep):
                own, resumed = self._request(step.entry), earlier.pop(text_at(step.entry, "callId"), {})
                step.request, step.is_resumed = own or resumed, bool(resumed and not own)
        return steps

    def _request(self, entry: Any) -> Json:
        for key in _REQUESTS:
            if isinstance(request := value_at(entry, key), dict):
                return request | self._outcome(request)
        return {}

    def _outcome(self, request: Any) -> Json:
        pending = text_at(request, "status") == "pending"
        return self._outcomes.get(text_at(request, "id"), {}) if pending else {}

    def _answered(self, run: Run) -> bool:
        return any(self._outcome(value_at(entry, key)) for entry in run.entries for key in _REQUESTS)

    def _note(self, response: Any, time: str | None) -> None:
        if interaction := text_at(response, "interactionId"):
            approved = response.get("approved")
            status = "answered" if approved is None else "approved" if approved else "rejected"
            self._outcomes[interaction] = self._outcomes.get(interaction, {}) | present(
                status=status,
                resolvedAt=time,
                responseReason=text_at(response, "reason"),
                answers=response.get("answers"),
            )


def pair_calls(entries: Sequence[Any]) -> list[Any]:
    """A result that is stored apart joins its call. One that has both ids is stored under the other."""
    steps: list[Any] = []
    waiting: list[ToolStep] = []
    for entry in entries:
        if text_at(entry, "kind") != "tool":
            steps.append(entry)
        elif "result" in entry and (index := _caller(waiting, entry)) is not None:
            call = waiting.pop(index)
            call.entry = entry | call.entry
        else:
            steps.append(ToolStep(entry))
            if "result" not in entry:
                waiting.append(steps[-1])
    return steps


def arguments_of(entry: Json) -> Any:
    stored = entry.get("args")
    return jsontext.loads_or_text(stored) if isinstance(stored, str) else stored


def _caller(waiting: Sequence[ToolStep], result: Json) -> int | None:
    for index in reversed(range(len(waiting))):
        if waiting[index].entry.get("callId") == result.get("callId"):
            return index
    for index, call in enumerate(waiting):
        same_input = "args" not in result or arguments_of(result) == arguments_of(call.entry)
        if call.entry.get("toolName") == result.get("toolName") and same_input:
            return index
    return None


def _prompt(run: Run) -> str | None:
    first = run.entries[0] if run.entries else None
    return text_at(first, "text") if text_at(first, "role") == "user" else None
