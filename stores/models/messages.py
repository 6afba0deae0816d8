"""One model for both message dialects. With slots, as a scan makes millions of these."""

from dataclasses import dataclass
from typing import Any, Literal

from stores import jsontext
from stores.models.base import Json
from stores.models.generation import Generation, decode_generation

Outcome = Literal["ok", "error", "denied"]

LARGE_MEDIA = 2000

_DIALECT_MARKS = {
    **dict.fromkeys(("tool_call", "tool_result", "document"), "0.x"),
    **dict.fromkeys(("tool-call", "tool-result", "file"), "1.0"),
}


@dataclass(slots=True)
class Text:
    text: str
    signature: str | None = None


@dataclass(slots=True)
class Reasoning:
    text: str
    id: str | None
    items: list[Json]

    @property
    def readable(self) -> str:
        """Some providers give the text only in the items."""
        texts = (item["text"] for item in self.items if isinstance(item.get("text"), str))
        return self.text or "\n".join(texts)


@dataclass(slots=True)
class Media:
    kind: Literal["image", "document"]
    media_type: str | None
    name: str | None = None
    data: str | None = None
    url: str | None = None
    text: str | None = None
    size: int = 0
    """Bytes of inline content, once the base64 is decoded."""

    def __post_init__(self) -> None:
        if self.data:
            self.size = len(self.data) * 3 // 4 - self.data[-2:].count("=")


@dataclass(slots=True)
class ToolPart:
    id: str
    call_id: str | None
    name: str | None


@dataclass(slots=True)
class ToolCall(ToolPart):
    name: str
    input: Any
    signature: str | None


@dataclass(slots=True)
class JsonValue:
    value: Any


@dataclass(slots=True)
class ToolResult(ToolPart):
    outcome: Outcome
    content: list[Text | JsonValue | Media]
    stored_items: list[Json] | None
    """The stored array, for the results that are one."""


@dataclass(slots=True)
class Approval(ToolPart):
    interaction_id: str
    approved: bool
    reason: str | None


@dataclass(slots=True)
class Answers(ToolPart):
    interaction_id: str
    answers: list[Json]


Part = Text | Reasoning | Media | ToolCall | ToolResult | Approval | Answers


@dataclass(slots=True)
class Message:
    role: str
    parts: list[Part]
    raw: Json

    @property
    def text(self) -> str:
        return "\n".join([part.text for part in self.parts if type(part) is Text])

    @property
    def generation(self) -> Generation | None:
        return decode_generation(anvia_metadata(self.raw, "generation"))

    @property
    def compacted_count(self) -> int | None:
        """How many messages this summary stands for. None unless it is a compaction summary."""
        mark = anvia_metadata(self.raw, "memoryCompaction") if self.role == "system" else None
        if isinstance(mark, dict) and mark.get("version") == 1 and mark["version"] is not True:
            count = mark.get("compactedMessageCount")
            if type(count) is int and count >= 1:
                return count
        return None

    @property
    def dialect(self) -> str | None:
        """`0.x` or `1.0`, where the message shows it."""
        content, generation = self.raw["content"], self.generation
        if generation:
            return "1.0" if "modelId" in generation.raw else "0.x"
        if isinstance(content, str):
            return None if self.role == "system" else "1.0"
        marks = (_DIALECT_MARKS.get(part["type"]) for part in content)
        return next(filter(None, marks), None)

    @property
    def media(self) -> list[Media]:
        """Images and documents, those in tool results too."""
        pieces = (
            one for part in self.parts for one in (part.content if type(part) is ToolResult else (part,))
        )
        return [piece for piece in pieces if type(piece) is Media]

    def shed_media(self) -> None:
        """Put a note in place of large inline media, here and in `raw`. Their sizes stay known."""
        notes = {}
        for media in self.media:
            if media.data and len(media.data) > LARGE_MEDIA:
                note = notes[media.data] = f"<{media.size:,} bytes of base64, not shown>"
                media.data = note
        if notes:
            _replace_strings(self.raw, notes)


def anvia_metadata(raw: Any, key: str) -> object:
    """What Anvia noted in a stored message, whether or not that is valid."""
    try:
        return raw["metadata"]["anvia"][key]
    except (KeyError, TypeError):
        return None


def payload_text(piece: Text | JsonValue) -> str:
    return piece.text if isinstance(piece, Text) else jsontext.pretty(piece.value)


def _replace_strings(value: Any, replacements: dict[str, str]) -> None:
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, dict | list):
            _replace_strings(item, replacements)
        elif isinstance(item, str):
            value[key] = replacements.get(item, item)
