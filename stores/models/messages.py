"""A message and its parts, whichever framework wrote it. With slots, as a scan makes millions of these."""

from dataclasses import dataclass
from typing import Any, Literal

from stores import jsontext
from stores.models.base import Json
from stores.models.generation import Generation

Outcome = Literal["ok", "error", "denied"]

LARGE_MEDIA = 2000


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


@dataclass(slots=True)
class Unknown:
    """A part that its format allows and we have no class for. It is shown and searched as JSON."""

    kind: str
    value: Any


Part = Text | Reasoning | Media | ToolCall | ToolResult | Approval | Answers | Unknown


@dataclass(slots=True)
class Message:
    role: str
    """`user`, `assistant`, `tool` or `system` where one of them fits, and else the framework's own word."""
    parts: list[Part]
    stored: Any
    """The framework's own form, as a JSON value. Outside its format it is only shown, copied or masked."""
    generation: Generation | None = None
    is_summary: bool = False
    """It stands for earlier messages that the model no longer gets."""
    compacted_count: int | None = None
    """How many messages a summary stands for, where the store tells."""

    @property
    def text(self) -> str:
        return "\n".join([part.text for part in self.parts if type(part) is Text])

    @property
    def media(self) -> list[Media]:
        """Images and documents, those in tool results too."""
        pieces = (
            one for part in self.parts for one in (part.content if type(part) is ToolResult else (part,))
        )
        return [piece for piece in pieces if type(piece) is Media]

    def shed_media(self) -> None:
        """Put a note in place of large inline media, here and in `stored`. Their sizes stay known."""
        notes = {}
        for media in self.media:
            if media.data and len(media.data) > LARGE_MEDIA:
                note = notes[media.data] = f"<{media.size:,} bytes of base64, not shown>"
                media.data = note
        if notes:
            _replace_strings(self.stored, notes)


def payload_text(piece: Text | JsonValue) -> str:
    return piece.text if isinstance(piece, Text) else jsontext.pretty(piece.value)


def _replace_strings(value: Any, replacements: dict[str, str]) -> None:
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, dict | list):
            _replace_strings(item, replacements)
        elif isinstance(item, str):
            value[key] = replacements.get(item, item)
