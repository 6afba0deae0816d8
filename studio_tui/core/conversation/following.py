"""A conversation as it happens."""

import asyncio
from collections.abc import AsyncIterator, Hashable

from stores.models.memory import History
from stores.reader import MemoryReader
from studio_tui.core.conversation.thread import cleared

POLL_SECONDS = 0.3


async def news(reader: MemoryReader, ref: str) -> AsyncIterator[History]:
    """What is there, and then whatever is added, until the conversation is cleared."""
    seen: Hashable = None
    position, failures = 0, 0
    while True:
        if (version := await reader.version()) != seen:
            seen, outline = version, await reader.outline(ref)
            if outline is None:
                raise cleared(ref)
            stop = max(position, outline.positions[-1] + 1 if outline.positions else 0)
            records = await reader.records(ref, range(position, stop)) if stop > position else []
            if records or outline.failures[failures:]:
                yield History(outline.conversation, records, outline.failures[failures:])
            position, failures = stop, len(outline.failures)
        await asyncio.sleep(POLL_SECONDS)
