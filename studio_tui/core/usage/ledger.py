"""What each assistant response cost. Usage is never estimated."""

from array import array
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from typing import Self

from stores.models.base import Json, present
from stores.models.generation import Generation
from stores.models.memory import Checkpoint
from stores.models.messages import Media, Message, Reasoning, ToolCall
from stores.models.past import OtherUsage, Past
from stores.models.record import Record
from stores.times import parse_time
from studio_tui.core.project.prices import PriceList
from studio_tui.core.usage.cache_drops import CacheDrop, CacheWatch
from studio_tui.core.usage.totals import Totals, rounded

PREVIEW_UNITS = 220


@dataclass(slots=True)
class Response:
    position: int | None
    """None for a response that is none of the current records."""
    run_id: str | None
    turn: int | None
    created_at: str | None
    preview: str
    generation: Generation | None
    cost: float | None = None
    cache_drop: CacheDrop | None = None
    text: str = ""
    """What it says, if anything. Unlike `preview`, which is Studio's, this keeps its lines."""

    def body(self) -> Json:
        return present(
            position=self.position,
            runId=self.run_id,
            turn=self.turn,
            createdAt=self.created_at,
            preview=self.preview,
            generation=self.generation and self.generation.body(),
            cost=rounded(self.cost),
            cacheDrop=self.cache_drop and self.cache_drop.body(),
        )


class RunningLedger:
    """Give it a conversation's records in order. It keeps the totals, and no responses."""

    def __init__(
        self, prices: PriceList | None, checkpoint: Checkpoint | None = None, past: Past | None = None
    ) -> None:
        """Without `prices`, which take a while to load, no response has a cost."""
        self.prices = prices
        self.totals = Totals()
        self.inputs = array("d")
        """The input tokens of each response that has them."""
        self._cache = CacheWatch(checkpoint)
        self._cache_drops: dict[int, CacheDrop] = {}
        self._past = past or Past()
        for other in self._past.other_usage:
            totals = self.totals
            if other.is_left_behind:
                totals = self.totals.left_behind = self.totals.left_behind or Totals()
            totals.add(other.generation, self._cost(other))

    def add(self, record: Record) -> None:
        record = self._past.charged(record)
        self.totals.incomplete |= bool(record.message and record.message.compacted_count)
        if drop := self._cache.drop_at(record):
            self._cache_drops[record.position] = drop
        if record.is_response:
            self.totals.add(record.generation, self._cost(record))
            if record.generation and "inputTokens" in record.generation.usage:
                self.inputs.append(record.generation.usage["inputTokens"])

    def copy(self) -> Self:
        """A ledger that can be given further records while this one stays as it is."""
        twin = copy(self)
        twin.totals, twin.inputs = deepcopy(self.totals), self.inputs[:]
        twin._cache, twin._cache_drops = copy(self._cache), dict(self._cache_drops)
        return twin

    def response(self, record: Record) -> Response:
        record = self._past.charged(record)
        return replace(
            response_of(record), cost=self._cost(record), cache_drop=self._cache_drops.get(record.position)
        )

    def other_responses(self, past: Past) -> list[Response]:
        return [replace(other_response(one), cost=self._cost(one)) for one in past.other_usage]

    def _cost(self, paid: Record | OtherUsage) -> float | None:
        return self.prices.cost(paid.generation, parse_time(paid.created_at)) if self.prices else None


def response_of(record: Record) -> Response:
    message = record.message
    preview = response_preview(message) if message else f"Invalid message: {record.error}"
    place = record.position, record.run_id, record.turn, record.created_at
    return Response(*place, preview, record.generation, text=message.text if message else "")


def other_response(other: OtherUsage) -> Response:
    return Response(None, None, None, other.created_at, f"({other.purpose})", other.generation)


def response_preview(message: Message) -> str:
    if text := shorten(message.text):
        return text
    if names := [part.name for part in message.parts if isinstance(part, ToolCall)]:
        return f"Tool call{'s' * (len(names) > 1)}: {', '.join(names)}"
    if thought := shorten("\n".join(part.text for part in message.parts if isinstance(part, Reasoning))):
        return thought
    if images := sum(isinstance(part, Media) and part.kind == "image" for part in message.parts):
        return f"{images} generated image{'s' * (images > 1)}"
    return "Assistant response"


def shorten(text: str) -> str:
    """One line, cut where Studio cuts (it counts UTF-16 units), but never through an emoji."""
    line = " ".join(text.split(maxsplit=PREVIEW_UNITS)[:PREVIEW_UNITS])[: PREVIEW_UNITS + 1]
    units = line.encode("utf-16-le", "surrogatepass")
    if len(units) <= 2 * PREVIEW_UNITS:
        return line
    kept = units[: 2 * (PREVIEW_UNITS - 3)].decode("utf-16-le", "surrogatepass")
    return f"{kept if line.startswith(kept) else kept[:-1]}..."
