"""Whether the source still says what the index does. Rows edited by hand leave the update time as it was."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence

from stores.models.memory import Record
from stores.reader import MemoryReader
from studio_tui.recall.chunking import memorable_text
from studio_tui.recall.index.catalog import Chunk
from studio_tui.recall.index.fingerprints import MARK
from studio_tui.recall.scope import Owners
from studio_tui.recall.words import storable

GAP = 30
"""So many rows between two hits cost less to read than another query does."""


async def stale_refs(reader: MemoryReader, owners: Owners, chunks: Sequence[Chunk]) -> list[str]:
    """The conversations of these chunks that were cleared or changed since they were indexed."""
    by_ref: dict[str, list[Chunk]] = defaultdict(list)
    for chunk in chunks:
        by_ref[chunk.ref].append(chunk)
    listed = await reader.conversations(list(by_ref))
    still_said = await asyncio.gather(*(_still_said(reader, ref, some) for ref, some in by_ref.items()))
    now = {one.ref: (owners.stamp(one.updated_at), one.message_count, *owners.owner(one)) for one in listed}
    return [
        ref
        for (ref, (one, *_)), is_said in zip(by_ref.items(), still_said, strict=True)
        if not is_said or now.get(ref) != (one.stamp, one.messages, one.user, one.tenant)
    ]


async def _still_said(reader: MemoryReader, ref: str, chunks: list[Chunk]) -> bool:
    chunks = [one for one in chunks if not one.compacted]
    rows: dict[int, Record] = {}
    for window in _windows(sorted(one.position for one in chunks)):
        rows |= {row.position: row for row in await reader.records(ref, window, media=False)}
    return all(_says(rows.get(one.position), one) for one in chunks)


def _says(row: Record | None, chunk: Chunk) -> bool:
    if not (row and row.message):
        return False
    if chunk.role == "summary" and not row.message.compacted_count:
        return True  # a checkpoint's, which is in no row
    text = storable(memorable_text(row.message))
    return all(part in text for part in chunk.text.split(MARK))


def _windows(positions: list[int]) -> Iterator[range]:
    first = 0
    for at, position in enumerate(positions, 1):
        if at == len(positions) or positions[at] - position > GAP:
            yield range(positions[first], position + 1)
            first = at
