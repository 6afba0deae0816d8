"""A call shown together with what came of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from stores.models.messages import ToolCall, ToolPart, ToolResult
from stores.models.record import Record
from studio_tui.core.conversation.pairing import OpenCalls

REACH = 16
"""How many tool messages after a call can still be shown with it."""

Lookup = Callable[[int], Record | None]
"""A record by its index, or None outside the conversation."""


@dataclass
class Exchange:
    """An assistant's reply and the tool messages right after it. A later result stays in its own place."""

    start: int
    stop: int
    responses: dict[int, list[ToolPart]] = field(default_factory=dict)
    """Approvals, answers and the result, by the `id()` of their call."""

    def of(self, call: ToolCall) -> list[ToolPart]:
        return self.responses.get(id(call), [])

    def holds(self, part: object) -> bool:
        return id(part) in self._held

    @cached_property
    def _held(self) -> set[int]:
        return {id(part) for responses in self.responses.values() for part in responses}


def exchange_at(index: int, lookup: Lookup) -> Exchange:
    """The exchange that the record at `index` starts or belongs to. It needs records within REACH of it."""
    start = index
    while index - start < REACH and (record := lookup(start)) and record.role == "tool":
        start -= 1
    opener = lookup(start)
    if not (opener and opener.message and opener.role == "assistant"):
        return Exchange(index, index + 1)
    while index - start < REACH and (record := lookup(start - 1)) and record.continues:
        start -= 1
    exchange, may_be_reply = Exchange(start, start), True
    calls: OpenCalls[ToolCall] = OpenCalls()
    while exchange.stop - start <= REACH and (record := lookup(exchange.stop)):
        if record.role != "tool" and not (record.role == "assistant" and may_be_reply):
            break
        may_be_reply = record.continues
        for part in record.message.parts if record.message else ():
            if isinstance(part, ToolCall):
                calls.open(part, part)
            elif isinstance(part, ToolPart):
                call = calls.answer(part) if isinstance(part, ToolResult) else calls.peek(part)
                if call:
                    exchange.responses.setdefault(id(call), []).append(part)
        exchange.stop += 1
    return exchange
