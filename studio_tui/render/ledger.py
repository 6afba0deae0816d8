"""The token ledger."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from rich.text import Text

from stores.models.base import Page
from studio_tui.core.usage.ledger import Response
from studio_tui.core.usage.totals import Totals
from studio_tui.render.pieces import Drawn, Line, Paragraph, Piece
from studio_tui.render.previews import markdown_line
from studio_tui.render.printing import listing
from studio_tui.render.records import TableRow
from studio_tui.render.table import Column, fit, sparkline
from studio_tui.render.text import ACCENT, MUTED, WARNING, count, duration, joined, line, money, number, when
from studio_tui.render.wrapping import DOTTED, wrap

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
    Column("Cached", 7, right=True, optional=2),
    Column("Create", 6, right=True, optional=4),
    Column("Cost", 8, right=True),
    Column("Time (UTC)", 15, optional=6),
    Column("Preview", 30, flexible=True, optional=5),
]
WHOLE_MODEL_WIDTH, ONE_LINE_WIDTH = 98, 146


def columns_for(width: int) -> Sequence[Column]:
    """On a screen that is not very wide, the time and the preview get a line of their own."""
    columns = COLUMNS[:] if width >= ONE_LINE_WIDTH else COLUMNS[:-2]
    if width >= WHOLE_MODEL_WIDTH:
        columns[2] = Column("Model", 28)
    return columns


@dataclass
class ResponseRow(TableRow):
    model: str | None = None
    """The model without its provider, for where both do not fit."""

    def draw(self, width: int) -> list[Text]:
        columns, cells = columns_for(width), [*self.cells]
        if self.model and width < WHOLE_MODEL_WIDTH:
            cells[2] = line(self.model)
        first = TableRow(columns=columns, cells=cells, open=self.open).draw(width)
        rest = cells[len(columns) :]
        below = [joined(*rest), *wrap(self.note, max(1, width - 9), 2)]
        return [*first, *(fit(Text.assemble(" " * 9, text), width) for text in below if text)]


def response_cells(response: Response, now: datetime | None = None) -> list[Text]:
    generation = response.generation
    usage = generation.usage if generation else {}
    model = "/".join(filter(None, (generation.provider, generation.model))) if generation else None
    return [
        Text("" if response.position is None else str(response.position), MUTED),
        Text("" if response.turn is None else str(response.turn), MUTED),
        Text(UNAVAILABLE, WARNING) if model is None else line(model),
        *(Text(number(usage[name]) if name in usage else "") for name in COUNTER_LABELS),
        Text("" if response.cost is None else money(response.cost)),
        when(response.created_at, now),
        markdown_line(response.text, MUTED) or line(response.preview, MUTED),
    ]


def cache_drop_text(response: Response) -> Text:
    if (drop := response.cache_drop) is None:
        return Text()
    cause = {
        "model": f"the model was {drop.previous_model} before",
        "compaction": "the history was compacted",
        "pause": f"after a pause of {duration(1000 * (drop.pause_seconds or 0))}",
        "unknown": "nothing stored changed, so the instructions or tools probably did",
    }[drop.cause]
    return line(f"↓ cached fell from {number(drop.cached_before)}: {cause}", WARNING)


def cost_text(totals: Totals) -> Text:
    """It is a lower bound where rows were deleted, or some model has no price."""
    if totals.cost is None:
        return Text("no price" if totals.has_usage else "", MUTED)
    return Text.assemble(
        ("≥ " * bool(totals.incomplete or totals.unpriced), WARNING), (money(totals.cost), "bold")
    )


def counters_text(counters: Mapping[str, float], with_total: bool = True, style: str = "bold") -> Text:
    """Most providers never create a cache, so that counter is named only when it has counted."""
    shown = {"totalTokens": with_total, "cacheCreationInputTokens": counters["cacheCreationInputTokens"]}
    return joined(
        *(
            Text.assemble((number(counters[name]), style), (f" {label}", MUTED))
            for name, label in COUNTER_LABELS.items()
            if shown.get(name, True)
        )
    )


def totals_text(totals: Totals, price_label: str | None) -> Text:
    """Without a label, the prices have not been loaded yet."""
    is_priced = price_label is not None and totals.cost is not None
    besides = None
    if left := totals.left_behind:
        tokens, responses = number(left.counters["totalTokens"]), count(left.responses, "response")
        besides = Text(f"{tokens} more spent on {responses} left behind")
    return joined(
        count(totals.responses, "response"),
        cost_text(totals) if is_priced else None,
        counters_text(totals.counters) if totals.has_usage else None,
        Text(f"{number(totals.without_usage)} without usage", WARNING) if totals.without_usage else None,
        Text("incomplete: compaction deleted rows", WARNING) if totals.incomplete else None,
        Text(f"{number(totals.unpriced)} without a price", WARNING)
        if price_label and totals.unpriced
        else None,
        besides,
        price_label if is_priced else None,
    )


def input_sparkline(inputs: Sequence[float]) -> list[Piece]:
    def draw(width: int) -> list[Text]:
        label, peak = "input tokens ", f" peak {number(max(inputs))}"
        sparks = sparkline(inputs, width - len(label) - len(peak))
        return [Text.assemble((label, MUTED), (sparks, ACCENT), (peak, MUTED))]

    return [Drawn(draw)] if inputs else []


def ledger_table(page: Page[Response], totals: Totals, price_label: str | None) -> list[Piece]:
    responses = page.items
    rows = [response_cells(response) for response in responses]
    inputs = [
        one.generation.usage["inputTokens"]
        for one in responses
        if one.generation and "inputTokens" in one.generation.usage
    ]
    table = listing(COLUMNS, rows, page.total, "No responses.")
    drops = [
        Text.assemble((f"#{one.position} ", MUTED), cache_drop_text(one))
        for one in responses
        if one.cache_drop
    ]
    table += [Line(), *(Paragraph(drop, hang=2) for drop in drops)] if drops else []
    return (
        [*table, Line(), Paragraph(totals_text(totals, price_label), units=DOTTED), *input_sparkline(inputs)]
        if rows
        else table
    )
