"""Conversations and files to chunks. Chunks never overlap, so each word can be forgotten in one place."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from msgspec import Struct

from stores.models.memory import Checkpoint, History
from stores.models.messages import Message
from stores.models.record import Record
from stores.reader import MemoryReader
from studio_tui.core.running.pacing import give_way
from studio_tui.recall.passages import digest_of, memorable_text, origin_of, passages_of
from studio_tui.recall.scope import Ownership
from studio_tui.recall.secrets import Secrets
from studio_tui.recall.words import searchable, storable

LONG = 200
"""Messages. During a call, only the new end of such a conversation is read."""
MAX_APPENDED = 1000
"""More new messages than this are read with the rest of their conversation, in bounded parts."""


class NewChunk(Struct, gc=False):
    """A chunk before it is stored. Millions of them cross from worker processes, hence a Struct."""

    position: int
    role: str
    created_at: str
    digest: int
    text: str
    terms: str


@dataclass(slots=True)
class ChunkedDocument:
    """A conversation or a knowledge file, ready to be indexed."""

    ref: str
    session_id: str
    created_at: str
    updated_at: str
    stamp: str
    chunks: list[NewChunk]
    user: str | None = None
    tenant: str | None = None
    agent: str | None = None
    messages: int = 0
    compacted_below: int = 0
    """Rows that are missing before this position were deleted by compaction, and stay recallable."""
    ending: str = ""
    """What tells a later read that a long conversation was only added to."""
    follows: str | None = None
    """Set if these are only further chunks: the ending that the indexed document must have."""
    is_appended: bool = False
    """Only its end was read, so an earlier row that was rewritten meanwhile has not been seen."""


class Indexed(NamedTuple):
    """How much of a conversation the index has."""

    messages: int
    ending: str


class _MessageText(NamedTuple):
    record: Record
    role: str
    message: Message
    text: str


async def read_documents(
    ownership: Ownership, reader: MemoryReader, refs: Sequence[str]
) -> list[ChunkedDocument]:
    documents: dict[str, ChunkedDocument] = {}
    first: list[Record] = []
    async for history in reader.stream(refs, media=False):
        part = _document(history, ownership)
        if (whole := documents.setdefault(part.ref, part)) is part:
            first = history.records[:1]
        else:
            whole.chunks += part.chunks
            whole.compacted_below = max(whole.compacted_below, part.compacted_below)
        is_long = history.conversation.message_count >= LONG
        if is_long:
            whole.ending = _ending(first + history.records[-1:], history.checkpoint)
        # Reading must not hold up a server's other calls, which take many turns of the loop.
        await (give_way() if is_long else asyncio.sleep(0))
    return list(documents.values())


async def read_appended(
    ownership: Ownership, reader: MemoryReader, ref: str, indexed: Indexed
) -> ChunkedDocument | None:
    """Only a long conversation's new messages, or None if more than that may have changed."""
    history = await reader.tail(ref, int(indexed.ending.split()[0]), MAX_APPENDED)
    if not history:
        return None
    ends, new = history.records[:2], history.records[2:]
    if not new or _ending(ends, history.checkpoint) != indexed.ending:
        return None
    # The last row that is indexed is read for its secrets, which the new ones may repeat.
    document = _document(replace(history, records=history.records[1:]), ownership)
    return replace(
        document,
        chunks=[chunk for chunk in document.chunks if chunk.position >= new[0].position],
        messages=indexed.messages + len(new),
        ending=_ending([ends[0], new[-1]], history.checkpoint),
        follows=indexed.ending,
        is_appended=True,
    )


def chunks_of(
    text: str, position: int, role: str, time: str, origin: str, secrets: Secrets
) -> list[NewChunk]:
    return [
        NewChunk(position, role, time, passage.digest, said, searchable(said))
        for passage in passages_of(text, origin, secrets.find(text))
        if (said := passage.text.strip())
    ]


def role_of(message: Message) -> str:
    return "summary" if message.is_summary else storable(message.role)


def _document(history: History, ownership: Ownership) -> ChunkedDocument:
    conversation, checkpoint = history.conversation, history.checkpoint
    texts: list[_MessageText] = []
    compacted_below = 0
    for record in history.records:
        if (
            (message := record.message)
            and (role := role_of(message)) != "system"
            and not record.is_taken_back
        ):
            texts.append(_MessageText(record, role, message, memorable_text(message)))
            if message.is_summary:
                # It takes the place of the last row that it replaces, unless the store numbers rows anew.
                compacted_below = record.position + 1 if record.position else message.compacted_count or 0
        if checkpoint and (summary := checkpoint.summary) and not checkpoint.problem([record.position]):
            texts.append(_MessageText(record, "summary", summary, memorable_text(summary)))
    secrets = Secrets()
    for one in texts:
        secrets.learn(one.text, one.message)
    chunks: list[NewChunk] = []
    for record, role, _, text in texts:
        time = record.created_at or conversation.created_at
        origin = origin_of(conversation.ref, role, time)
        chunks += chunks_of(text, record.position, role, time, origin, secrets)
    owner = ownership.owner(conversation)
    return ChunkedDocument(
        ref=conversation.ref,
        session_id=storable(conversation.session_id),
        created_at=conversation.created_at,
        updated_at=conversation.updated_at,
        stamp=ownership.stamp(conversation.updated_at),
        chunks=chunks,
        user=owner.user,
        tenant=owner.tenant,
        agent=ownership.agent(conversation),
        messages=conversation.message_count,
        compacted_below=compacted_below,
    )


def _ending(ends: Sequence[Record], checkpoint: Checkpoint | None) -> str:
    """The last position, and a hash of the first and last rows and of the checkpoint."""
    rows = [
        (one.position, one.role, one.created_at, one.message and memorable_text(one.message)) for one in ends
    ]
    summary = checkpoint and (checkpoint.through, checkpoint.summary and checkpoint.summary.text)
    return f"{ends[-1].position} {digest_of(ascii((rows, summary))):x}" if ends else ""
