"""Keeps keys, tokens and passwords out of what recall stores and tells."""

import re
from collections.abc import Iterator

from stores import jsontext
from stores.models.messages import JsonValue, Media, Message, Reasoning, Text, ToolCall, ToolResult
from studio_tui.core.text.detection import Detectors, Found, replaced
from studio_tui.core.text.echoes import Echoes
from studio_tui.core.text.secrets import MASK, SECRETS, find_secrets

JSON_CHARS = 8000
"""So much of a call or result is searched. It is well beyond what is remembered of one."""

_NOT_BY_LOOK = Detectors(*SECRETS)
"""For a stored form, whose media and signatures look like random tokens."""


class Secrets:
    """The secrets in some messages, which are masked wherever any of those messages repeats them."""

    def __init__(self) -> None:
        self._by_text: dict[str, set[str]] = {}
        self._echoes = Echoes()

    def learn(self, text: str, message: Message | None = None) -> None:
        """The message's JSON is searched too, as it names secrets in ways that its text does not."""
        for form in (text, *(_json_forms(message) if message else ())):
            for found in find_secrets(form):
                self._by_text.setdefault(text, set()).add(found.value)
                self._echoes.add(found.value, found.kind)

    def find(self, text: str) -> list[Found]:
        """In a text that was learnt."""
        if self._by_text and (text in self._by_text or self._echoes.may_be_in(text)):
            own = self._by_text.get(text, set())
            return find_secrets(text, lambda rest: [*self._echoes.find(rest), *_as_words(own, rest)])
        return []

    def mask(self, text: str) -> str:
        self.learn(text)
        return replaced(text, self.find(text), lambda _: MASK)

    def are_in(self, message: Message) -> bool:
        """Whether any of a message has one, also the end of a long result, its reasoning or its metadata."""
        stored = _NOT_BY_LOOK.find(jsontext.dumps(message.stored), self._echoes.find)
        return any(one.kind == "secret" for one in stored) or any(map(find_secrets, _whole_texts(message)))


def _whole_texts(message: Message) -> Iterator[str]:
    for part in message.parts:
        for piece in part.content if type(part) is ToolResult else [part]:
            if isinstance(piece, Text | Media | Reasoning):
                yield piece.text or ""
            elif isinstance(piece, ToolCall | JsonValue):
                yield jsontext.dumps(piece.input if isinstance(piece, ToolCall) else piece.value)


def _as_words(values: set[str], text: str) -> Iterator[Found]:
    """A secret that is too short or plain to be known in other messages is still known in its own."""
    for value in values:
        for found in re.finditer(rf"(?<![\w-]){re.escape(value)}(?![\w-])", text):
            yield Found(*found.span(), "secret")


def _json_forms(message: Message) -> Iterator[str]:
    for part in message.parts:
        if type(part) is ToolCall:
            yield jsontext.dumps(part.input)[:JSON_CHARS]
        elif type(part) is ToolResult:
            for item in part.content:
                if isinstance(item, JsonValue):
                    yield jsontext.dumps(item.value)[:JSON_CHARS]
                elif item.text and item.text.startswith(("{", "[")):
                    yield item.text[:JSON_CHARS]
