"""One call of a model: who answered, and how many tokens that took."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from stores.models.base import Json, present

COUNTERS = ("inputTokens", "outputTokens", "totalTokens", "cachedInputTokens", "cacheCreationInputTokens")
"""The input includes the cached tokens, and those that were written to the cache."""
UNKNOWN_MODEL = "(unknown model)"
"""In the place of the model, for usage that is stored without one."""


class ContextWindow(NamedTuple):
    used: float
    size: float
    max_input: float | None = None


@dataclass(slots=True)
class Generation:
    """What a store does not keep is None, or is missing from `usage`. Nothing is estimated."""

    provider: str | None
    model: str | None
    usage: Mapping[str, float]
    """Those of the COUNTERS that are stored."""

    @property
    def window(self) -> ContextWindow | None:
        """How full the model's context window was, for a format that stores it."""
        return None

    def body(self) -> Json:
        return present(provider=self.provider, modelId=self.model, usage=self.usage or None)
