"""Traces: the list, and one trace as a waterfall whose rows unfold."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain

from rich.text import Text

from stores.models.base import amount_at
from stores.models.studio import Trace
from studio_tui.core.studio.traces import OpenTrace, WaterfallRow
from studio_tui.render.ledger import COUNTER_LABELS, UNAVAILABLE, counters_text
from studio_tui.render.pieces import Drawn, Line, Paragraph, Piece, facts, section
from studio_tui.render.printing import listing
from studio_tui.render.studio.values import (
    error_pieces,
    error_text,
    invalid_pieces,
    status_mark,
    status_text,
    took,
    value_pieces,
)
from studio_tui.render.studio.waterfall import waterfall
from studio_tui.render.table import Column, sides, table
from studio_tui.render.text import MUTED, WARNING, age, count, joined, line, number, when


def trace_name(trace: Trace) -> str:
    """A resumed run has no prompt of its own."""
    reply = trace.text("output")[:200]
    return trace.text("promptPreview") or trace.text("name") or (f"(reply) {reply}" if reply else trace.id)


def traces_table(traces: Sequence[Trace], total: int) -> list[Piece]:
    columns = [
        Column("Id"),
        Column("Status"),
        Column("Agent", optional=1),
        Column("Started (UTC)", optional=4),
        Column("Took", right=True, optional=2),
        Column("Tokens", right=True, optional=3),
        Column("Prompt", flexible=True),
    ]
    rows = [
        [
            line(trace.id, MUTED),
            status_text(trace.status),
            line(trace.text("agentId")),
            when(trace.text("startedAt")),
            Text(took(trace.duration_ms)),
            Text(number(tokens) if (tokens := _tokens(trace)) else ""),
            line(f"{'! ' if trace.invalid else ''}{trace_name(trace)[:80]}"),
        ]
        for trace in traces
    ]
    return listing(columns, rows, total, "No traces.")


def trace_rows(trace: Trace, now: datetime, width: int) -> list[Text]:
    tokens = _tokens(trace)
    name = Text.assemble(status_mark(trace.status), " ", line(trace_name(trace)))
    about = joined(trace.text("agentId"), took(trace.duration_ms))
    if tokens and (longer := joined(about, count(tokens, "token"))).cell_len + 2 <= width:
        about = longer
    return [
        sides(name, Text(age(trace.text("startedAt"), now), MUTED), width),
        sides(Text.assemble("  ", about), Text("!" if trace.invalid else "", WARNING), width),
    ]


def whole_trace(opened: OpenTrace, full: bool) -> Iterator[Piece]:
    return chain.from_iterable(trace_items(opened, printed=full))


def trace_items(opened: OpenTrace, now: datetime | None = None, printed: bool = True) -> list[list[Piece]]:
    trace = opened.trace
    agent = trace.text("metadata", "agentName") or trace.text("agentId")
    head = joined(
        status_text(trace.status), agent, took(trace.duration_ms), when(trace.text("startedAt"), now)
    )
    ids = [
        ("Trace", trace.id),
        ("Name", trace.text("name") or None),
        ("Session", trace.text("sessionId")),
        ("Run", trace.text("runId") or None),
    ]
    stored = (
        value_pieces(key, trace.fields.get(key), printed=printed or key == "output")
        for key in ("input", "output", "metadata")
        if key not in trace.invalid
    )
    return [
        [Paragraph(head), *error_pieces(trace), *invalid_pieces(trace), Line()],
        *(
            waterfall(opened.spans, trace.duration_ms, _details, printed)
            or [[Line(Text("No observations.", MUTED))]]
        ),
        [Line(), *_usage_pieces(opened)],
        section("Input and output"),
        *stored,
        [Line(), *facts(ids)],
    ]


def _details(span: WaterfallRow) -> list[Piece]:
    row, indent = span.row, 4
    model = row.text("metadata", "modelId") or row.text("metadata", "model")
    first = amount_at(row.fields, "metadata", "firstDeltaMs")
    is_generation = row.text("kind") == "generation"
    about = joined(
        row.text("kind"),
        row.status,
        "/".join(filter(None, (row.text("metadata", "provider"), model))),
        None if span.start_ms is None else f"starts at {took(max(0, span.start_ms))}",
        None if first is None else f"first token after {took(first)}",
    )
    usage = counters_text(span.usage) if span.usage else Text(UNAVAILABLE, WARNING)
    stored = (value_pieces(key, row.fields.get(key), indent) for key in ("input", "output", "metadata"))
    failure = row.fields.get("error")
    return [
        Paragraph(about, indent=indent),
        *([Paragraph(usage, indent=indent)] if is_generation else []),
        *invalid_pieces(row, indent),
        *chain.from_iterable(stored),
        *(value_pieces("error", failure, indent) if failure != error_text(failure) else ()),
    ]


def _tokens(trace: Trace) -> float | None:
    return amount_at(trace.fields, "usage", "totalTokens")


def _usage_pieces(opened: OpenTrace) -> list[Piece]:
    usages = {"Tokens": opened.usage(sub_agents=False)}
    if any(span.in_sub_agent for span in opened.spans):
        usages = {"This agent": usages["Tokens"], "With sub-agents": opened.usage(sub_agents=True)}
    *_, whole = usages.values()
    if whole.without_usage == whole.generations and not any(whole.counters.values()):
        return [Line(Text(UNAVAILABLE, WARNING))]
    columns = [Column("Usage"), *(Column(title, right=True) for title in usages)]
    rows = [
        [Text(f"  {label}", MUTED), *(Text(number(usage.counters[name])) for usage in usages.values())]
        for name, label in COUNTER_LABELS.items()
    ]

    def draw(width: int) -> list[Text]:
        heading, *lines = table(columns, rows, width)
        heading.stylize("bold not dim", 0, len(columns[0].title))
        return [heading, *lines]

    missing = Text(f"{count(whole.without_usage, 'generation')} without usage", WARNING)
    return [Drawn(draw), *([Line(missing, indent=2)] if whole.without_usage else [])]
