"""The log lines of sessions and pipelines."""

from collections.abc import Sequence
from datetime import date

from rich.text import Text

from stores.models.studio import LEVELS, Log
from stores.times import parse_time
from studio_tui.render.pieces import Line, Piece, json_value
from studio_tui.render.printing import listing
from studio_tui.render.records import TableRow
from studio_tui.render.table import Column
from studio_tui.render.text import BAD, MUTED, WARNING, line, when

_LEVELS = {"debug": MUTED, "warn": WARNING, "error": BAD}
LOG_COLUMNS = [
    Column("Time (UTC)", 12),
    Column("Level", 5),
    Column("Event", 22, optional=1),
    Column("Message", 20, flexible=True),
]


def logs_title(level: str) -> str:
    return "Logs" if level == LEVELS[0] else f"Logs ≥ {level}"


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


def log_pieces(logs: Sequence[Log], index: int) -> list[Piece]:
    """A row has room only for the time, so the first of each day comes under its date."""
    day = _day(logs[index])
    is_first = day and (index == 0 or day != _day(logs[index - 1]))
    return [*([Line(Text(str(day), "bold"), indent=2)] if is_first else []), log_row(logs[index])]


def _day(log: Log) -> date | None:
    moment = parse_time(log.text("timestamp"))
    return moment.date() if moment else None


def logs_table(logs: Sequence[Log]) -> list[Piece]:
    columns = [*LOG_COLUMNS[:2], Column("Run", optional=2), *LOG_COLUMNS[2:]]
    rows = []
    for log in logs:
        _, level, *rest = log_cells(log)
        rows.append([when(log.text("timestamp")), level, line(log.text("runId")[:8], MUTED), *rest])
    return listing(columns, rows, len(rows), "No logs.")
