"""What takes the room in a context. Bytes are counted, since tokens are stored only for whole requests."""

from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field
from typing import NamedTuple

from stores import jsontext
from stores.models.base import Json, present
from stores.models.messages import (
    JsonValue,
    Media,
    Message,
    Part,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
    Unknown,
)
from stores.models.record import Record
from studio_tui.core.context.next_history import Context

LARGEST_KEPT = 5
BYTES_A_TOKEN = 2
"""Fewer than text takes, so that rows are said to fit only when they surely do."""
UNNAMED_TOOL = "(unnamed)"


class RowSize(NamedTuple):
    bytes: int
    position: int | None
    """None is the checkpoint's summary."""
    role: str
    tool: str | None
    """The tool whose call or result is its largest part."""

    def body(self) -> Json:
        return present(position=self.position, role=self.role, tool=self.tool, bytes=self.bytes)


@dataclass
class Sizes:
    """Of some messages, as they are sent."""

    messages: int = 0
    by_role: Counter[str] = field(default_factory=Counter)
    by_tool: Counter[str] = field(default_factory=Counter)
    """Calls and results together."""
    largest: list[RowSize] = field(default_factory=list)
    _called: dict[str, str] = field(default_factory=dict)
    """The tool of each call that waits, for a result that does not name it."""

    @property
    def bytes(self) -> int:
        return self.by_role.total()

    def add(self, position: int | None, role: str, message: Message | None, unread_bytes: int = 0) -> None:
        total, tools = unread_bytes, Counter[str]()
        for part in message.parts if message else ():
            total += (size := text_bytes(part, with_images=True))
            if type(part) is ToolCall:
                self._called[part.id] = part.name
                tools[part.name] += size
            elif type(part) is ToolResult:
                called = self._called.pop(part.id, UNNAMED_TOOL)
                tools[part.name or called] += size
        self.messages += 1
        self.by_role[role] += total
        if tools:
            self.by_tool.update(tools)
        if len(self.largest) < LARGEST_KEPT or total > self.largest[-1].bytes:
            row = RowSize(total, position, role, tools.most_common(1)[0][0] if tools else None)
            self.largest = sorted([*self.largest, row], key=lambda one: -one.bytes)[:LARGEST_KEPT]

    def body(self) -> Json:
        return {
            "messages": self.messages,
            "bytes": self.bytes,
            "byRole": dict(self.by_role.most_common()),
            "byTool": dict(self.by_tool.most_common()),
            "largest": [row.body() for row in self.largest],
        }


class ContextSizes:
    """Give it the thread's records in order. It takes those of its context."""

    def __init__(self, context: Context) -> None:
        self.whole = Sizes()
        self.added = Sizes()
        """What came after the latest response, which its stored use of the window knows nothing of."""
        self.not_sent = 0
        """How many parts the framework keeps from the model: approvals, dropped calls, rewound text."""
        self.context = context
        positions = context.thread.positions[context.start : context.stop]
        self._span = range(positions[0], positions[-1] + 1) if positions else range(0)
        if context.summary:
            self.whole.add(None, context.summary.role, context.summary)

    def go_on_from(self, earlier: "ContextSizes") -> None:
        """Take over what was counted of the same context when it was shorter."""
        self.whole, self.not_sent = deepcopy(earlier.whole), earlier.not_sent
        if self.context.response == earlier.context.response:
            self.added = deepcopy(earlier.added)

    def add(self, record: Record) -> None:
        if record.position not in self._span:
            return
        sent = self.context.sent(record)
        if sent is not record and record.message:
            self.not_sent += len(record.message.parts) - len(
                sent.message.parts if sent and sent.message else ()
            )
        if sent is None:
            return
        unread = 0 if sent.message else sent.unloaded_size or len(sent.stored_text or "")
        self.whole.add(sent.position, sent.role, sent.message, unread)
        if self.context.response is not None and sent.position > self.context.response:
            self.added.add(sent.position, sent.role, sent.message, unread)


async def measure(context: Context) -> ContextSizes:
    sizes = ContextSizes(context)
    async for records in context.scan():
        for record in records:
            sizes.add(record)
    return sizes


def text_bytes(part: Part | JsonValue, *, with_images: bool = False) -> int:
    """What a part says, in UTF-8. An image takes far fewer tokens than its bytes suggest."""
    match part:
        case Text():
            return _utf8_bytes(part.text)
        case ToolCall():
            return _utf8_bytes(part.name + jsontext.dumps(part.input))
        case ToolResult():
            return sum(text_bytes(piece, with_images=with_images) for piece in part.content)
        case JsonValue() | Unknown():
            return _utf8_bytes(jsontext.dumps(part.value))
        case Reasoning():
            return _utf8_bytes(part.readable)
        case Media() if with_images or not part.is_image:
            return _utf8_bytes(part.text or part.url or "") or part.size
    return 0


def _utf8_bytes(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="surrogatepass"))
