"""Whether the source still says what the index does. Rows edited by hand leave the update time as it was."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stores.models.record import Record
from stores.reader import MemoryReader
from studio_tui.recall.index.catalog import Chunk
from studio_tui.recall.passages import memorable_text, origin_of, passages_of
from studio_tui.recall.scope import Ownership

GAP = 30
"""So many rows between two hits cost less to read than another query does."""


class Stale(NamedTuple):
    """The refs of conversations that have to be read again."""

    wrong: list[str]
    """These were cleared, changed hands, or no longer say what a chunk does."""
    updated: list[str]
    """These have changed in some other way."""


async def find_stale(reader: MemoryReader, ownership: Ownership, chunks: Sequence[Chunk]) -> Stale:
    by_ref = _by_ref(chunks)
    listed = {one.ref: one for one in await reader.conversations(list(by_ref))}
    verdicts = await asyncio.gather(*(_still_said(reader, some) for some in by_ref.values()))
    stale = Stale([], [])
    for (ref, (chunk, *_)), said in zip(by_ref.items(), verdicts, strict=True):
        now = listed.get(ref)
        if not (now and all(said) and ownership.owner(now) == (chunk.user, chunk.tenant)):
            stale.wrong.append(ref)
        elif (ownership.stamp(now.updated_at), now.message_count) != (chunk.stamp, chunk.messages):
            stale.updated.append(ref)
    return stale


async def has_same_conversations(reader: MemoryReader, samples: Sequence[Chunk]) -> bool:
    """Whether the store is the one that these chunks came from, or a copy: it has most of their rows."""
    by_ref = _by_ref(samples)
    shared = await reader.conversations(list(by_ref))
    said = [verdict for one in shared for verdict in await _still_said(reader, by_ref[one.ref])]
    return 2 * sum(said) > len(said)


async def original_text(reader: MemoryReader, chunk: Chunk) -> str | None:
    """A chunk's passage with nothing masked, if this store has it."""
    rows = await reader.records(chunk.ref, range(chunk.position, chunk.position + 1), media=False)
    return _passage(rows[0], chunk) if rows else None


def _by_ref(chunks: Sequence[Chunk]) -> dict[str, list[Chunk]]:
    by_ref: dict[str, list[Chunk]] = defaultdict(list)
    for chunk in chunks:
        by_ref[chunk.ref].append(chunk)
    return by_ref


async def _still_said(reader: MemoryReader, chunks: list[Chunk]) -> list[bool]:
    """For each of one conversation's chunks, but those whose rows a compaction deleted."""
    chunks = [one for one in chunks if not one.compacted]
    rows: dict[int, Record] = {}
    for window in _windows(sorted(one.position for one in chunks)):
        rows |= {row.position: row for row in await reader.records(chunks[0].ref, window, media=False)}
    return [_says(rows.get(one.position), one) for one in chunks]


def _says(row: Record | None, chunk: Chunk) -> bool:
    if not (row and row.message) or row.is_taken_back:
        return False
    if chunk.role == "summary" and not row.message.is_summary:
        return True  # It is a checkpoint's, which is in no row.
    return _passage(row, chunk) is not None


def _passage(row: Record, chunk: Chunk) -> str | None:
    text = memorable_text(row.message) if row.message else ""
    passages = passages_of(text, origin_of(chunk.ref, chunk.role, chunk.created_at))
    return next((one.text for one in passages if one.digest == chunk.digest), None)


def _windows(positions: list[int]) -> Iterator[range]:
    first = 0
    for at, position in enumerate(positions, 1):
        if at == len(positions) or positions[at] - position > GAP:
            yield range(positions[first], position + 1)
            first = at
