"""A conversation as it happens: what is added to it, and what is taken back."""

import asyncio
from collections.abc import AsyncIterator, Hashable
from dataclasses import dataclass, replace

from stores import jsontext
from stores.errors import Overtaken
from stores.models.base import Json
from stores.models.memory import History
from stores.models.record import Record
from stores.reader import MemoryReader
from studio_tui.core.conversation.thread import TAIL, cleared

POLL_SECONDS = 0.3


@dataclass
class ThreadUpdate:
    """What has happened to a conversation since the last look."""

    removed: list[int]
    """The positions of records that were given before, and have since been deleted or replaced."""
    added: History
    """The new records and failures, and the records that replace others."""

    def bodies(self) -> list[Json]:
        return [
            *([{"removed": self.removed}] if self.removed else []),
            *(record.body() for record in self.added.records),
            *({"failure": failure.body()} for failure in self.added.failures),
        ]


class Follower:
    """Tells what has changed at the end of a conversation, at a cost that depends only on the change."""

    def __init__(self, reader: MemoryReader, start: History, only_rows: bool = False) -> None:
        """With `only_rows`, a record does not count as replaced when it only gains usage or a mark."""
        self._body = Record.row_body if only_rows else Record.body
        self._reader = reader
        self._start = start
        self._positions: list[int] = []
        self._fingerprints: dict[int, int] = {}
        self._failures: set[int] = set()

    async def look(self) -> ThreadUpdate:
        ref = self._start.conversation.ref
        ends = await self._reader.ends(ref)
        if ends is None:
            raise cleared(ref)
        kept, records = await self._read_back_to_unchanged(ref, ends.span)
        before = {position: self._fingerprints.pop(position) for position in self._positions[kept:]}
        now = {record.position: _fingerprint(self._body(record)) for record in records}
        self._positions[kept:] = now
        self._fingerprints |= now
        failures = [one for one in ends.failures if _fingerprint(one.body()) not in self._failures]
        self._failures.update(_fingerprint(one.body()) for one in failures)
        return ThreadUpdate(
            [position for position in before if before[position] != now.get(position)],
            replace(
                self._start,
                records=[one for one in records if before.get(one.position) != now[one.position]],
                failures=failures,
            ),
        )

    async def _read_back_to_unchanged(self, ref: str, span: range) -> tuple[int, list[Record]]:
        """How many known records are left alone, and the records from there on, the first unchanged."""
        depth = TAIL
        while (kept := len(self._positions) - depth) > 0:
            first = self._positions[kept]
            records = await self._reader.records(ref, range(first, max(first + 1, span.stop)))
            if records and _fingerprint(self._body(records[0])) == self._fingerprints[first]:
                return kept, records
            depth *= 4
        return 0, await self._reader.records(ref, span) if span else []


async def changes(reader: MemoryReader, ref: str, only_rows: bool = False) -> AsyncIterator[ThreadUpdate]:
    """What is there, and then each change, until the conversation is cleared."""
    found = await reader.conversations([ref])
    if not found:
        raise cleared(ref)
    follower = Follower(reader, History(found[0], []), only_rows)
    seen: Hashable = object()
    while True:
        if (version := await reader.version()) != seen:
            try:
                change = await follower.look()
            except Overtaken:
                continue
            seen = version
            if change.removed or change.added.records or change.added.failures:
                yield change
        await asyncio.sleep(POLL_SECONDS)


def _fingerprint(body: Json) -> int:
    return hash(jsontext.dumps(body))
