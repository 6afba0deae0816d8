"""What Studio's records share: statuses, stored values, logs and the waterfall."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rich.text import Text

from stores import jsontext
from stores.models.studio import Log, Stored, text_at
from stores.times import parse_time
from studio_tui.core.traces import Span
from studio_tui.render.pieces import Drawn, Fold, Line, Paragraph, Piece, highlight_json, json_value, prose
from studio_tui.render.printing import listing
from studio_tui.render.records import TableRow
from studio_tui.render.table import Column, fit, sides
from studio_tui.render.text import ACCENT, BAD, GOOD, MUTED, WARNING, duration, line, number, safe, size, when

SHORT_TEXT = 300
SHORT_JSON = 60
_STATUSES = {
    "success": ("✓", GOOD),
    "error": ("✗", BAD),
    "running": ("●", ACCENT),
    "suspended": ("‖", WARNING),
    "cancelled": ("⊘", WARNING),
}
_LEVELS = {"debug": MUTED, "warn": WARNING, "error": BAD}
_KINDS = {"generation": "magenta", "tool": "blue", "agent": ACCENT}
LOG_COLUMNS = [
    Column("Time (UTC)", 12),
    Column("Level", 5),
    Column("Event", 22, optional=1),
    Column("Message", 20, flexible=True),
]


def status_mark(status: str) -> Text:
    return Text(*_STATUSES.get(status, ("?", WARNING)))


def status_text(status: str) -> Text:
    mark = status_mark(status)
    return line(f"{mark.plain} {status}", mark.style)


def took(milliseconds: float | None) -> str:
    return "" if milliseconds is None else duration(milliseconds)


def error_text(error: Any) -> str:
    name, message = text_at(error, "name"), text_at(error, "message")
    if message is None:
        return error if isinstance(error, str) else jsontext.dumps(error)
    return message if name in (None, "Error") else f"{name}: {message}"


def error_pieces(row: Stored, indent: int = 0) -> list[Piece]:
    error = row.fields.get("error")
    if error is None:
        return []
    pieces: list[Piece] = [Paragraph(line(f"✗ {error_text(error)}", BAD), hang=2, indent=indent, mark=True)]
    if stack := text_at(error, "stack"):
        body = lambda: prose(stack, MUTED, indent + 4)  # noqa: E731
        pieces.append(Fold(Text("stack", MUTED), body=body, says_all=True, indent=indent + 2))
    return pieces


def invalid_pieces(row: Stored, indent: int = 0) -> list[Piece]:
    """Each bad cell, raw and marked."""
    pieces: list[Piece] = []
    for key, reason in row.invalid.items():
        pieces.append(Paragraph(line(f"! {key}: {reason}", WARNING), hang=2, indent=indent, mark=True))
        pieces += value_pieces("raw", row.fields.get(key), indent)
    return pieces


def value_pieces(title: str, value: Any, indent: int = 0, printed: bool = True) -> list[Piece]:
    """Text or JSON: beside its title when short, else behind a fold, which a command opens if `printed`."""
    if value is None:
        return []
    text = value if isinstance(value, str) else jsontext.dumps(value)
    plain = isinstance(value, str) and bool(value.strip())
    if len(text) <= (SHORT_TEXT if plain else SHORT_JSON) and "\n" not in text:
        shown = safe(text) if plain else highlight_json(safe(jsontext.dumps(value)))
        return [Paragraph(Text.assemble((f"{title} ", MUTED), shown), hang=2, indent=indent + 2)]
    preview = line(text[:300]) if plain else highlight_json(line(text[:300]))

    def body() -> list[Piece]:
        return prose(text, indent=indent + 4) if plain else json_value(value, indent + 4)

    head = Text(f"{title} ({size(len(text))})", MUTED)
    return [Fold(head, preview=preview, body=body, says_all=not printed, indent=indent)]


def log_cells(log: Log) -> list[Text]:
    moment, level = parse_time(log.text("timestamp")), log.text("level")
    style = _LEVELS.get(level, "")
    return [
        Text(f"{moment:%H:%M:%S.%f}"[:-3], MUTED) if moment else when(log.text("timestamp")),
        line(level, style),
        line(log.text("event"), MUTED),
        line(f"{'! ' if log.invalid else ''}{log.text('message')}", "" if level == "debug" else style),
    ]


def log_row(log: Log) -> Piece:
    return TableRow(columns=LOG_COLUMNS, cells=log_cells(log), body=lambda: json_value(log.body(), 4))


def logs_table(logs: Sequence[Log]) -> list[Piece]:
    columns = [*LOG_COLUMNS[:2], Column("Run", optional=2), *LOG_COLUMNS[2:]]
    rows = []
    for log in logs:
        _, level, *rest = log_cells(log)
        rows.append([when(log.text("timestamp")), level, line(log.text("runId")[:8], MUTED), *rest])
    return listing(columns, rows, len(rows), "No logs.")


@dataclass(frozen=True)
class Scale:
    """What the rows of one waterfall agree on."""

    total_ms: float
    name_width: int
    has_tokens: bool

    @classmethod
    def of(cls, spans: Sequence[Span], total_ms: float | None) -> "Scale":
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
    span: Span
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
    spans: Sequence[Span], total_ms: float | None, details: Callable[[Span], list[Piece]], printed: bool
) -> list[list[Piece]]:
    """The axis, and an item for each span. Its error shows at once; its `details`, when it is opened."""
    scale = Scale.of(spans, total_ms)

    def item(span: Span) -> list[Piece]:
        row = SpanRow(span=span, scale=scale, body=lambda: details(span), says_all=not printed)
        error = span.row.fields.get("error")
        indent = 4 + 2 * span.depth
        return [
            row,
            *([] if error is None else [Line(line(error_text(error), BAD), indent=indent, mark=True)]),
        ]

    return [[scale.axis()], *map(item, spans)] if spans else []


def _name(span: Span) -> Text:
    row = span.row
    name = line(row.text("name") or row.text("kind") or "unnamed")
    return Text.assemble("  " * min(span.depth, 12), status_mark(row.status), " ", name)
