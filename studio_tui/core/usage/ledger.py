"""What each assistant response cost. Usage is never estimated."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from stores.models.base import Json, present
from stores.models.generation import COUNTERS, Generation
from stores.models.memory import Record
from stores.models.messages import Media, Message, Reasoning, ToolCall
from stores.models.past import Past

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

    def body(self) -> Json:
        return present(
            position=self.position,
            runId=self.run_id,
            turn=self.turn,
            createdAt=self.created_at,
            preview=self.preview,
            generation=self.generation and self.generation.body(),
        )


@dataclass(slots=True)
class Totals:
    responses: int = 0
    without_usage: int = 0
    counters: dict[str, float] = field(default_factory=lambda: dict.fromkeys(COUNTERS, 0))
    incomplete: bool = False
    """Compaction deleted rows, and their usage with them."""
    left_behind: "Totals | None" = None
    """What was spent besides, where the framework itself counts only the current messages."""

    @property
    def has_usage(self) -> bool:
        return self.responses > self.without_usage

    def add(self, record: Record) -> Generation | None:
        """Count a record of any role, and return its usage."""
        if record.is_response:
            return self.add_response(record.generation)
        self.incomplete |= bool(record.message and record.message.compacted_count)
        return None

    def add_past(self, past: Past | None) -> None:
        for other in past.other_usage if past else ():
            totals = self
            if other.is_left_behind:
                totals = self.left_behind = self.left_behind or Totals()
            totals.add_response(other.generation)

    def add_response(self, generation: Generation | None) -> Generation | None:
        self.responses += 1
        if generation is None or not generation.usage:
            self.without_usage += 1
            return None
        for name, tokens in generation.usage.items():
            self.counters[name] += tokens
        return generation

    def body(self) -> Json:
        counts = {"responses": self.responses, "withoutUsage": self.without_usage}
        besides = present(leftBehind=self.left_behind and self.left_behind.body())
        return {**counts, **self.counters, "incomplete": self.incomplete, **besides}


def response_of(record: Record) -> Response:
    message = record.message
    preview = response_preview(message) if message else f"Invalid message: {record.error}"
    place = record.position, record.run_id, record.turn, record.created_at
    return Response(*place, preview, record.generation)


def other_responses(past: Past | None) -> list[Response]:
    others = past.other_usage if past else ()
    return [Response(None, None, None, one.created_at, f"({one.purpose})", one.generation) for one in others]


def ledger_of(records: Iterable[Record], past: Past | None = None) -> tuple[list[Response], Totals]:
    responses, totals = [], Totals()
    for record in records:
        totals.add(record)
        if record.is_response:
            responses.append(response_of(record))
    totals.add_past(past)
    return responses + other_responses(past), totals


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
