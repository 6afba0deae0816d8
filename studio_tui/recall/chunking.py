"""Conversations and files to chunks. Chunks never overlap, so each word can be forgotten in one place."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

from stores import jsontext
from stores.models.memory import History
from stores.models.messages import Answers, JsonValue, Media, Message, Text, ToolResult
from stores.reader import MemoryReader
from studio_tui.recall.scope import Owners
from studio_tui.recall.words import searchable, storable

CHUNK_CHARS = 800
TOOL_RESULT_CHARS = 4000
"""A long tool result is data that the agent can fetch again, so only its start is remembered."""
QUOTE_TAG = "quoted-history"

_OUR_QUOTES = re.compile(f"<{QUOTE_TAG}[ >].*?</{QUOTE_TAG}>", re.DOTALL)
_COLOURS = re.compile(r"\x1b\[[\d;:]*+[mK]")
_BREAKS = (("\n\n",), ("\n",), (". ", "? ", "! ", "。", "？", "！"), (" ",))

Piece = tuple[int, str, str, int, str, str]
"""Position, role, time, digest, text and searchable text. A bare tuple crosses between processes fastest."""


@dataclass(slots=True)
class Document:
    """A conversation or a knowledge file, ready to be indexed."""

    ref: str
    session_id: str
    updated_at: str
    stamp: str
    pieces: list[Piece]
    user: str | None = None
    tenant: str | None = None
    agent: str | None = None
    messages: int = 0
    compacted_below: int = 0
    """Rows that are missing before this position were deleted by compaction, and stay recallable."""


async def read_documents(owners: Owners, reader: MemoryReader, refs: Sequence[str]) -> list[Document]:
    documents: dict[str, Document] = {}
    async for history in reader.stream(refs, media=False):
        part = _document(history, owners)
        if (whole := documents.setdefault(part.ref, part)) is not part:
            whole.pieces += part.pieces
            whole.compacted_below = max(whole.compacted_below, part.compacted_below)
    return list(documents.values())


def _document(history: History, owners: Owners) -> Document:
    conversation, checkpoint = history.conversation, history.checkpoint
    pieces: list[Piece] = []
    ref, compacted_below = conversation.ref, 0
    for record in history.records:
        at = record.created_at or conversation.created_at
        if message := record.message:
            role = message.role
            if role == "system" and message.compacted_count:
                # It takes the place of the last row that it replaces, unless the store numbers rows anew.
                role = "summary"
                compacted_below = record.position + 1 if record.position else message.compacted_count
            if role != "system":
                pieces += cut(memorable_text(message), record.position, role, at, ref)
        if checkpoint and checkpoint.summary and checkpoint.through == record.position:
            pieces += cut(checkpoint.summary.text, record.position, "summary", at, ref)
    return Document(
        conversation.ref,
        storable(conversation.session_id),
        conversation.updated_at,
        owners.stamp(conversation.updated_at),
        pieces,
        *owners.owner(conversation),
        owners.agent(conversation),
        conversation.message_count,
        compacted_below,
    )


def cut(text: str, position: int, role: str, at: str, ref: str = "") -> list[Piece]:
    pieces, origin = [], storable(f"{ref}{role}{'' if role == 'knowledge' else at}")
    for chunk in _split(storable(text)):
        digest = blake2b(f"{origin}{chunk}".encode(), digest_size=8).digest()
        pieces.append((position, role, at, int.from_bytes(digest, signed=True), chunk, searchable(chunk)))
    return pieces


def memorable_text(message: Message) -> str:
    """What was said, attached as text or returned by a tool. Not reasoning, calls or what we quoted."""
    texts = []
    for part in message.parts:
        if type(part) is Text or type(part) is Media:
            texts.append(part.text or "")
        elif type(part) is ToolResult:
            result = "\n".join(map(_result_text, part.content))
            if result and f"<{QUOTE_TAG}" not in result:
                texts.append(f"{part.name or 'tool'}: {result[:TOOL_RESULT_CHARS]}")
        elif type(part) is Answers:
            texts += [f"{one.get('questionId')}: {_plain(one.get('value'))}" for one in part.answers]
    text = without_colours("\n".join(texts))
    return _OUR_QUOTES.sub("", text) if f"</{QUOTE_TAG}>" in text else text


def without_colours(text: str) -> str:
    """A terminal's colour code would stick to the word after it."""
    return _COLOURS.sub("", text) if "\x1b" in text else text


def _result_text(item: Text | JsonValue | Media) -> str:
    if isinstance(item, JsonValue):
        return _plain(item.value)
    text = item.text or ""
    return _plain(jsontext.loads_or_text(text)) if text.startswith(("{", "[")) else text


def _plain(value: Any) -> str:
    """JSON without its quotes and escapes, which would glue `n` to the word after a line break."""
    if type(value) is str:
        return value
    if type(value) is dict:
        return ", ".join([f"{key}: {_plain(inner)}" for key, inner in value.items()])
    if type(value) is list:
        return "\n".join(map(_plain, value))
    return jsontext.dumps(value)


def _split(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = len(text) if len(text) - start <= CHUNK_CHARS else _best_break(text, start)
        if chunk := text[start:end].strip():
            yield chunk
        start = end


def _best_break(text: str, start: int) -> int:
    limit = start + CHUNK_CHARS
    for marks in _BREAKS:
        found = max([text.rfind(mark, start + CHUNK_CHARS // 3, limit) for mark in marks])
        if found > 0:
            return found + 1
    return limit
