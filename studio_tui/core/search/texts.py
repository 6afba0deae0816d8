"""What a search looks through, and what counts as a match: the same for every view that finds text."""

import re
from collections.abc import Iterable, Iterator

from stores import StoreError, jsontext
from stores.folding import fold
from stores.models.memory import Failure
from stores.models.messages import (
    Answers,
    Approval,
    JsonValue,
    Media,
    Message,
    Part,
    Reasoning,
    Text,
    ToolCall,
    ToolPart,
    ToolResult,
    Unknown,
)
from stores.models.record import Record
from studio_tui.core.text.folding import Folded, TextRange, fold_long

_DATA_URL = re.compile(r";base64,[A-Za-z0-9+/=]*")
_OPAQUE_KEYS = frozenset({"role", "type", "data", "signature", "metadata"})


class RunawayPattern(StoreError):
    """No source is at fault, so the whole search ends."""


class Matcher:
    """A literal substring, in any spelling that looks the same: `straße` finds `STRASSE`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._folded = fold(text)

    def matches(self, text: str) -> bool:
        # Whoever looks for nothing but invisible characters wants just those.
        return self._folded in fold_long(text) if self._folded else self.text in text

    def first(self, texts: Iterable[str]) -> str | None:
        """The first of the texts that holds a match."""
        return next(filter(self.matches, texts), None)

    def spans(self, text: str) -> Iterator[TextRange]:
        """Where each match starts and ends in `text`."""
        if self._folded:
            folded = Folded(text)
            matches = re.finditer(re.escape(self._folded), folded.text)
            yield from (folded.unfold(*match.span()) for match in matches)
        elif self.text:
            yield from (TextRange(*match.span()) for match in re.finditer(re.escape(self.text), text))


def message_texts(message: Message) -> Iterator[str]:
    """Text, reasoning, tool names, arguments, results and call ids. No envelope keys and no base64."""
    for part in message.parts:
        yield from part_texts(part)


def record_texts(record: Record) -> Iterator[str]:
    """Those of its message, or what can be read of an invalid one, and then its run id."""
    if record.message:
        yield from message_texts(record.message)
    elif record.stored_text:
        yield from _values(jsontext.loads_or_text(record.stored_text), _OPAQUE_KEYS)
    if record.run_id:
        yield record.run_id


def failure_texts(failure: Failure) -> Iterator[str]:
    """What was thrown, the run's messages, and its id."""
    yield from _values(failure.error, frozenset())
    for message in failure.messages:
        yield from message_texts(message)
    if failure.run_id:
        yield failure.run_id


def part_texts(part: Part | JsonValue) -> Iterator[str]:
    match part:
        case Text():
            yield from _prose(part.text)
        case JsonValue():
            yield from _values(part.value)
        case Reasoning():
            for text in (part.text, *(item.get("text") for item in part.items)):
                yield from _prose(text)
        case Media():
            for text in (part.name, part.text, part.url):
                yield from _prose(text)
        case ToolCall() if part.input is not None:
            yield from _values(part.input)
        case Unknown():
            yield from _values(part.value, _OPAQUE_KEYS)
        case ToolResult():
            for piece in part.content:
                yield from part_texts(piece)
                if isinstance(piece, Text) and piece.text.startswith(("{", "[")) and "\\" in piece.text:
                    yield from _values(jsontext.loads_or_text(piece.text))  # 0.x keeps JSON as text
        case Approval():
            yield from _prose(part.reason)
        case Answers():
            yield from _values(part.answers, frozenset())
    if isinstance(part, ToolPart):
        yield from filter(None, (part.name, part.id, part.call_id))


def _values(value: object, skipped_keys: frozenset[str] | None = None) -> Iterator[str]:
    """Each string and number by itself. Keys count too, unless it is an envelope with keys to skip."""
    if isinstance(value, str):
        yield from _prose(value)
    elif isinstance(value, dict):
        for key, item in value.items():
            if skipped_keys is None:
                yield key
            if skipped_keys is None or key not in skipped_keys:
                yield from _values(item, skipped_keys)
    elif isinstance(value, list):
        for item in value:
            yield from _values(item, skipped_keys)
    elif value is not None:
        yield jsontext.dumps(value)


def _prose(text: object) -> Iterable[str]:
    if not isinstance(text, str):
        return ()
    return _DATA_URL.split(text) if ";base64," in text else (text,)
