"""Spans against time: the observations of a trace, or the stages of a pipeline run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rich.text import Text

from studio_tui.core.studio.traces import WaterfallRow
from studio_tui.render.pieces import Drawn, Fold, Line, Piece
from studio_tui.render.studio.values import error_text, status_mark, took
from studio_tui.render.table import fit, sides
from studio_tui.render.text import ACCENT, BAD, MUTED, duration, line, number

_KINDS = {"generation": "magenta", "tool": "blue", "agent": ACCENT}


@dataclass(frozen=True)
class Scale:
    """What the rows of one waterfall agree on."""

    total_ms: float
    name_width: int
    has_tokens: bool

    @classmethod
    def of(cls, spans: Sequence[WaterfallRow], total_ms: float | None) -> "Scale":
        ends = (max(0, span.start_ms or 0) + (span.row.duration_ms or 0) for span in spans)
        names = (_name(span).cell_len for span in spans)
        return cls(max([total_ms or 0, *ends]), max(names, default=0), any(span.usage for span in spans))

    def lay_out(self, name: Text, bar: Callable[[int], Text], time: Text, tokens: Text, width: int) -> Text:
        figures = [
            fit(time, 8, right=True),
            *([fit(tokens, 7, right=True)] * (self.has_tokens and width >= 60)),
        ]
        room = width - sum(figure.cell_len + 1 for figure in figures)
        names = min(self.name_width, max(room * 3 // 5, room - 40))
        return Text(" ").join([fit(name, names), fit(bar(room - names - 1), room - names - 1), *figures])

    def axis(self) -> Piece:
        def ends(width: int) -> Text:
            return sides(Text("0", MUTED), Text(duration(self.total_ms), MUTED), width)

        titles = Text("took", MUTED), Text("tokens", MUTED)
        return Drawn(lambda width: [self.lay_out(Text(), ends, *titles, width)], indent=2)


@dataclass(kw_only=True)
class SpanRow(Fold):
    span: WaterfallRow
    scale: Scale

    def draw(self, width: int) -> list[Text]:
        usage = self.span.usage
        figures = (
            Text(took(self.span.row.duration_ms)),
            Text(number(usage["totalTokens"]) if usage else "", MUTED),
        )
        drawn = self.scale.lay_out(_name(self.span), self._bar, *figures, width - 2)
        return [Text.assemble(("▾ " if self.open else "▸ ", MUTED), drawn)]

    @property
    def plain(self) -> str:
        return f"{_name(self.span).plain}  {took(self.span.row.duration_ms)}"

    def _bar(self, width: int) -> Text:
        row, start, total = self.span.row, self.span.start_ms, self.scale.total_ms or 1
        if start is None or width < 1:
            return Text()
        start = max(0, start)
        first = min(width - 1, round(start / total * width))
        end = total if row.duration_ms is None else start + row.duration_ms
        cells = round(end / total * width) - first
        style = BAD if row.status == "error" else _KINDS.get(row.text("kind"), ACCENT)
        stroke = "╍" if row.duration_ms is None else "━"
        return Text.assemble(" " * first, (stroke * cells if cells > 0 else "╸", style))


def waterfall(
    spans: Sequence[WaterfallRow],
    total_ms: float | None,
    details: Callable[[WaterfallRow], list[Piece]],
    printed: bool,
) -> list[list[Piece]]:
    """The axis, and an item for each span. Its error shows at once; its `details`, when it is opened."""
    scale = Scale.of(spans, total_ms)

    def item(span: WaterfallRow) -> list[Piece]:
        row = SpanRow(span=span, scale=scale, body=lambda: details(span), says_all=not printed)
        error = span.row.fields.get("error")
        indent = 4 + 2 * span.depth
        return [
            row,
            *([] if error is None else [Line(line(error_text(error), BAD), indent=indent, mark=True)]),
        ]

    return [[scale.axis()], *map(item, spans)] if spans else []


def _name(span: WaterfallRow) -> Text:
    row = span.row
    name = line(row.text("name") or row.text("kind") or "unnamed")
    return Text.assemble("  " * min(span.depth, 12), status_mark(row.status), " ", name)
