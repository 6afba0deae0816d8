"""Characters that a provider or a database refuses."""

import re
from collections.abc import Iterator
from typing import Any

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
from studio_tui.core.checks.findings import Fault, Place, quoted
from studio_tui.core.checks.providers import Provider
from studio_tui.core.checks.row_batch import RowBatch
from studio_tui.core.checks.rule import Rule

_HALF_A_PAIR = re.compile("[\ud800-\udbff](?![\udc00-\udfff])|(?<![\ud800-\udbff])[\udc00-\udfff]")
_NUL = re.compile("\x00")


class LoneSurrogate(Rule):
    name = "lone-surrogate"
    fix = "Remove the half character. Cut text by code points, or call toWellFormed() on it before saving."

    def read(self, batch: RowBatch) -> None:
        if batch.may_hold_odd_characters:
            for record, message in batch.messages:
                self._look(record.position, "The text", message)

    def finish(self) -> None:
        if self.checked.summary:
            self._look(None, "The checkpoint's summary", self.checked.summary)

    def _look(self, position: int | None, subject: str, message: Message) -> None:
        for index, part in enumerate(message.parts):
            if found := _first(_HALF_A_PAIR, self._sent_unescaped(part)):
                problem = f"{subject} has {found}: half of a surrogate pair."
                self.report_refused(Fault.LONE_SURROGATE, Place(position, index), problem)

    def _sent_unescaped(self, part: Part | JsonValue) -> Any:
        """The values of a part that reach the provider as they are."""
        profile = self.checked.profile
        match part:
            case Text():
                return part.text
            case ToolCall():
                return [part.id, part.name, None if profile.sends_arguments_as_text else part.input]
            case ToolResult():
                return [self._sent_unescaped(piece) for piece in part.content]
            case JsonValue():
                return None if profile.sends_results_as_text else part.value
            case Reasoning():
                is_text_sent = profile.provider in (None, Provider.OPENAI_CHAT)
                return [part.text if is_text_sent else None, part.items]
            case Media():
                return [part.text, part.url]
            case Unknown():
                return part.value
        return None


class NulCharacter(Rule):
    """A database is given all that is stored, metadata too, so this looks at that as plain JSON."""

    name = "nul-character"
    fix = "Strip U+0000 from prompts and tool output before they are saved."

    def read(self, batch: RowBatch) -> None:
        if batch.may_hold_odd_characters:
            for record, message in batch.messages:
                self._look(record.position, "The message", message)

    def finish(self) -> None:
        if self.checked.summary:
            self._look(None, "The checkpoint's summary", self.checked.summary)

    def _look(self, position: int | None, subject: str, message: Message) -> None:
        if found := _first(_NUL, message.stored):
            effect = "Postgres jsonb refuses that character, so this message cannot be saved or moved there."
            self.report(Fault.NUL_CHARACTER, "warning", f"{subject} has {found}. {effect}", Place(position))


def _first(pattern: re.Pattern[str], value: Any) -> str | None:
    """The first such character in a JSON value, with the text before it."""
    for text in _strings(value):
        if found := pattern.search(text):
            before = text[max(0, found.start() - 20) : found.start()]
            return f"U+{ord(found[0]):04X}" + (f" after {quoted(before)}" if before.strip() else "")
    return None


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _strings(item)
