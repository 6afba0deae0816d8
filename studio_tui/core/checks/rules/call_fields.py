"""A tool call's ids, name, arguments and signature."""

import re

from stores.models.messages import ToolCall
from studio_tui.core.checks.findings import Fault, Place, quoted
from studio_tui.core.checks.pairing import REMEMBERED, sent_id
from studio_tui.core.checks.providers import PLAIN_NAME
from studio_tui.core.checks.row_batch import RowBatch
from studio_tui.core.checks.rule import CheckedConversation, Rule

OLD_CALL_ID_CHARS = 40
DEFINED_NAME_CHARS = 64
ITEM_ID_PREFIX = "fc"

_GEMINI_STAND_IN = re.compile(r"gemini-tool-\d+")
"""Anvia numbers the calls that Gemini gives no id, anew in each response."""
_JSON_KINDS = {str: "text", list: "an array", bool: "true or false", type(None): "null or missing"}


class DuplicateCallId(Rule):
    name = "duplicate-call-id"
    fix = "Give the later call, and its result, an id of their own."

    def __init__(self, checked: CheckedConversation) -> None:
        self.checked = checked
        self._used: dict[str | None, Place] = {}

    def read(self, batch: RowBatch) -> None:
        if len(self._used) > REMEMBERED:
            self._used.clear()
        for call in batch.calls:
            place = call.place
            if earlier := self._used.get(place.call_id):
                self._report_repeat(place._replace(related=earlier), earlier, sent_id(call.part))
            self._used[place.call_id] = place

    def _report_repeat(self, place: Place, earlier: Place, id: str) -> None:
        if earlier.position == place.position:
            problem = f"Two calls in this message have the id {quoted(id)}."
            self.report_refused(Fault.TWIN_CALL_IDS, place, problem)
        elif self.checked.profile.provider or not _GEMINI_STAND_IN.fullmatch(id):
            problem = f"The call id {quoted(id)} was already used at #{earlier.position}."
            self.report_refused(Fault.REUSED_CALL_ID, place, problem)


class UnportableCallId(Rule):
    name = "unportable-call-id"
    fix = "Give the call and its result a new id of nine letters or digits, which every provider takes."

    def read(self, batch: RowBatch) -> None:
        profile = self.checked.profile
        pattern, limit = profile.call_id_pattern, profile.max_call_id_chars
        for call in batch.calls if pattern or limit else ():
            id = sent_id(call.part)
            if pattern and not pattern.fullmatch(id):
                problem = f"The call id {quoted(id)} does not match {pattern.pattern}."
                self.report_refused(Fault.CALL_ID_CHARACTERS, call.place, problem)
            elif limit and len(id) > limit:
                self.report_refused(Fault.CALL_ID_TOO_LONG, call.place, _too_long("call id", id, limit))
            elif limit and len(id) > OLD_CALL_ID_CHARS:
                problem = _too_long("call id", id, OLD_CALL_ID_CHARS)
                self.report_refused(Fault.CALL_ID_OVER_OLD_LIMIT, call.place, problem)


class ForeignItemId(Rule):
    name = "foreign-item-id"
    formats = ("anvia",)
    fix = f'Keep the id as callId, and start toolCallId with "{ITEM_ID_PREFIX}_", in the call and its result.'

    def read(self, batch: RowBatch) -> None:
        for call in batch.calls:
            id = call.part.id
            if not id.startswith(ITEM_ID_PREFIX) and self.is_refused(
                Fault.FOREIGN_ITEM_ID, call.place.position
            ):
                problem = (
                    f"{quoted(id)} is sent as the call's item id, and does not start with {ITEM_ID_PREFIX}."
                )
                self.report_refused(Fault.FOREIGN_ITEM_ID, call.place, problem)


class InvalidToolName(Rule):
    name = "invalid-tool-name"
    fix = f"Rename the tool in the call and its result: up to {DEFINED_NAME_CHARS} letters, digits, _ and -."

    def read(self, batch: RowBatch) -> None:
        limit = self.checked.profile.max_tool_name_chars
        for call in batch.calls:
            name = call.part.name
            if limit and len(name) > limit:
                self.report_refused(Fault.TOOL_NAME_TOO_LONG, call.place, _too_long("tool name", name, limit))
            elif not PLAIN_NAME.fullmatch(name):
                problem = f"The tool name {quoted(name)} does not match {PLAIN_NAME.pattern}."
                self.report_refused(Fault.TOOL_NAME_CHARACTERS, call.place, problem)
            elif len(name) > DEFINED_NAME_CHARS:
                problem = _too_long("tool name", name, DEFINED_NAME_CHARS)
                self.report_refused(Fault.TOOL_NAME_OVER_DEFINITION_LIMIT, call.place, problem)


class InvalidArguments(Rule):
    name = "invalid-arguments"
    formats = ("anvia",)
    fix = 'Wrap the arguments in an object, such as {"value": …}.'

    def read(self, batch: RowBatch) -> None:
        for call in batch.calls:
            if type(call.part.input) is not dict:
                kind = _JSON_KINDS.get(type(call.part.input), "a number")
                problem = f"The arguments of the call to {quoted(call.part.name)} are {kind}, not an object."
                self.report_refused(Fault.ARGUMENTS_NOT_OBJECT, call.place, problem)


class UnsignedCall(Rule):
    name = "unsigned-call"
    formats = ("anvia",)
    fix = "Keep the signature that Gemini returns with a call, or switch to Gemini only at a new prompt."

    def __init__(self, checked: CheckedConversation) -> None:
        self.checked = checked
        self._in_this_turn: list[tuple[Place, str]] = []

    def read(self, batch: RowBatch) -> None:
        if Fault.UNSIGNED_CALL not in self.checked.profile.refusals:
            return
        for record, message in batch.messages:
            if message.role == "user":
                self._in_this_turn.clear()
            for index, part in enumerate(message.parts):
                if type(part) is ToolCall:  # Gemini signs only the first call of a step.
                    if not part.signature:
                        self._in_this_turn.append(
                            (Place(record.position, index, None, sent_id(part)), part.name)
                        )
                    break

    def finish(self) -> None:
        for place, name in self._in_this_turn:
            problem = f"The call to {quoted(name)} opens a step of the current turn, and has no signature."
            self.report_refused(Fault.UNSIGNED_CALL, place, problem)


def _too_long(what: str, text: str, limit: int) -> str:
    return f"The {what} {quoted(text)} has {len(text):,} characters, which is over {limit}."
