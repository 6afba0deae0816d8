"""What a model call cost, from `metadata.anvia.generation`."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeGuard

from stores.models.base import Json

COUNTERS = ("inputTokens", "outputTokens", "totalTokens", "cachedInputTokens", "cacheCreationInputTokens")
_FINISH_REASONS = ("stop", "length", "content-filter", "tool-calls", "other")

ByModel = dict[str | None, list[tuple[Any, ...]]]
"""The counters of each response. Those without usage are under None."""


@dataclass(slots=True)
class Generation:
    provider: str
    model: str
    usage: dict[str, Any]
    raw: Json

    @property
    def window(self) -> tuple[float, float] | None:
        """Tokens used and the size of the context window, if they are stored and add up."""
        match self.raw.get("contextUsage"):
            case {
                "model": {"context": {"contextWindow": size}},
                "usedTokens": used,
                "remainingTokens": left,
                "usedPercent": used_percent,
                "remainingPercent": left_percent,
            } if (
                all(map(_is_count, (size, used, left, used_percent, left_percent)))
                and size > 0
                and left == max(0, size - used)
                and math.isclose(used_percent, min(100, 100 * used / size))
                and math.isclose(left_percent, 100 * left / size)
            ):
                return used, size
        return None

    def body(self) -> Json:
        """As stored, less any malformed optional key."""
        raw = self.raw
        wellformed = {
            "contextUsage": self.window is not None,
            "finishReason": raw.get("finishReason") in _FINISH_REASONS,
            "providerFinishReason": isinstance(raw.get("providerFinishReason"), str),
            "sources": _all_have(raw.get("sources"), "type", "url"),
            "providerToolCalls": _all_have(raw.get("providerToolCalls"), "id", "name"),
        }
        return {key: value for key, value in raw.items() if wellformed.get(key, True)}


def decode_generation(raw: object) -> Generation | None:
    """None unless it is valid in one of the dialects: usage is never guessed."""
    if not isinstance(raw, dict):
        return None
    provider, model, usage = raw.get("provider"), raw.get("modelId", raw.get("model")), raw.get("usage")
    if not (isinstance(provider, str) and isinstance(model, str) and isinstance(usage, dict)):
        return None
    if not all(map(_is_count, map(usage.get, COUNTERS))):
        return None
    if "details" in usage and not adds_up(usage["details"]):
        return None
    return Generation(provider, model, usage, raw)


def by_model(generations: Iterable[Generation | None]) -> ByModel:
    found: ByModel = defaultdict(list)
    for one in generations:
        found[one.model if one else None].append(tuple(map(one.usage.get, COUNTERS)) if one else ())
    return found


def _is_count(value: object) -> TypeGuard[float]:
    return (type(value) is int or type(value) is float) and 0 <= value < 1e308


def adds_up(details: object) -> bool:
    if not (isinstance(details, dict) and "total" in details and all(map(_is_count, details.values()))):
        return False
    return bool(details["total"] == sum(value for name, value in details.items() if name != "total"))


def _all_have(items: object, *keys: str) -> bool:
    return isinstance(items, list) and all(
        isinstance(item, dict) and all(isinstance(item.get(key), str) for key in keys) for item in items
    )
