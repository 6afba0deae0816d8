"""The refs of a whole store, for a pass over it. As strings, half a million would hold 50 MB."""

import asyncio
import pickle
import zlib
from collections.abc import Sequence

from stores.reader import MemoryReader


class PackedRefs:
    def __init__(self, refs: Sequence[str]) -> None:
        self.count = len(refs)
        self._data = zlib.compress(pickle.dumps(refs), 1)

    def unpack(self) -> list[str]:
        return list(pickle.loads(zlib.decompress(self._data)))


async def ref_batches(reader: MemoryReader, size: int) -> list[PackedRefs]:
    """Newest first."""
    refs, batches = await reader.refs(), []
    for start in range(0, len(refs), size):
        batches.append(PackedRefs(refs[start : start + size]))
        await asyncio.sleep(0)
    return batches
