"""The history that the model gets next, and what compaction has taken out of it."""

from bisect import bisect_right
from dataclasses import dataclass, replace

from stores.models.base import Json, present
from stores.models.memory import Record
from stores.models.messages import Message, Part, ToolCall, ToolPart, ToolResult
from studio_tui.core.context.window_use import WindowUse, read_last_success, window_use
from studio_tui.core.conversation.pairing import window_start
from studio_tui.core.conversation.thread import PAGE, Thread

_NO_TOOLS = Message("user", [], {})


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
    if checkpoint and not (problem := checkpoint.problem(thread.positions)):
        summary, start = checkpoint.summary, bisect_right(thread.positions, checkpoint.through)
    counts = (record.message.compacted_count for record in await thread.read(0, PAGE) if record.message)
    deleted = max(filter(None, counts), default=0)
    response = await read_last_success(
        thread.source.reader, thread.conversation.ref, thread.positions[start:]
    )
    return Context(
        thread, summary, start, start, deleted, window_use(response) if response else None, problem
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
