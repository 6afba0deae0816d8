"""The latest response, and how full the context window was for it."""

from collections.abc import Sequence
from typing import NamedTuple

from stores.models.base import Json, present
from stores.models.record import Record
from stores.reader import MemoryReader

PRESSURE_PERCENT = 90
FIRST_READ, LARGEST_READ = 8, 256
"""Rows that are read at once, on the way back from the end."""


class WindowUse(NamedTuple):
    """As stored with a response."""

    position: int
    model: str
    used: float
    size: float
    max_input: float | None

    @property
    def limit(self) -> float:
        """The most that a request may have. Some models keep part of their window for the output."""
        return min(self.size, self.max_input or self.size)

    @property
    def is_nearly_full(self) -> bool:
        return 100 * self.used >= PRESSURE_PERCENT * self.limit

    def body(self) -> Json:
        return present(
            position=self.position,
            model=self.model,
            usedTokens=self.used,
            contextWindow=self.size,
            maxInputTokens=self.max_input,
        )


def window_use(record: Record) -> WindowUse | None:
    generation = record.generation
    if generation and (window := generation.window):
        return WindowUse(record.position, generation.model or "", window.used, window.size, window.max_input)
    return None


def last_success_in(records: Sequence[Record]) -> Record | None:
    """The latest response, or else a summary that may have replaced it."""
    for record in reversed(records):
        if record.role == "assistant" or (record.message and record.message.is_summary):
            return record
    return None


async def read_last_success(reader: MemoryReader, ref: str, positions: Sequence[int]) -> Record | None:
    """As `last_success_in`, of the rows at these positions, reading as few as it can."""
    stop, count = len(positions), FIRST_READ
    while stop:
        start = max(0, stop - count)
        records = await reader.records(ref, range(positions[start], positions[stop - 1] + 1), media=False)
        if found := last_success_in(records):
            return found
        stop, count = start, min(4 * count, LARGEST_READ)
    return None
