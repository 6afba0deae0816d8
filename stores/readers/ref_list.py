"""The refs of a whole store, for a pass over it. As strings, half a million would hold 50 MB."""

import asyncio
import pickle
import zlib
from collections.abc import Sequence

from stores.db.base import Query, as_text
from stores.models.memory import EVERYTHING
from stores.readers.memory import MemoryReader
from stores.readers.sql import SqlReader


class PackedRefs:
    def __init__(self, refs: Sequence[str]) -> None:
        self.count = len(refs)
        self._data = zlib.compress(pickle.dumps(refs), 1)

    def unpack(self) -> list[str]:
        return list(pickle.loads(zlib.decompress(self._data)))


async def ref_batches(reader: MemoryReader, size: int) -> list[PackedRefs]:
    """Newest first."""
    refs, batches = await _refs(reader), []
    for start in range(0, len(refs), size):
        batches.append(PackedRefs(refs[start : start + size]))
        await asyncio.sleep(0)
    return batches


async def _refs(reader: MemoryReader) -> list[str]:
    """As `updates`, less the times, which take half of its memory."""
    if not isinstance(reader, SqlReader):
        return list(await reader.updates())
    s, q = reader.layout.sessions, Query(may_spill=True)
    query = q.of(f"""
        SELECT {as_text(s.ref)} FROM {s.table.sql} AS s
        WHERE {reader.condition(EVERYTHING, q)} ORDER BY {s.updated_at} DESC, {s.ref} DESC""")
    return [ref for (ref,) in await reader.db.fetch_whole(query, s.table, s.listed)]
