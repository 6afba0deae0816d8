"""A message's text as passages: the parts that are recalled and forgotten one by one.

Where a text is split and how a passage's digest is made are part of the index's format, since the digest
is how a forgotten passage is known again. Neither depends on which secrets are found.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

from stores import jsontext
from stores.models.messages import Answers, JsonValue, Media, Message, Text, ToolResult
from studio_tui.core.text.detection import Found, replaced, without_colours
from studio_tui.core.text.secrets import MASK
from studio_tui.recall.words import storable

PASSAGE_CHARS = 800
TOOL_RESULT_CHARS = 4000
"""A long tool result is data that the agent can fetch again, so only its start is remembered."""

QUOTE_TAG = "quoted-history"
NOTHING = "Nothing relevant is remembered."
NOTHING_YET = "Nothing is remembered yet."

_OUR_QUOTES = re.compile(f"<{QUOTE_TAG}[ >].*?</{QUOTE_TAG}>", re.DOTALL)
_OUR_ANSWERS = f"<{QUOTE_TAG}", NOTHING, NOTHING_YET
_BREAKS = (("\n\n",), ("\n",), (". ", "? ", "! ", "。", "？", "！"), (" ",))


class Passage(NamedTuple):
    digest: int
    text: str
    """With the white space around it, so that a text's passages add up to the text."""


def passages_of(text: str, origin: str, secrets: Sequence[Found] = ()) -> list[Passage]:
    """`origin` is from `origin_of`. `secrets` are the parts of the text to mask."""
    if len(text) <= PASSAGE_CHARS and not secrets:  # Nearly every message is, and indexing has millions.
        return [Passage(digest_of(origin + text.strip()), text)]
    return [
        Passage(digest_of(origin + text[part.start : part.stop].strip()), _masked(text, part, secrets))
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


def _masked(text: str, part: range, secrets: Iterable[Found]) -> str:
    inside = [
        one._replace(start=max(0, one.start - part.start), end=one.end - part.start)
        for one in secrets
        if one.start < part.stop and one.end > part.start
    ]
    return replaced(text[part.start : part.stop], inside, lambda _: MASK)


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
