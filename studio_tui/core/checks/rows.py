"""What rules read. Each message is taken apart once, so that a rule visits only what concerns it."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from stores import jsontext
from stores.models.memory import Checkpoint, Conversation, Failure, Record
from stores.models.messages import JsonValue, Media, Message, Part, Reasoning, Text, ToolCall, ToolResult
from studio_tui.core.conversation.pairing import OpenCalls


class Call(NamedTuple):
    position: int
    part: ToolCall


class Result(NamedTuple):
    position: int
    part: ToolResult
    called_at: int | None
    last_turn: int | None
    """The position of the latest user or assistant message before it."""


@dataclass(slots=True)
class Rows:
    """Some consecutive rows. All but `summarised` are about those that the model gets."""

    summarised: Sequence[Record]
    records: Sequence[Record]
    invalid: list[Record] = field(default_factory=list)
    messages: list[tuple[Record, Message, str]] = field(default_factory=list)
    """The valid records, each with all that it says as one string, the same in both dialects."""
    calls: list[Call] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    reasoning: list[tuple[int, Message]] = field(default_factory=list)
    media: list[tuple[int, Media]] = field(default_factory=list)
    text: str = ""
    """All that the messages say, for rules that first ask whether anything is there at all."""


@dataclass(slots=True)
class Subject:
    """The conversation being checked, and how far its calls have been answered."""

    source: str
    conversation: Conversation
    failures: list[Failure]
    checkpoint: Checkpoint | None
    summary: Message | None
    """The checkpoint's, unless that is broken. The rules then look at every row."""
    provider: str | None
    open_calls: OpenCalls[tuple[int, str, str]] = field(default_factory=OpenCalls)
    """Position, id and tool name."""
    last_turn: int | None = None
    unread_turns: set[int | None] = field(default_factory=set)
    """Turns with a row too large to load, which may hold any call or result."""

    def take(self, records: Sequence[Record]) -> Rows:
        """The next records, in order."""
        start = 0
        if self.checkpoint and self.summary:
            start = bisect_right(records, self.checkpoint.through, key=lambda record: record.position)
        rows = Rows(records[:start], records[start:])
        texts = []
        for record in rows.records:
            if record.role in ("user", "assistant"):
                self.last_turn = record.position
            if (message := record.message) is None:
                rows.invalid.append(record)
                if record.unloaded_size and record.role != "user":
                    self.unread_turns.add(self.last_turn)
            else:
                parts = message.parts
                if len(parts) == 1 and type(parts[0]) is Text:
                    text = parts[0].text
                else:
                    text = "\n".join([self._file(part, record.position, message, rows) for part in parts])
                texts.append(text)
                rows.messages.append((record, message, text))
        rows.text = "\n".join(texts)
        return rows

    def _file(self, part: Part | JsonValue, position: int, message: Message, rows: Rows) -> str:
        """Put a part in its list, and return what it says."""
        if type(part) is Text:
            return part.text
        if type(part) is ToolCall:
            self.open_calls.open(part, (position, part.id, part.name))
            rows.calls.append(Call(position, part))
            return f"{part.id} {part.name} {jsontext.dumps(part.input)}"
        if type(part) is ToolResult:
            call = self.open_calls.answer(part)
            rows.results.append(Result(position, part, call[0] if call else None, self.last_turn))
            return "\n".join([part.id, *[self._file(one, position, message, rows) for one in part.content]])
        if type(part) is JsonValue:
            return jsontext.dumps(part.value)
        if type(part) is Reasoning:
            if not rows.reasoning or rows.reasoning[-1][0] != position:
                rows.reasoning.append((position, message))
            return "\n".join([part.text, *[str(item.get("text", "")) for item in part.items]])
        if type(part) is Media:
            rows.media.append((position, part))
            return media_text(part)
        return jsontext.dumps([getattr(part, name, None) for name in ("interaction_id", "reason", "answers")])


def media_text(media: Media) -> str:
    """Enough to tell one attachment from another. Large base64 is not loaded, so its size stands for it."""
    return f"{media.name or media.kind} {media.text or (media.url or '')[:2000] or hex(media.size)}"


def is_summary(record: Record) -> bool:
    return bool(record.role == "system" and record.message and record.message.compacted_count)
