"""The row that an error means by a call id, or by an index into the list that Anvia's adapter sent."""

from stores.models.memory import Failure
from stores.models.messages import Message, Reasoning, Text, ToolCall, ToolPart, ToolResult
from studio_tui.core.checks.findings import Place
from studio_tui.core.checks.providers import Provider
from studio_tui.core.checks.row_batch import RowBatch
from studio_tui.core.checks.stored_errors import READ_CHARS, quoted_index, quotes_call_id

MOST_PLACES = 20


class NamedRows:
    def __init__(self, failure: Failure, has_summary: bool) -> None:
        self._text = failure.reason[:READ_CHARS]
        self._index = quoted_index(failure)
        self._with_id: list[Place] = []
        self._sent: list[int] = []
        """The position behind each entry of the list, up to the index, less system messages."""
        self._system_messages = int(has_summary)

    def read(self, batch: RowBatch) -> None:
        if len(self._with_id) < MOST_PLACES:
            self._with_id += [one.place for one in batch.calls if self._is_quoted(one.part)]
            self._with_id += [one.place for one in batch.results if self._is_quoted(one.part)]
        for record, message in batch.messages if self._index else ():
            assert self._index
            if message.role == "system":
                self._system_messages += 1
            elif len(self._sent) <= self._index.number:
                self._sent += [record.position] * _entries(message, self._index.provider)

    def _is_quoted(self, part: ToolPart) -> bool:
        return any(quotes_call_id(self._text, id) for id in (part.id, part.call_id) if id)

    def places(self) -> list[Place]:
        """The likeliest first."""
        if self._with_id or not self._index:
            return self._with_id
        provider, number = self._index
        if provider in (Provider.OPENAI, Provider.OPENAI_CHAT):
            number -= self._system_messages  # These APIs get them in the list, before all others.
        # Chat Completions also gets the agent's instructions there, if it has any.
        numbers = (number, number - 1) if provider is Provider.OPENAI_CHAT else (number,)
        return [Place(self._sent[one]) for one in numbers if 0 <= one < len(self._sent)]


def _entries(message: Message, provider: Provider) -> int:
    """How many entries of the list a message becomes."""
    parts = message.parts
    if message.role == "tool":
        results = sum(type(part) is ToolResult for part in parts)
        return results if provider in (Provider.OPENAI, Provider.OPENAI_CHAT) else min(results, 1)
    if provider is Provider.ANTHROPIC:
        return 1
    if message.role == "user":
        return int(bool(parts))
    if provider is Provider.OPENAI:
        has_text = any(type(part) is Text and part.text for part in parts)
        items = sum(
            type(part) is ToolCall or (type(part) is Reasoning and part.id is not None) for part in parts
        )
        return has_text + items
    return int(
        provider is Provider.OPENAI_CHAT or any(type(one) is not Reasoning or one.items for one in parts)
    )
