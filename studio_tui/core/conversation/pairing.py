"""Which result answers which call."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Generic, TypeVar

from stores.models.messages import Message, ToolCall, ToolPart, ToolResult

T = TypeVar("T")


class OpenCalls(Generic[T]):
    """Calls that wait for a result. Ids can repeat, so a result takes the nearest earlier one with its id."""

    def __init__(self) -> None:
        self._waiting: dict[str, list[T]] = defaultdict(list)

    def open(self, call: ToolCall, value: T) -> None:
        self._waiting[call.id].append(value)

    def peek(self, response: ToolPart) -> T | None:
        waiting = self._waiting.get(response.id)
        return waiting[-1] if waiting else None

    def answer(self, result: ToolResult) -> T | None:
        waiting = self._waiting.get(result.id)
        return waiting.pop() if waiting else None

    def unanswered(self) -> list[T]:
        return [value for waiting in self._waiting.values() for value in waiting]


def window_start(messages: Sequence[Message], size: int) -> int:
    """Where the last `size` messages start, moved later until no result in them has lost its call."""
    start = max(0, len(messages) - size)
    calls: OpenCalls[int] = OpenCalls()
    for index, message in enumerate(messages):
        for part in message.parts:
            if type(part) is ToolCall:
                calls.open(part, index)
            elif isinstance(part, ToolPart):
                called_at = calls.answer(part) if type(part) is ToolResult else calls.peek(part)
                if called_at is not None and called_at < start <= index:
                    start = index + 1
    return start
