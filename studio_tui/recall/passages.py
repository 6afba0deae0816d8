"""A message's text as passages: the parts that are recalled and forgotten one by one.

Where a text is split and how a passage's digest is made are part of the index's format, since the digest
is how a forgotten passage is known again. Neither depends on which secrets are found.
"""

import re
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Any, NamedTuple

from stores import jsontext
from stores.models.messages import Answers, JsonValue, Media, Message, Text, ToolCall, ToolResult
from studio_tui.core.text.secrets import MASK, find_secrets
from studio_tui.recall.words import storable

PASSAGE_CHARS = 800
TOOL_RESULT_CHARS = 4000
"""A long tool result is data that the agent can fetch again, so only its start is remembered."""
MIN_ECHO_CHARS = 6

QUOTE_TAG = "quoted-history"
NOTHING = "Nothing relevant is remembered."
NOTHING_YET = "Nothing is remembered yet."

_OUR_QUOTES = re.compile(f"<{QUOTE_TAG}[ >].*?</{QUOTE_TAG}>", re.DOTALL)
_OUR_ANSWERS = f"<{QUOTE_TAG}", NOTHING, NOTHING_YET
_COLOURS = re.compile(r"\x1b\[[\d;:]*+[mK]")
_BREAKS = (("\n\n",), ("\n",), (". ", "? ", "! ", "。", "？", "！"), (" ",))


class Passage(NamedTuple):
    digest: int
    text: str
    """With the white space around it, so that a text's passages add up to the text."""


class Secrets:
    """The secrets in some messages, which are masked wherever any of those messages repeats them."""

    def __init__(self) -> None:
        self._by_text: dict[str, set[str]] = {}
        self._echoes: set[str] = set()

    def learn(self, text: str, message: Message | None = None) -> None:
        """The message's JSON is searched too, as it names secrets in ways that its text does not."""
        for form in (text, *(_json_forms(message) if message else ())):
            for found in find_secrets(form):
                value = form[found[0] : found[1]]
                self._by_text.setdefault(text, set()).add(value)
                if len(value) >= MIN_ECHO_CHARS and not value.isalpha():  # A word may mean something else.
                    self._echoes.add(value)

    def places(self, text: str) -> list[range]:
        """Where a text that was learnt has secrets, in order."""
        own = self._by_text.get(text, ())
        if not (own or self._echoes):
            return []
        spans = [(found[0], found[1]) for found in find_secrets(text)] if own else []
        for value in self._echoes.union(own):
            if value in text:
                alone = rf"(?<![A-Za-z0-9]){re.escape(value)}(?![A-Za-z0-9])"
                spans += [found.span() for found in re.finditer(alone, text)]
        places: list[range] = []
        for start, stop in sorted(spans):
            if places and start <= places[-1].stop:
                places[-1] = range(places[-1].start, max(stop, places[-1].stop))
            else:
                places.append(range(start, stop))
        return places

    def mask(self, text: str) -> str:
        self.learn(text)
        return _masked(text, range(len(text)), self.places(text))


def passages_of(text: str, origin: str, secrets: Secrets | None = None) -> list[Passage]:
    """`origin` is from `origin_of`. Without `secrets`, none are masked."""
    places = secrets.places(text) if secrets else []
    return [
        Passage(digest_of(origin + text[part.start : part.stop].strip()), _masked(text, part, places))
        for part in _split(text)
    ]


def origin_of(ref: str, role: str, time: str) -> str:
    """What tells a message from another with the same text, wherever its store is kept."""
    return storable(f"{ref}{role}{time}")


def digest_of(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def memorable_text(message: Message) -> str:
    """What was said, attached as text or returned by a tool. Not reasoning, calls or our own answers."""
    texts = []
    for part in message.parts:
        if type(part) is Text or type(part) is Media:
            texts.append(part.text or "")
        elif type(part) is ToolResult:
            result = "\n".join(map(_result_text, part.content))
            if result and not any(answer in result for answer in _OUR_ANSWERS):
                texts.append(f"{part.name or 'tool'}: {result[:TOOL_RESULT_CHARS]}")
        elif type(part) is Answers:
            texts += [f"{one.get('questionId')}: {plain(one.get('value'))}" for one in part.answers]
    text = without_colours("\n".join(texts))
    return storable(_OUR_QUOTES.sub("", text) if f"</{QUOTE_TAG}>" in text else text)


def without_colours(text: str) -> str:
    """A terminal's colour code would stick to the word after it."""
    return _COLOURS.sub("", text) if "\x1b" in text else text


def plain(value: Any) -> str:
    """JSON without its quotes and escapes, which would glue `n` to the word after a line break."""
    if type(value) is str:
        return value
    if type(value) is dict:
        return ", ".join([f"{key}: {plain(inner)}" for key, inner in value.items()])
    if type(value) is list:
        return "\n".join(map(plain, value))
    return jsontext.dumps(value)


def _result_text(item: Text | JsonValue | Media) -> str:
    if isinstance(item, JsonValue):
        return plain(item.value)
    text = item.text or ""
    return plain(jsontext.loads_or_text(text)) if text.startswith(("{", "[")) else text


def _json_forms(message: Message) -> Iterator[str]:
    for part in message.parts:
        if type(part) is ToolCall:
            yield jsontext.dumps(part.input)[:TOOL_RESULT_CHARS]
        elif type(part) is ToolResult:
            for item in part.content:
                if isinstance(item, JsonValue):
                    yield jsontext.dumps(item.value)[: 2 * TOOL_RESULT_CHARS]
                elif item.text and item.text.startswith(("{", "[")):
                    yield item.text[: 2 * TOOL_RESULT_CHARS]


def _masked(text: str, part: range, places: Iterable[range]) -> str:
    pieces: list[str] = []
    at = part.start
    for place in places:
        if place.start < part.stop and place.stop > part.start:
            pieces += text[at : place.start], MASK
            at = place.stop
    return "".join([*pieces, text[at : part.stop]])


def _split(text: str) -> Iterator[range]:
    start = 0
    while start < len(text):
        end = len(text) if len(text) - start <= PASSAGE_CHARS else _best_break(text, start)
        yield range(start, end)
        start = end


def _best_break(text: str, start: int) -> int:
    limit = start + PASSAGE_CHARS
    for marks in _BREAKS:
        found = max([text.rfind(mark, start + PASSAGE_CHARS // 3, limit) for mark in marks])
        if found > 0:
            return found + 1
    return limit
