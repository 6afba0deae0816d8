"""Traces: the tree of observations, their timing, and what they cost."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from stores.formats.studio.records import StudioRecords, valid_usage
from stores.models.base import Json, text_at, value_at
from stores.models.generation import COUNTERS
from stores.models.studio import StudioRow, Trace, TraceFilter, elapsed_ms
from studio_tui.core.studio.listing import Listing, Studios, gone, look_up

TraceStatus = Literal["success", "error", "suspended", "running"]
STATUSES: tuple[TraceStatus, ...] = get_args(TraceStatus)
ALL_TRACES = TraceFilter()


@dataclass
class WaterfallRow:
    """An observation of a trace, or a stage of a pipeline run, with its place in the tree and in time."""

    row: StudioRow
    depth: int
    start_ms: float | None
    """When it started, counted from the start of the trace or run."""
    in_sub_agent: bool = False

    @property
    def usage(self) -> Json | None:
        if self.row.text("kind") != "generation":
            return None
        fields = self.row.fields
        return valid_usage(value_at(fields, "metadata", "usage")) or valid_usage(
            value_at(fields, "output", "usage")
        )


@dataclass
class TraceUsage:
    counters: dict[str, float] = field(default_factory=lambda: dict.fromkeys(COUNTERS, 0))
    generations: int = 0
    without_usage: int = 0

    def add(self, usage: Json | None) -> None:
        self.generations += 1
        self.without_usage += usage is None
        for name in COUNTERS if usage else ():
            self.counters[name] += value_at(usage, name)

    def body(self) -> Json:
        return {**self.counters, "generations": self.generations, "withoutUsage": self.without_usage}


@dataclass
class OpenTrace:
    trace: Trace
    spans: list[WaterfallRow]

    def usage(self, sub_agents: bool) -> TraceUsage:
        """The trace's tokens. Studio's own figure, where stored, stands for all but the sub-agents."""
        usage, stored = TraceUsage(), valid_usage(self.trace.fields.get("usage"))
        generations = [span for span in self.spans if span.row.text("kind") == "generation"]
        for span in generations:
            if not span.in_sub_agent:
                usage.add(span.usage)
        if stored:
            usage.counters = {name: stored[name] for name in COUNTERS}
        for span in generations if sub_agents else ():
            if span.in_sub_agent:
                usage.add(span.usage)
        return usage

    def body(self) -> Json:
        return self.trace.body() | {"usageWithSubAgents": self.usage(sub_agents=True).body()}


def trace_listing(studios: Studios, where: TraceFilter = ALL_TRACES, *, full: bool = False) -> Listing[Trace]:
    """The traces that match. Without `full`, only what a row shows is read."""
    return Listing(
        studios,
        lambda studio, limit: studio.trace_keys(where, limit),
        StudioRecords.trace_summaries if full else StudioRecords.trace_heads,
        lambda studio, trace_id: studio.traces.rowids(id=trace_id),
    )


async def find_trace(studios: Studios, name: str) -> tuple[StudioRecords, str]:
    return await look_up(studios, "trace", name, lambda studio: studio.traces.named("id", name))


async def open_trace(studio: StudioRecords, trace_id: str) -> OpenTrace:
    trace = await studio.trace(trace_id)
    if trace is None:
        raise gone("trace", trace_id)
    return OpenTrace(trace, observation_tree(trace.items("observations"), trace.text("startedAt")))


def observation_tree(observations: Sequence[Any], started_at: str) -> list[WaterfallRow]:
    """The observations by start, parents first. One whose parent is missing, or is its child, is a root."""
    rows = _without_duplicates([_observation(one) for one in observations])
    starts = [elapsed_ms(started_at, row.text("startedAt")) for row in rows]
    order = sorted(range(len(rows)), key=lambda index: (starts[index] is None, starts[index] or 0))
    by_id = {row.text("id"): index for index, row in enumerate(rows) if row.text("id")}
    children: dict[int | None, list[int]] = defaultdict(list)
    for index in order:
        children[by_id.get(rows[index].text("parentObservationId"))].append(index)
    spans: dict[int, WaterfallRow] = {}
    for root in (*children[None], *order):
        stack = [(root, 0)]
        while stack:
            index, depth = stack.pop()
            if index not in spans:
                nested = bool(rows[index].text("parentObservationId"))
                spans[index] = WaterfallRow(rows[index], depth, starts[index], nested)
                stack += [(child, depth + 1) for child in reversed(children[index])]
    return list(spans.values())


def _observation(stored: Any) -> StudioRow:
    if isinstance(stored, dict):
        return StudioRow(stored)
    return StudioRow({"name": "invalid observation", "stored": stored}, {"stored": "not an object"})


def _without_duplicates(rows: list[StudioRow]) -> list[StudioRow]:
    """0.x records a tool that threw twice: as an error, and then as a success."""

    def call(row: StudioRow) -> object:
        own_id = text_at(row.fields, "metadata", "internalCallId")
        return row.text("kind"), row.text("name"), own_id or row.text("startedAt")

    failed = {call(row): row for row in rows if row.status == "error" and row.text("kind") == "tool"}
    kept = []
    for row in rows:
        if row.status == "success" and (duplicate := failed.pop(call(row), None)):
            duplicate.fields = row.fields | duplicate.fields
        else:
            kept.append(row)
    return kept
