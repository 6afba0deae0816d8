"""The token ledger."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from rich.text import Text

from stores.models.base import Page
from studio_tui.core.usage.ledger import Response, Totals
from studio_tui.render.pieces import Drawn, Line, Paragraph, Piece
from studio_tui.render.printing import listing
from studio_tui.render.records import TableRow
from studio_tui.render.table import Column, fit, sparkline
from studio_tui.render.text import ACCENT, MUTED, WARNING, count, joined, line, number, when

COUNTER_LABELS = {
    "totalTokens": "total",
    "inputTokens": "input",
    "outputTokens": "output",
    "cachedInputTokens": "cached",
    "cacheCreationInputTokens": "cache create",
}
UNAVAILABLE = "Usage unavailable"
COLUMNS = [
    Column("#", 5, right=True),
    Column("Turn", 4, right=True, optional=3),
    Column("Model", 17, flexible=True),
    Column("Total", 7, right=True),
    Column("Input", 7, right=True, optional=1),
    Column("Output", 6, right=True, optional=2),
    Column("Cached", 7, right=True, optional=4),
    Column("Create", 6, right=True, optional=4),
    Column("Time (UTC)", 15, optional=6),
    Column("Preview", 30, flexible=True, optional=5),
]
WHOLE_MODEL_WIDTH, ONE_LINE_WIDTH = 88, 136


def columns_for(width: int) -> Sequence[Column]:
    """On a screen that is not very wide, the time and the preview get a line of their own."""
    columns = COLUMNS[:] if width >= ONE_LINE_WIDTH else COLUMNS[:-2]
    if width >= WHOLE_MODEL_WIDTH:
        columns[2] = Column("Model", 28)
    return columns


class ResponseRow(TableRow):
    def draw(self, width: int) -> list[Text]:
        self.columns = columns_for(width)
        rest = self.cells[len(self.columns) :]
        return [*super().draw(width), *([fit(Text.assemble(" " * 9, joined(*rest)), width)] if rest else ())]


def response_cells(response: Response, now: datetime | None = None) -> list[Text]:
    generation = response.generation
    usage = generation.usage if generation else {}
    model = "/".join(filter(None, (generation.provider, generation.model))) if generation else None
    return [
        Text("" if response.position is None else str(response.position), MUTED),
        Text("" if response.turn is None else str(response.turn), MUTED),
        Text(UNAVAILABLE, WARNING) if model is None else line(model),
        *(Text(number(usage[name]) if name in usage else "") for name in COUNTER_LABELS),
        when(response.created_at, now),
        line(response.preview, MUTED),
    ]


def counter_text(counters: Mapping[str, float], name: str, style: str = "bold") -> Text:
    """A figure and its label, which no line break parts."""
    label = f" {COUNTER_LABELS[name]}".replace(" ", "\xa0")
    return Text.assemble((number(counters[name]), style), (label, MUTED))


def counters_text(counters: Mapping[str, float]) -> Text:
    return joined(*(counter_text(counters, name) for name in COUNTER_LABELS))


def totals_text(totals: Totals) -> Text:
    besides = None
    if left := totals.left_behind:
        tokens, responses = number(left.counters["totalTokens"]), count(left.responses, "response")
        besides = Text(f"{tokens} more spent on {responses} left behind")
    return joined(
        count(totals.responses, "response"),
        counters_text(totals.counters) if totals.has_usage else None,
        Text(f"{number(totals.without_usage)} without usage", WARNING) if totals.without_usage else None,
        Text("incomplete: compaction deleted rows", WARNING) if totals.incomplete else None,
        besides,
    )


def input_sparkline(inputs: Sequence[float]) -> list[Piece]:
    def draw(width: int) -> list[Text]:
        label, peak = "input tokens ", f" peak {number(max(inputs))}"
        sparks = sparkline(inputs, width - len(label) - len(peak))
        return [Text.assemble((label, MUTED), (sparks, ACCENT), (peak, MUTED))]

    return [Drawn(draw)] if inputs else []


def ledger_table(page: Page[Response], totals: Totals) -> list[Piece]:
    responses = page.items
    rows = [response_cells(response) for response in responses]
    inputs = [
        one.generation.usage["inputTokens"]
        for one in responses
        if one.generation and "inputTokens" in one.generation.usage
    ]
    table = listing(COLUMNS, rows, page.total, "No responses.")
    return [*table, Line(), Paragraph(totals_text(totals)), *input_sparkline(inputs)] if rows else table
