"""The history that the model gets next, and what compaction has taken out of it."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from typing import NamedTuple

from stores.models.base import Json, present
from stores.models.memory import Checkpoint, Record
from stores.models.messages import Message, Part, ToolCall, ToolPart, ToolResult
from studio_tui.core.conversation.pairing import window_start
from studio_tui.core.conversation.thread import PAGE, Thread

PRESSURE_PERCENT = 90
_NO_TOOLS = Message("user", [], {})


class WindowUse(NamedTuple):
    """As stored with the latest response."""

    position: int
    model: str
    used: float
    size: float

    @property
    def is_nearly_full(self) -> bool:
        return 100 * self.used >= PRESSURE_PERCENT * self.size

    def body(self) -> Json:
        counts = {"usedTokens": self.used, "contextWindow": self.size}
        return {"position": self.position, "model": self.model, **counts}


@dataclass(frozen=True)
class Context:
    """The model gets `summary`, if there is one, and then the records of `thread` from index `start` on."""

    thread: Thread
    summary: Message | None
    """The checkpoint's. The summary of a compaction that deletes is a record like any other."""
    start: int
    summarised: int
    """How many records the checkpoint's summary stands for. They are still stored."""
    deleted: int
    use: WindowUse | None
    problem: str | None
    """Why the checkpoint is broken. The context is then what it will be once that is removed: every row."""
    max_messages: int | None = None
    left_out: int = 0
    """How many messages `max_messages` cuts off."""

    def __len__(self) -> int:
        return len(self.thread) - self.start + bool(self.summary)

    async def records(self, *, media: bool = True) -> list[Record]:
        return await self.thread.read(self.start, len(self.thread), media=media)

    async def last(self, count: int) -> "Context":
        """At most `count` messages from the end, and fewer where a result would lose its call."""
        if count >= len(self):
            return replace(self, max_messages=count)
        messages = [_tool_ids(record) async for some in self.thread.scan(self.start) for record in some]
        start = self.start + window_start(messages, count)
        left_out = len(self) - (len(self.thread) - start)
        return replace(self, summary=None, start=start, max_messages=count, left_out=left_out)

    def body(self, records: list[Record]) -> Json:
        """`records` are this context's. In `positions`, null stands for a checkpoint's summary."""
        valid = [(record.position, record.message) for record in records if record.message]
        given = [(None, self.summary), *valid] if self.summary else valid
        checkpoint = self.thread.checkpoint
        return present(
            messages=[message.stored for _, message in given],
            positions=[position for position, _ in given],
            invalid=[record.body() for record in records if not record.message] or None,
            summarisedMessages=self.summarised,
            deletedMessages=self.deleted,
            checkpoint=checkpoint.stored if checkpoint else None,
            problem=self.problem,
            window=self.use.body() if self.use else None,
            maxMessages=self.max_messages,
            leftOut=self.left_out if self.max_messages else None,
        )


async def context_of(thread: Thread) -> Context:
    """Reads only the two ends of the conversation."""
    checkpoint = thread.checkpoint
    summary, start, problem = None, 0, None
    if checkpoint:
        start = bisect_right(thread.positions, checkpoint.through)
        if checkpoint.summary and start and thread.positions[start - 1] == checkpoint.through:
            summary = checkpoint.summary
        else:
            start, problem = 0, checkpoint_problem(checkpoint)
    counts = (record.message.compacted_count for record in await thread.read(0, PAGE) if record.message)
    deleted = max(filter(None, counts), default=0)
    return Context(thread, summary, start, start, deleted, await _window_use(thread, start), problem)


def checkpoint_problem(checkpoint: Checkpoint) -> str:
    """Why a checkpoint that is invalid, or whose row is missing, cannot be used."""
    if checkpoint.error:
        return f"The checkpoint is invalid: {checkpoint.error}."
    return f"The checkpoint summarises the rows up to #{checkpoint.through}, and there is no such row."


def window_use(record: Record) -> WindowUse | None:
    generation = record.message.generation if record.message else None
    window = generation.window if generation else None
    return (
        WindowUse(record.position, generation.model or "", window.used, window.size)
        if generation and window
        else None
    )


def _tool_ids(record: Record) -> Message:
    """No more of a message than pairing needs, since there may be very many."""
    parts: list[Part] = [
        replace(part, input=None)
        if type(part) is ToolCall
        else replace(part, content=[], stored_items=None)
        if type(part) is ToolResult
        else part
        for part in (record.message.parts if record.message else ())
        if isinstance(part, ToolPart)
    ]
    return Message(record.role, parts, {}) if parts else _NO_TOOLS


async def _window_use(thread: Thread, start: int) -> WindowUse | None:
    for stop in range(len(thread), start, -PAGE):
        for record in reversed(await thread.read(max(start, stop - PAGE), stop)):
            if record.role == "assistant":
                return window_use(record)
    return None
