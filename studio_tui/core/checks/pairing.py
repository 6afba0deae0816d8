"""Which result answers which call, as a provider sees it: by the id that is sent, and what lies between."""

from dataclasses import dataclass

from stores.models.messages import ToolCall, ToolPart, ToolResult
from stores.models.record import Record
from studio_tui.core.checks.findings import Fault, Place
from studio_tui.core.checks.providers import ProviderProfile

REMEMBERED = 50_000
"""How many earlier ids or messages are kept to compare with. No provider takes a history as long as that."""


def sent_id(part: ToolPart) -> str:
    return part.id if part.call_id is None else part.call_id


@dataclass(slots=True, eq=False)
class WaitingCall:
    """What is kept of a call until its result comes."""

    place: Place
    id: str
    sent_id: str
    name: str
    run_id: str | None
    created_at: str | None
    result: Place | None = None


@dataclass(slots=True)
class MisplacedResult:
    fault: Fault
    place: Place
    """Its `related` is the call, or the first result for that call."""
    name: str | None
    between: int | None = None
    """The position of the latest message between the call and this result."""


class CallPairing:
    """Ids can repeat, so a result takes the nearest earlier call that waits with its id."""

    def __init__(self, profile: ProviderProfile) -> None:
        self._profile = profile
        self._waiting: dict[str, list[WaitingCall]] = {}
        self._answered: dict[str, Place] = {}
        self._latest_calls: list[WaitingCall] = []
        """The calls of the latest message that has any."""
        self._last_role = ""
        self._last_prompt = self._last_step = -1
        """A step starts with an assistant message that follows a message of another role."""
        self._unread_turns: set[int | None] = set()
        """Turns with a row too large to load, which may hold any call or result."""
        self.last_turn: int | None = None
        """The position of the latest user or assistant message."""
        self.first_input: int | None = None
        """The position of the first user or tool message."""

    def enter(self, record: Record) -> None:
        """Note the next row, before its parts."""
        role, message = record.role, record.message
        if role == "system" or (message and not message.parts and role in self._profile.dropped_when_empty):
            return
        if role == "assistant":
            self.last_turn = record.position
            if self._last_role != role:
                self._last_step = record.position
        else:
            if role == "user":
                self.last_turn = self._last_prompt = record.position
            if self.first_input is None:
                self.first_input = record.position
        self._last_role = role
        if record.unloaded_size and role != "user":
            self._unread_turns.add(self.last_turn)

    def open(self, call: ToolCall, place: Place, record: Record) -> None:
        waiting = WaitingCall(place, call.id, sent_id(call), call.name, record.run_id, record.created_at)
        self._waiting.setdefault(waiting.sent_id, []).append(waiting)
        if self._latest_calls and self._latest_calls[0].place.position != place.position:
            self._latest_calls = []
        self._latest_calls.append(waiting)

    def answer(self, results: list[tuple[Place, ToolResult]]) -> list[MisplacedResult]:
        """Pair the results of one message. Those with the right id choose first."""
        misplaced: list[MisplacedResult] = []
        unmatched = []
        for place, result in results:
            if waiting := self._waiting.get(sent_id(result)):
                self._close(waiting[-1], place, misplaced)
            else:
                unmatched.append((place, result))
        for place, result in unmatched:
            if first := self._answered.get(sent_id(result)):
                is_late = (self.last_turn or 0) > (first.position or 0)
                fault = Fault.LATE_SECOND_RESULT if is_late else Fault.SECOND_RESULT
                misplaced.append(MisplacedResult(fault, place._replace(related=first), result.name))
            elif call := self._meant_by(result):
                mismatched = place._replace(related=call.place)
                misplaced.append(MisplacedResult(Fault.MISMATCHED_CALL_ID, mismatched, result.name))
                self._close(call, place, misplaced)
            elif self.last_turn not in self._unread_turns:
                misplaced.append(MisplacedResult(Fault.ORPHAN_RESULT, place, result.name, self.last_turn))
        return misplaced

    def unanswered(self) -> list[WaitingCall]:
        calls = (call for waiting in self._waiting.values() for call in waiting)
        return [call for call in calls if call.place.position not in self._unread_turns]

    def _meant_by(self, result: ToolResult) -> WaitingCall | None:
        """The call that a result shares its other id with, or its tool where ids are not compared."""
        waiting = [call for call in self._latest_calls if call.result is None]
        ids = result.id, result.call_id
        meant = [call for call in waiting if call.id in ids or call.sent_id in ids]
        if not meant and self._profile.pairs_by_count:
            meant = [call for call in waiting if call.name == result.name]
        return meant[0] if meant else None

    def _close(self, call: WaitingCall, result: Place, misplaced: list[MisplacedResult]) -> None:
        waiting = self._waiting[call.sent_id]
        waiting.remove(call)
        if not waiting:
            del self._waiting[call.sent_id]
        if len(self._answered) >= REMEMBERED:
            self._answered.clear()
        call.result = self._answered[call.sent_id] = result
        called_at = call.place.position or 0
        if self.last_turn is None or self.last_turn <= called_at:
            return
        if self._last_step > called_at:
            fault = Fault.RESULT_AFTER_NEXT_STEP
        elif self._last_prompt > called_at:
            fault = Fault.RESULT_AFTER_PROMPT
        else:
            fault = Fault.RESULT_AFTER_REPLY
        misplaced.append(
            MisplacedResult(fault, result._replace(related=call.place), call.name, self.last_turn)
        )
