"""What a response cost, at the configuration's prices or else at the list prices that genai-prices ships.

That library takes a fifth of a second to import and 0.1 ms a call. So it is imported on first use, and asked
only for the rate of each kind of token. Its updater is never started.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from stores.models.generation import COUNTERS, Generation

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice


class Rates(NamedTuple):
    """US dollars a token, for a response with more than `above` input tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    request: float = 0
    above: int = -1


Tiers = Sequence[Rates]
"""The highest comes first. The tier that a response reaches applies to all of its tokens."""


@dataclass(frozen=True)
class PriceList:
    now: datetime
    """A response without a time is priced as of now."""
    own: Mapping[str, Rates] = field(default_factory=dict)
    """The configuration's, by `model` or `provider/model` in lower case."""

    def tiers(self, provider: str | None, model: str | None, time: datetime | None) -> Tiers | None:
        """None for a model without a known price."""
        if not model:
            return None
        if self.own and (own := self._own_rates(provider, model)):
            return [own]
        return _listed_tiers(provider, model, time or self.now)

    def _own_rates(self, provider: str | None, model: str) -> Rates | None:
        """A price for `gpt-5` covers what the list prices as that model, such as `gpt-5-2025-08-07`."""

        def named(name: str) -> Rates | None:
            return self.own.get(f"{provider}/{name}".lower()) or self.own.get(name.lower())

        return named(model) or (named(listed.id) if (listed := _listed_model(provider, model)) else None)

    def cost(self, generation: Generation | None, time: datetime | None) -> float | None:
        if not (generation and generation.usage):
            return None
        tiers = self.tiers(generation.provider, generation.model, time)
        return cost_of([[generation.usage.get(name, 0) for name in COUNTERS]], tiers) if tiers else None

    def label(self) -> str:
        """Says where the prices come from, and how new they are."""
        from importlib.metadata import version

        changed = max(day for day in _days_of_price_changes() if day <= self.now.date())
        listed = f"list prices as of {changed} (genai-prices {version('genai-prices')})"
        return f"{listed} and your own" if self.own else listed


def cost_of(responses: Iterable[Sequence[float]], tiers: Tiers) -> float:
    """The dollars for these responses, each given as its COUNTERS."""
    total = 0.0
    for read, written, _, cached, cache_writes in responses:
        if cached + cache_writes > read:  # This writer counts cached tokens apart from the input.
            read += cached + cache_writes
        for input, output, cache_read, cache_write, request, above in tiers:
            if read > above:
                fresh = read - cached - cache_writes
                total += (
                    fresh * input
                    + written * output
                    + cached * cache_read
                    + cache_writes * cache_write
                    + request
                )
                break
    return total


@lru_cache(maxsize=4096)
def _listed_tiers(provider: str | None, model: str, time: datetime) -> Tiers | None:
    listed = _listed_model(provider, model)
    if listed is None:
        return None
    price = listed.get_prices(time)
    # The library keeps every price for good, so its address can stand for it.
    if id(price) not in _TIERS_BY_PRICE:
        _TIERS_BY_PRICE[id(price)] = _tiers_of(price)
    return _TIERS_BY_PRICE[id(price)]


_TIERS_BY_PRICE: dict[int, Tiers] = {}


@lru_cache(maxsize=1024)
def _listed_model(provider: str | None, model: str) -> "ModelInfo | None":
    """A client for one provider often reaches another's models, so the model's own maker is tried second."""
    from genai_prices import Usage, calc_price

    for name, host in ((model, provider), (model, None), (model.rpartition("/")[2], None)):
        try:
            return calc_price(Usage(input_tokens=0, output_tokens=0), name, provider_id=host).model
        except LookupError:
            continue
    return None


def _tiers_of(price: "ModelPrice") -> Tiers:
    """Within a tier a price is linear, so one more token of each kind shows its rate."""
    from genai_prices import Usage
    from genai_prices.types import TieredPrices

    def rates(above: int) -> Rates:
        read = max(above, 0) + 1

        def dollars(read: int, written: int = 0, cached: int = 0, cache_writes: int = 0) -> Decimal:
            tokens = Usage(
                input_tokens=read,
                output_tokens=written,
                cache_read_tokens=cached,
                cache_write_tokens=cache_writes,
            )
            return price.calc_price(tokens)["total_price"]

        request, base = dollars(0), dollars(read)
        input = (base - request) / read
        output = dollars(read, written=1) - base
        cache_read, cache_write = (
            input + dollars(read, cached=1) - base,
            input + dollars(read, cache_writes=1) - base,
        )
        return Rates(
            float(input), float(output), float(cache_read), float(cache_write), float(request), above
        )

    tiered = (one for one in vars(price).values() if isinstance(one, TieredPrices))
    return [
        rates(above)
        for above in sorted({-1, *(tier.start for one in tiered for tier in one.tiers)}, reverse=True)
    ]


@cache
def _days_of_price_changes() -> set[date]:
    """The library states no date of its own, but it has one for each price that has changed."""
    from genai_prices.data_snapshot import get_snapshot
    from genai_prices.types import StartDateConstraint

    models = (model for provider in get_snapshot().providers for model in provider.models)
    constraints = (
        one.constraint for model in models if isinstance(model.prices, list) for one in model.prices
    )
    return {date.min, *(one.start_date for one in constraints if isinstance(one, StartDateConstraint))}
