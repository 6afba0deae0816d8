"""What a single message holds."""

import re
from collections.abc import Iterator
from typing import Any, ClassVar

from stores import jsontext
from stores.models.memory import Record
from stores.models.messages import Media, Message, Reasoning, Text, ToolCall
from studio_tui.core.checks.rows import Rows
from studio_tui.core.checks.rule import Finding, Rule, quoted

MB = 1024 * 1024
IMAGE_LIMIT = 5 * MB
MEDIA_LIMIT = 20 * MB

_MESSAGE_KEYS = {"role", "content", "metadata", "id"}
_TOOL_KEYS = {"type", "toolCallId", "callId", "toolName"}
_KEYS_OF_1_0_PARTS = {
    "tool-call": _TOOL_KEYS | {"input", "signature"},
    "tool-result": _TOOL_KEYS | {"output"},
    "tool-approval-response": _TOOL_KEYS | {"interactionId", "approved", "reason"},
    "tool-question-response": _TOOL_KEYS | {"interactionId", "answers"},
    "file": {"type", "data", "mediaType", "filename"},
}


class InvalidRow(Rule):
    name = "invalid-row"
    severity = "error"
    fix = "Repair the row's JSON or delete the row, and find out what wrote it."

    def read(self, rows: Rows) -> Iterator[Finding]:
        for record in rows.invalid:
            if not record.unloaded_size:
                yield self._invalid(record, str(record.error))
        for record, message, _ in rows.messages:
            if rejected := _rejected_by_1_0(message):
                yield self._invalid(record, f"only Anvia 1.x has this shape, and it rejects {rejected}")

    def finish(self) -> Iterator[Finding]:
        if unplaced := self.subject.conversation.unplaced_count:
            yield self.found(
                None, f"The position of {unplaced:,} of its rows is no integer, so they have no order."
            )

    def _invalid(self, record: Record, cause: str) -> Finding:
        return self.found(
            record.position,
            f"The row is no message ({cause}). Anvia cannot load a conversation that has such a row.",
        )


class EmptyContent(Rule):
    name = "empty-content"
    severity = "error"
    fix = "Delete the row or give it some text, and do not save empty prompts or replies."

    def read(self, rows: Rows) -> Iterator[Finding]:
        for record, message, text in rows.messages:
            if (
                (not text or text.isspace())
                and message.role in ("user", "assistant")
                and all(type(part) is Text for part in message.parts)
            ):
                yield self.found(
                    record.position,
                    f"The {message.role} message has {'only blank text' if message.parts else 'no content'}. "
                    "Anthropic and Gemini are reported to answer 400 on every later turn.",
                )


class CharacterRule(Rule):
    """A character that no text may hold: prose, reasoning, arguments, results and the summary alike."""

    pattern: ClassVar[re.Pattern[str]]
    problem: ClassVar[str]

    def scanned(self, message: Message) -> Any:
        return message.stored["content"]

    def finish(self) -> Iterator[Finding]:
        if self.subject.summary:
            yield from self._look(None, "The checkpoint's summary", self.subject.summary)

    def _look(self, position: int | None, what: str, message: Message) -> Iterator[Finding]:
        for text in _strings(self.scanned(message)):
            if found := self.pattern.search(text):
                before = text[max(0, found.start() - 20) : found.start()]
                place = f" after {quoted(before)}" if before.strip() else ""
                yield self.found(position, f"{what} has U+{ord(found[0]):04X}{place}{self.problem}")
                return


class LoneSurrogate(CharacterRule):
    name = "lone-surrogate"
    severity = "error"
    fix = "Remove the half character. Cut text by code points, or call toWellFormed() on it before saving."
    pattern = re.compile("[\ud800-\udbff](?![\udc00-\udfff])|(?<![\ud800-\udbff])[\udc00-\udfff]")
    problem = ": half of a surrogate pair. Anthropic is reported to refuse every request as invalid JSON."

    def read(self, rows: Rows) -> Iterator[Finding]:
        if self._may_be_in(rows.text):
            for record, message, text in rows.messages:
                if self._may_be_in(text):
                    yield from self._look(record.position, "The text", message)

    def _may_be_in(self, text: str) -> bool:
        try:
            for start in () if text.isascii() else range(0, len(text), 1 << 20):  # a block at a time
                text[start : start + (1 << 20)].encode("utf-16")
        except UnicodeEncodeError:
            return True
        return False


class NulCharacter(CharacterRule):
    name = "nul-character"
    severity = "warning"
    fix = "Strip U+0000 from prompts and tool output before they are saved."
    pattern = re.compile("\x00")
    problem = ". Postgres jsonb refuses that character, so this message cannot be saved or moved there."

    def scanned(self, message: Message) -> Any:
        """Postgres is given the metadata too, unlike the model."""
        return message.stored

    def read(self, rows: Rows) -> Iterator[Finding]:
        metadata = jsontext.dumps([message.stored.get("metadata") for _, message, _ in rows.messages])
        if "\x00" in rows.text or "\\u0000" in rows.text or "\\u0000" in metadata:
            for record, message, _ in rows.messages:
                yield from self._look(record.position, "The message", message)


class OversizedMedia(Rule):
    name = "oversized-media"
    severity = "error"
    fix = "Shrink the media, or store it elsewhere and keep only its URL in the message."
    total = 0

    def read(self, rows: Rows) -> Iterator[Finding]:
        for record in rows.invalid:
            if record.unloaded_size:
                yield self._too_large(record.position, f"The row is over {jsontext.MAX_BYTES // MB} MB")
        for position, media in rows.media:
            size = _inline_size(media)
            self.total += size
            if size > IMAGE_LIMIT and (
                media.kind == "image" or (media.media_type or "").startswith("image/")
            ):
                yield self._too_large(position, f"An inline image has {size:,} bytes, which is over 5 MB")
            elif self.total - size <= MEDIA_LIMIT < self.total:
                excess = f"Inline media adds up to {self.total:,} bytes here, which is over 20 MB"
                yield self._too_large(position, excess)

    def _too_large(self, position: int, problem: str) -> Finding:
        consequence = "It is sent again on every turn, and providers are reported to refuse such requests."
        return self.found(position, f"{problem}. {consequence}")


class StrandedReasoning(Rule):
    name = "stranded-reasoning"
    severity = "warning"
    fix = "Remove the reasoning part, or its id."

    def read(self, rows: Rows) -> Iterator[Finding]:
        for position, message in rows.reasoning:
            for part in reversed(message.parts):
                if type(part) is ToolCall or (type(part) is Text and part.text.strip()):
                    break
                if type(part) is Reasoning and part.id:
                    yield self.found(
                        position,
                        f"The reasoning {quoted(part.id)} has no text or call after it. "
                        "OpenAI's Responses API is reported to answer 400 on every later turn.",
                    )


def _inline_size(media: Media) -> int:
    """A `data:` URL is inline too."""
    return len(media.url) * 3 // 4 if media.url and media.url.startswith("data:") else media.size


def _rejected_by_1_0(message: Message) -> str | None:
    """Anvia 0.x lets these pass, so they are a fault only in what it could not read anyway."""
    raw = message.stored
    is_1_0 = type(raw["content"]) is str
    if is_1_0 and message.role == "system":
        return None
    for part in () if is_1_0 else raw["content"]:
        if known := _KEYS_OF_1_0_PARTS.get(part["type"]):
            is_1_0 = True
            if not known.issuperset(part):
                return f"the key {quoted(min(part.keys() - known))}"
    if is_1_0 and not _MESSAGE_KEYS.issuperset(raw):
        return f"the key {quoted(min(raw.keys() - _MESSAGE_KEYS))}"
    return "metadata that is no object" if is_1_0 and type(raw.get("metadata", {})) is not dict else None


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _strings(item)
