"""A message and its parts, whichever framework wrote it. With slots, as a scan makes millions of these."""

import re
from base64 import b64decode
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from stores import jsontext
from stores.models.base import Json
from stores.models.generation import Generation

Outcome = Literal["ok", "error", "denied"]

LARGE_MEDIA = 2000
PLACEHOLDER_ROLE = "placeholder"
"""That of a message which stands for an encrypted, pickled or unsupported value."""
REDACTED_MEDIA = "[redacted media]"
IMAGE_SIGNATURES = {
    "image/png": re.compile(rb"\x89PNG"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}

_REDACTED = re.compile(
    r"\[redacted media\]\[(?P<length>\d{1,15}) (?P<form>base64|characters)(?: (?P<start>(?:[\da-f]{2})+))?\]"
)
_BASE64 = re.compile(r"([A-Za-z0-9+/]*+)={0,2}")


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


class Base64Facts(NamedTuple):
    """What stays known of inline media when its data is left out."""

    length: int
    is_plain: bool
    """It has no prefix, white space or wrong padding."""
    first_bytes: bytes

    @classmethod
    def of(cls, data: str) -> "Base64Facts":
        found = _BASE64.fullmatch(data)
        digits = found.end(1) if found else 0
        if not found or digits % 4 == 1 or (digits < len(data) and len(data) % 4):
            return cls(len(data), False, b"")
        return cls(len(data), True, b64decode(data[: min(16, digits - digits % 4)]))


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
    _base64: Base64Facts | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.data and (note := _REDACTED.match(self.data)):
            length = int(note["length"])
            self.size = length * 3 // 4
            self._base64 = Base64Facts(length, note["form"] == "base64", bytes.fromhex(note["start"] or ""))
        elif self.data:
            self.size = len(self.data) * 3 // 4 - self.data[-2:].count("=")

    @property
    def is_image(self) -> bool:
        return self.kind == "image" or (self.media_type or "").startswith("image/")

    @property
    def base64(self) -> Base64Facts | None:
        if self._base64 is None and self.data is not None and self.data != REDACTED_MEDIA:
            self._base64 = Base64Facts.of(self.data)
        return self._base64

    def redacted(self) -> str:
        """What a redacted export has in place of the content: with what `check` needs, if it could object."""
        if (facts := self.base64) is None:
            return REDACTED_MEDIA
        starts = {kind: one.match(facts.first_bytes) for kind, one in IMAGE_SIGNATURES.items()}
        is_as_stated = not self.is_image or starts.get(self.media_type or "")
        if facts.is_plain and is_as_stated and facts.length <= LARGE_MEDIA:
            return REDACTED_MEDIA
        start = "".join(f" {match[0].hex()}" for match in starts.values() if match)
        return f"{REDACTED_MEDIA}[{facts.length} {'base64' if facts.is_plain else 'characters'}{start}]"

    def shed(self) -> str:
        """Put a note in place of the data, and return it. `size` and `base64` stay as they were."""
        self._base64 = self.base64
        self.data = f"<{self.size:,} bytes of base64, not shown>"
        return self.data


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
    """How many messages a summary stands for, where their rows were deleted and their usage with them."""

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
            if (data := media.data) and len(data) > LARGE_MEDIA:
                notes[data] = media.shed()
        if notes:
            _replace_strings(self.stored, notes)


def redacted_media(length: int) -> str:
    """What a redacted export has in place of a file in a text. A large one keeps its length."""
    return f"{REDACTED_MEDIA}[{length} characters]" if length > LARGE_MEDIA else REDACTED_MEDIA


def unredacted_length(url: str) -> int:
    """How long a `data:` URL is, or was before it was redacted."""
    note = _REDACTED.search(url[:300])
    return note.start() + int(note["length"]) if note else len(url)


def payload_text(piece: Text | JsonValue) -> str:
    return piece.text if isinstance(piece, Text) else jsontext.pretty(piece.value)


def _replace_strings(value: Any, replacements: dict[str, str]) -> None:
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, dict | list):
            _replace_strings(item, replacements)
        elif isinstance(item, str):
            value[key] = replacements.get(item, item)
