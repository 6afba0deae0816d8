"""The refs of a whole store, for a pass over it. As strings, half a million would hold 50 MB."""

import asyncio
import pickle
import zlib
from collections.abc import Sequence


class PackedRefs:
    def __init__(self, refs: Sequence[str]) -> None:
        self.count = len(refs)
        self._data = zlib.compress(pickle.dumps(refs), 1)

    def unpack(self) -> list[str]:
        return list(pickle.loads(zlib.decompress(self._data)))


async def pack_refs(refs: Sequence[str], batch_size: int) -> list[PackedRefs]:
    batches = []
    for start in range(0, len(refs), batch_size):
        batches.append(PackedRefs(refs[start : start + batch_size]))
        await asyncio.sleep(0)
    return batches
