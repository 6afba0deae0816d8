"""The history that the model gets next, or got for one response, and what compaction has taken out of it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace

from stores.decoder import Decoder
from stores.models.messages import Message, Part, Reasoning, ToolCall, ToolPart, ToolResult
from stores.models.record import Record
from studio_tui.core.context.window_use import WindowUse, read_last_success, window_use
from studio_tui.core.conversation.pairing import OpenCalls, window_start
from studio_tui.core.conversation.thread import PAGE, SCAN, Thread

_NO_TOOLS = Message("user", [], {})


@dataclass(frozen=True, kw_only=True)
class Context:
    """The model gets `summary`, if there is one, and then the records from index `start` to `stop`."""

    thread: Thread
    summary: Message | None = None
    """The checkpoint's. The summary of a compaction that deletes is a record like any other."""
    start: int = 0
    stop: int
    summarised: int = 0
    """How many records the checkpoint's summary stands for. They are still stored."""
    deleted: int = 0
    response: int | None = None
    """The position of the latest response among the records."""
    use: WindowUse | None = None
    problem: str | None = None
    """Why the checkpoint is broken. The context is then what it will be once that is removed: every row."""
    at: int | None = None
    """The position of the response that this was sent for. None is the next one."""
    notes: tuple[str, ...] = ()
    """What the database cannot tell."""
    dropped_calls: dict[int, set[str]] = field(default_factory=dict)
    left_out_later: str | None = None
    """The response at `at` is left out for this reason now, so the rows that share it were sent then."""
    max_messages: int | None = None
    left_out: int = 0
    """How many messages `max_messages` cuts off."""

    def __len__(self) -> int:
        return self.stop - self.start + bool(self.summary)

    @property
    def format(self) -> Decoder:
        return self.thread.source.reader.format

    def sent(self, record: Record) -> Record | None:
        """The record less what its framework keeps from the model. None if that leaves nothing."""
        if record.left_out not in (None, self.left_out_later):
            return None
        if record.message is None:
            return record
        message = self.format.as_sent(record.message)
        if message and record.position in self.dropped_calls:
            message = self.format.without_calls(message, self.dropped_calls[record.position])
        if message is record.message:
            return record
        return replace(record, message=message, stored_text=None) if message else None

    async def scan(self, *, media: bool = False) -> AsyncIterator[list[Record]]:
        """Its records as they are stored, a few at a time."""
        for first in range(self.start, self.stop, SCAN):
            yield await self.thread.read(first, min(first + SCAN, self.stop), media=media)

    async def last(self, count: int) -> "Context":
        """At most `count` messages from the end, and fewer where a result would lose its call."""
        indexes, messages, index = [], [], self.start
        async for records in self.scan():
            for record in records:
                if sent := self.sent(record):
                    indexes.append(index)
                    messages.append(_tool_ids(sent))
                index += 1
        if count >= len(messages) + bool(self.summary):
            return replace(self, max_messages=count)
        cut = window_start(messages, count)
        start = indexes[cut] if cut < len(indexes) else self.stop
        return replace(self, summary=None, start=start, max_messages=count, left_out=cut + bool(self.summary))


async def context_of(thread: Thread) -> Context:
    """What goes with the next prompt. Unless calls are dropped, only the two ends are read."""
    checkpoint = thread.checkpoint
    summary, start, problem = None, 0, None
    if checkpoint and not (problem := checkpoint.problem(thread.positions)):
        summary, start = checkpoint.summary, bisect_right(thread.positions, checkpoint.through)
    counts = (record.message.compacted_count for record in await thread.read(0, PAGE) if record.message)
    response = await read_last_success(
        thread.source.reader, thread.conversation.ref, thread.positions[start:]
    )
    return Context(
        thread=thread,
        summary=summary,
        start=start,
        stop=len(thread),
        summarised=start,
        deleted=max(filter(None, counts), default=0),
        response=response.position if response and response.role == "assistant" else None,
        use=window_use(response) if response else None,
        problem=problem,
        notes=tuple(filter(None, [thread.source.reader.format.context_note])),
        dropped_calls=await dropped_calls(thread, len(thread)),
    )


async def dropped_calls(thread: Thread, stop: int) -> dict[int, set[str]]:
    """By position, the ids of the calls before `stop` that have no result, if the framework drops those.

    Rows of nothing but reasoning have the id of the call that they lead up to.
    """
    waiting, dropped = OpenCalls[tuple[list[int], str]](), defaultdict(set)
    reasoning: list[int] = []
    for first in () if thread.source.reader.format.sends_unanswered_calls else range(0, stop, SCAN):
        for record in await thread.read(first, min(first + SCAN, stop)):
            parts = record.message.parts if record.message and not record.left_out else []
            for part in parts:
                if type(part) is ToolCall:
                    waiting.open(part, ([*reasoning, record.position], part.id))
                elif type(part) is ToolResult:
                    waiting.answer(part)
            is_reasoning = {type(part) for part in parts} == {Reasoning}
            reasoning = [*reasoning, record.position] if is_reasoning else []
    for positions, id in waiting.unanswered():
        for position in positions:
            dropped[position].add(id)
    return dict(dropped)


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
