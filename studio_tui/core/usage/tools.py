"""Which tools are called, how often they fail, and how large and slow their results are."""

import re
from collections import Counter, defaultdict
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from stores import StoreError
from stores.models.base import Json, Page, present
from stores.models.memory import Filter
from stores.models.messages import Media, ToolCall, ToolPart, ToolResult, payload_text
from stores.models.paging import paging_body, part_of
from stores.models.record import Record
from stores.models.studio import elapsed_ms
from stores.reader import LARGEST_BATCH, MemoryReader
from stores.times import is_within, parse_time
from studio_tui.core.context.sizes import text_bytes
from studio_tui.core.conversation.pairing import OpenCalls
from studio_tui.core.running.packed_refs import PackedRefs, pack_refs
from studio_tui.core.running.scans import Scan
from studio_tui.core.running.workers import map_reader
from studio_tui.core.text.clipping import clipped
from studio_tui.core.usage.question import UsageQuestion
from studio_tui.core.workspace import Workspace

TOP_ERRORS = 3
ERROR_CHARS = 160
KINDS_OF_ERROR_KEPT = 200
_VARYING = re.compile(r"\S*\d{4}\S*")
"""Ids and times, which would make every error one of its own. A status such as 503 stays."""


class Spread(NamedTuple):
    median: float
    max: float


class ErrorExample(NamedTuple):
    message: str
    source: str
    ref: str


@dataclass
class ToolUse:
    name: str
    calls: int = 0
    errors: int = 0
    denied: int = 0
    sizes: Counter[int] = field(default_factory=Counter)
    """How many results have each number of bytes."""
    durations: Counter[int] = field(default_factory=Counter)
    """How many calls took each number of milliseconds."""
    error_counts: Counter[str] = field(default_factory=Counter)
    error_examples: dict[str, ErrorExample] = field(default_factory=dict)

    @property
    def unanswered(self) -> int:
        return self.calls - self.sizes.total()

    @property
    def top_errors(self) -> list[tuple[ErrorExample, int]]:
        """An example of each of the commonest kinds, with its count."""
        return [
            (self.error_examples[kind], count) for kind, count in self.error_counts.most_common(TOP_ERRORS)
        ]

    def add_result(self, result: ToolResult, milliseconds: float | None, source: str, ref: str) -> None:
        self.sizes[text_bytes(result, with_images=True)] += 1
        if milliseconds and milliseconds > 0:  # Rows that were saved together share a time.
            self.durations[round(milliseconds)] += 1
        self.denied += result.outcome == "denied"
        if result.outcome == "error":
            self.errors += 1
            said = clipped(
                " ".join(payload_text(one) for one in result.content if not isinstance(one, Media)),
                ERROR_CHARS,
            )
            kind = _VARYING.sub("", said)
            self.error_counts[kind] += 1
            self.error_examples.setdefault(kind, ErrorExample(said, source, ref))

    def merge(self, other: "ToolUse") -> None:
        self.calls += other.calls
        self.errors += other.errors
        self.denied += other.denied
        self.sizes.update(other.sizes)
        self.durations.update(other.durations)
        self.error_counts = Counter(
            dict((self.error_counts + other.error_counts).most_common(KINDS_OF_ERROR_KEPT))
        )
        examples = other.error_examples | self.error_examples
        self.error_examples = {kind: examples[kind] for kind in self.error_counts}

    def body(self) -> Json:
        sizes, durations = spread(self.sizes), spread(self.durations)
        return present(
            name=self.name,
            calls=self.calls,
            errors=self.errors,
            denied=self.denied,
            unanswered=self.unanswered,
            resultBytes=(sizes or Spread(0, 0))._asdict(),
            durationMs=durations and durations._asdict(),
            topErrors=[example._asdict() | {"count": count} for example, count in self.top_errors],
        )


@dataclass
class ToolsReport(Scan):
    by_name: dict[str, ToolUse] = field(default_factory=dict)

    async def tools(self, offset: int = 0, limit: int | None = None) -> Page[ToolUse]:
        """Those that fail most come first, and then those that are called most."""
        ranked = sorted(self.by_name.values(), key=lambda one: (-one.errors, -one.calls, one.name))
        return Page(part_of(ranked, offset, limit), len(ranked))

    def body(self, page: Page[ToolUse], offset: int = 0) -> Json:
        paging = paging_body(offset, len(page.items), page.total)
        return {"tools": [tool.body() for tool in page.items], **paging, "skipped": self.skipped_body()}

    def add(self, tools: Sequence[ToolUse]) -> None:
        for tool in tools:
            self.by_name.setdefault(tool.name, ToolUse(tool.name)).merge(tool)


def spread(counts: Counter[int]) -> Spread | None:
    values, total = sorted(counts), counts.total()
    if not values:
        return None
    ranks = list(zip(accumulate(map(counts.__getitem__, values)), values, strict=True))
    low, high = (
        next(value for rank, value in ranks if rank > middle) for middle in ((total - 1) // 2, total // 2)
    )
    return Spread(low if low == high else (low + high) / 2, values[-1])


async def tools(
    workspace: Workspace, question: UsageQuestion, source_ref: str | None = None
) -> AsyncGenerator[ToolsReport]:
    """The same report, again and again as its progress grows. A source counts whole or not at all."""
    report, sources = ToolsReport(), workspace.covered(source_ref)
    for number, source in enumerate(sources):
        own = ToolsReport()
        try:
            batches = await pack_refs(await source.reader.refs(Filter(question.user)), LARGEST_BATCH)
            async with aclosing(
                map_reader(source, partial(_count_batch, question, source.ref), batches)
            ) as results:
                done = 0
                async for some in results:
                    own.add(some)
                    done += 1
                    report.progress = (number + done / len(batches)) / len(sources)
                    yield report
            for studio in workspace.studios:
                if studio.memory is source.reader and question.model is None:
                    _use_traces(own, await studio.tool_durations(Filter(question.user)), question)
            report.add(list(own.by_name.values()))
        except StoreError as error:
            report.skipped.append((source, error))
    report.progress, report.is_done = 1, True
    yield report


def _use_traces(
    report: ToolsReport, traced: Sequence[tuple[str, str, float]], question: UsageQuestion
) -> None:
    """A trace has a tool's own duration, which beats the time between two rows."""
    durations: dict[str, Counter[int]] = defaultdict(Counter)
    for name, started_at, milliseconds in traced:
        if is_within(parse_time(started_at), question.since, question.until):
            durations[name][round(milliseconds)] += 1
    for name in durations.keys() & report.by_name.keys():
        report.by_name[name].durations = durations[name]


@dataclass(slots=True)
class _CountedCall:
    tool: ToolUse | None
    """None for a call that the filters leave out."""
    called_at: str | None


async def _count_batch(
    question: UsageQuestion, source: str, reader: MemoryReader, batch: PackedRefs
) -> list[ToolUse]:
    found: dict[str, ToolUse] = {}
    conversation, waiting = None, OpenCalls[_CountedCall]()
    async for history in reader.stream(batch.unpack(), media=False):
        if history.conversation is not conversation:
            conversation, waiting = history.conversation, OpenCalls()
        for record in history.records:
            for part in record.message.parts if record.message and record.role != "user" else ():
                if type(part) is ToolCall:
                    tool = None
                    if _counts(record, conversation.updated_at, question):
                        tool = found.get(part.name) or found.setdefault(part.name, ToolUse(part.name))
                        tool.calls += 1
                    waiting.open(part, _CountedCall(tool, record.created_at))
                elif type(part) is ToolResult:
                    if (call := waiting.answer(part)) and call.tool:
                        elapsed = elapsed_ms(call.called_at, record.created_at)
                        call.tool.add_result(part, elapsed, source, conversation.ref)
                elif isinstance(part, ToolPart) and (call := waiting.peek(part)):
                    call.called_at = record.created_at  # The wait for a person is not the tool's.
    return list(found.values())


def _counts(record: Record, updated_at: str, question: UsageQuestion) -> bool:
    if question.model:
        model = record.generation.model if record.generation else None
        if (model or "").casefold() != question.model.casefold():
            return False
    is_bounded = question.since or question.until
    if is_bounded and not is_within(
        parse_time(record.created_at or updated_at), question.since, question.until
    ):
        return False
    return not record.is_copy
