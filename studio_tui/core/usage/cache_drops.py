"""A response that got fewer tokens from the cache than the one before, and what the store shows."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from stores.models.base import Json, present
from stores.models.memory import Checkpoint
from stores.models.record import Record
from stores.times import parse_time

CACHE_LIFETIME = timedelta(minutes=5)
"""Anthropic's default, and about the least that OpenAI keeps a prompt."""


@dataclass(slots=True, frozen=True)
class CacheDrop:
    cached_before: float
    cause: Literal["model", "compaction", "pause", "unknown"]
    """With `unknown`, the instructions or the tools probably changed: they are not stored."""
    pause_seconds: float | None = None
    previous_model: str | None = None

    def body(self) -> Json:
        return present(
            cachedBefore=self.cached_before,
            cause=self.cause,
            pauseSeconds=self.pause_seconds,
            previousModel=self.previous_model,
        )


class CacheWatch:
    """Give it a conversation's records in order."""

    def __init__(self, checkpoint: Checkpoint | None) -> None:
        self._checkpoint = checkpoint
        self._previous: Record | None = None
        self._summary: Record | None = None

    def drop_at(self, record: Record) -> CacheDrop | None:
        if record.message and record.message.is_summary:
            self._summary = record
        if not (record.is_response and record.generation and "inputTokens" in record.generation.usage):
            return None
        previous, self._previous = self._previous, record
        if not (previous and previous.generation):
            return None
        before, now = previous.generation, record.generation
        cached = before.usage.get("cachedInputTokens", 0)
        if now.usage.get("cachedInputTokens", 0) >= cached:
            return None
        if (before.provider, before.model) != (now.provider, now.model):
            return CacheDrop(cached, "model", previous_model=before.model)
        if self._compacted_between(previous, record, now.usage["inputTokens"] < before.usage["inputTokens"]):
            return CacheDrop(cached, "compaction")
        start, end = parse_time(previous.created_at), parse_time(record.created_at)
        if start and end and end - start >= CACHE_LIFETIME:
            return CacheDrop(cached, "pause", (end - start).total_seconds())
        return CacheDrop(cached, "unknown")

    def _compacted_between(self, previous: Record, record: Record, input_shrank: bool) -> bool:
        """A summary may stand before rows that are older than it. A checkpoint has no time at all."""
        if summary := self._summary:
            times = previous.created_at or "", summary.created_at or "", record.created_at or ""
            if summary.position > previous.position or times[0] < times[1] <= times[2]:
                return True
        return input_shrank and self._checkpoint is not None and record.position > self._checkpoint.through
