"""What a store of your own must offer."""

from collections.abc import Awaitable, Iterable, Mapping
from typing import Any, Protocol, runtime_checkable

Item = Mapping[str, Any]


@runtime_checkable
class MemoryInspector(Protocol):
    """Two methods, plain or async, are enough for every memory view. Refs are opaque."""

    def list_conversations(
        self, limit: int, user_id: str | None
    ) -> Iterable[Item] | Awaitable[Iterable[Item]]:
        """Up to `limit` of `{ref, sessionId, userId?, createdAt, updatedAt, messageCount, metadata?}`."""

    def get_conversation(self, ref: str) -> Item | Awaitable[Item | None] | None:
        """`{messages: [{position?, runId?, turn?, createdAt?, message}]}`, or None if it is gone."""
