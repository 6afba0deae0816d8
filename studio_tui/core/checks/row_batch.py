"""What rules read. Each message is taken apart once, so that a rule visits only what concerns it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from msgspec.json import encode

from stores.models.messages import (
    PLACEHOLDER_ROLE,
    Media,
    Message,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
    Unknown,
)
from stores.models.record import Record
from studio_tui.core.checks.findings import Place
from studio_tui.core.checks.pairing import CallPairing, MisplacedResult, sent_id

P = TypeVar("P")


@dataclass(slots=True)
class Located(Generic[P]):
    """A part, with where it is."""

    place: Place
    part: P
    message: Message


@dataclass(slots=True)
class RowBatch:
    """Some consecutive rows of a conversation. All but `summarised` is about those that the model gets."""

    summarised: Sequence[Record]
    records: Sequence[Record]
    is_whole: bool
    """The conversation has no other rows."""
    invalid: list[Record] = field(default_factory=list)
    messages: list[tuple[Record, Message]] = field(default_factory=list)
    """The valid records, each with its message."""
    calls: list[Located[ToolCall]] = field(default_factory=list)
    results: list[Located[ToolResult]] = field(default_factory=list)
    misplaced_results: list[MisplacedResult] = field(default_factory=list)
    reasoning: list[Located[Reasoning]] = field(default_factory=list)
    media: list[Located[Media]] = field(default_factory=list)
    blank_texts: list[Located[Text]] = field(default_factory=list)
    placeholders: list[Located[Unknown]] = field(default_factory=list)
    without_parts: list[Record] = field(default_factory=list)
    may_hold_odd_characters: bool = False
    """False if no message has U+0000 or half a surrogate pair, which spares a look at each text."""

    def sort_parts(self, pairing: CallPairing) -> None:
        """Fill the lists from `records`."""
        for record in self.records:
            pairing.enter(record)
            if (message := record.message) is None:
                self.invalid.append(record)
                continue
            self.messages.append((record, message))
            parts = message.parts
            if len(parts) == 1 and type(only := parts[0]) is Text and only.text and not only.text.isspace():
                continue  # Most messages are just this.
            if parts:
                self._sort_message(record, message, pairing)
            else:
                self.without_parts.append(record)
        try:
            self.may_hold_odd_characters = b"\\u0000" in encode([one.stored for _, one in self.messages])
        except UnicodeEncodeError:
            self.may_hold_odd_characters = True

    def _sort_message(self, record: Record, message: Message, pairing: CallPairing) -> None:
        position, results = record.position, []
        for index, part in enumerate(message.parts):
            if type(part) is ToolCall:
                place = Place(position, index, None, sent_id(part))
                pairing.open(part, place, record)
                self.calls.append(Located(place, part, message))
            elif type(part) is ToolResult:
                place = Place(position, index, None, sent_id(part))
                results.append((place, part))
                self.results.append(Located(place, part, message))
                for item, piece in enumerate(part.content):
                    if type(piece) is Media:
                        self.media.append(Located(place._replace(item=item), piece, message))
            elif type(part) is Text:
                if not part.text or part.text.isspace():
                    self.blank_texts.append(Located(Place(position, index), part, message))
            elif type(part) is Reasoning:
                self.reasoning.append(Located(Place(position, index), part, message))
            elif type(part) is Media:
                self.media.append(Located(Place(position, index), part, message))
            elif type(part) is Unknown and message.role == PLACEHOLDER_ROLE:
                self.placeholders.append(Located(Place(position, index), part, message))
        if results:
            self.misplaced_results += pairing.answer(results)


def is_summary(record: Record) -> bool:
    return record.message is not None and record.message.is_summary
