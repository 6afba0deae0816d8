"""The tokens and the cost of some responses."""

from dataclasses import dataclass, field

from stores.models.base import Json, present
from stores.models.generation import COUNTERS, Generation


@dataclass(slots=True)
class Totals:
    responses: int = 0
    without_usage: int = 0
    counters: dict[str, float] = field(default_factory=lambda: dict.fromkeys(COUNTERS, 0))
    incomplete: bool = False
    """Compaction deleted rows, and their usage with them."""
    unpriced: int = 0
    """Responses that have usage, and whose model has no known price."""
    priced_cost: float = 0
    left_behind: "Totals | None" = None
    """What was spent besides, where the framework itself counts only the current messages."""

    @property
    def has_usage(self) -> bool:
        return self.responses > self.without_usage

    @property
    def cost(self) -> float | None:
        """US dollars. None if no response has a price, since an unknown model is not free."""
        return self.priced_cost if self.responses > self.without_usage + self.unpriced else None

    @property
    def cached_share(self) -> float | None:
        """How much of the input came from the provider's cache."""
        read = self.counters["inputTokens"]
        return self.counters["cachedInputTokens"] / read if read else None

    def add(self, generation: Generation | None, cost: float | None) -> None:
        self.responses += 1
        if generation is None or not generation.usage:
            self.without_usage += 1
            return
        for name, tokens in generation.usage.items():
            self.counters[name] += tokens
        self.unpriced += cost is None
        self.priced_cost += cost or 0

    def body(self) -> Json:
        counts = {"responses": self.responses, "withoutUsage": self.without_usage}
        money = present(cost=rounded(self.cost), unpriced=self.unpriced)
        besides = present(leftBehind=self.left_behind and self.left_behind.body())
        return {**counts, **self.counters, **money, "incomplete": self.incomplete, **besides}


def rounded(dollars: float | None) -> float | None:
    """Without the noise that adding up floats leaves."""
    return None if dollars is None else float(f"{dollars:.12g}")
