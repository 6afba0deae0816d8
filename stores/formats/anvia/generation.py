"""What Anvia notes about a model call under `metadata.anvia.generation`, and when that is valid."""

import math
from dataclasses import dataclass
from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType, convert, structs

from stores.models.base import MAX_COUNT, Json
from stores.models.generation import ContextWindow, Generation

_FINISH_REASONS = ("stop", "length", "content-filter", "tool-calls", "other")

_Count = Annotated[int, Meta(ge=0, lt=MAX_COUNT)] | Annotated[float, Meta(ge=0, lt=MAX_COUNT)]


class StoredUsage(Struct, gc=False):
    inputTokens: _Count
    outputTokens: _Count
    totalTokens: _Count
    cachedInputTokens: _Count
    cacheCreationInputTokens: _Count
    details: dict[str, _Count] | UnsetType = UNSET

    def __post_init__(self) -> None:
        if self.details is not UNSET:
            parts = sum(count for name, count in self.details.items() if name != "total")
            if self.details.get("total") != parts:
                raise ValueError("the details do not add up to their total")


class StoredGeneration(Struct, gc=False):
    """The one definition of a valid generation. A scan checks it while parsing, which halves its time."""

    provider: str
    usage: StoredUsage
    model: Any = None
    modelId: Any = UNSET

    def __post_init__(self) -> None:
        if self.modelId is not UNSET:  # 1.x renamed the key
            self.model = self.modelId
        if type(self.model) is not str:
            raise ValueError("no model is named")


class _Limits(Struct):
    contextWindow: _Count
    maxInputTokens: Any = None


class _ModelLimits(Struct):
    context: _Limits


class _ContextUsage(Struct):
    model: _ModelLimits
    usedTokens: _Count
    remainingTokens: _Count
    usedPercent: _Count
    remainingPercent: _Count


@dataclass(slots=True)
class AnviaGeneration(Generation):
    stored: Json

    @property
    def window(self) -> ContextWindow | None:
        """None unless the stored figures agree with each other."""
        try:
            stored = convert(self.stored.get("contextUsage"), _ContextUsage)
        except ValueError:
            return None
        used, left, size = stored.usedTokens, stored.remainingTokens, stored.model.context.contextWindow
        if not (
            size > 0
            and left == max(0, size - used)
            and math.isclose(stored.usedPercent, min(100, 100 * used / size))
            and math.isclose(stored.remainingPercent, 100 * left / size)
        ):
            return None
        max_input = stored.model.context.maxInputTokens
        return ContextWindow(used, size, max_input if type(max_input) is int and max_input > 0 else None)

    def body(self) -> Json:
        """The generation as it is stored, less any malformed optional key."""
        stored = self.stored
        wellformed = {
            "contextUsage": self.window is not None,
            "finishReason": stored.get("finishReason") in _FINISH_REASONS,
            "providerFinishReason": isinstance(stored.get("providerFinishReason"), str),
            "sources": _all_have(stored.get("sources"), "type", "url"),
            "providerToolCalls": _all_have(stored.get("providerToolCalls"), "id", "name"),
        }
        return {key: value for key, value in stored.items() if wellformed.get(key, True)}


def decode_generation(stored: Any) -> AnviaGeneration | None:
    """None unless it is valid in one of the dialects."""
    if stored is None:
        return None
    try:
        valid = convert(stored, StoredGeneration)
    except ValueError:
        return None
    usage = structs.asdict(valid.usage)
    del usage["details"]
    return AnviaGeneration(valid.provider, valid.model, usage, stored)


def is_valid_usage(stored: Any) -> bool:
    try:
        return bool(convert(stored, StoredUsage))
    except ValueError:
        return False


def _all_have(items: object, *keys: str) -> bool:
    return isinstance(items, list) and all(
        isinstance(item, dict) and all(isinstance(item.get(key), str) for key in keys) for item in items
    )
