"""Each tool's calls, failures, sizes and durations."""

from collections.abc import Callable

from rich.text import Text

from stores.models.base import Page
from studio_tui.core.usage.tools import Spread, ToolsReport, ToolUse, spread
from studio_tui.render.pieces import Line, Paragraph, Piece
from studio_tui.render.printing import listing
from studio_tui.render.table import Column
from studio_tui.render.text import BAD, MUTED, WARNING, count, duration, joined, line, number, size

NO_CALLS = "No tool calls."
COLUMNS = [
    Column("Tool", 16, flexible=True),
    Column("Calls", 7, right=True),
    Column("Errors", 6, right=True),
    Column("Denied", 6, right=True, optional=1),
    Column("No result", 9, right=True, optional=1),
    Column("Size", 7, right=True, optional=2),
    Column("Largest", 7, right=True, optional=3),
    Column("Time", 7, right=True, optional=2),
    Column("Slowest", 7, right=True, optional=4),
]


def tool_cells(tool: ToolUse) -> list[Text]:
    def faults(amount: int, style: str) -> Text:
        return Text(number(amount) if amount else "", style)

    return [
        line(tool.name, "bold blue"),
        Text(number(tool.calls)),
        faults(tool.errors, BAD),
        faults(tool.denied, WARNING),
        faults(tool.unanswered, WARNING),
        *_spread_cells(spread(tool.sizes), size),
        *_spread_cells(spread(tool.durations), duration),
    ]


def error_pieces(tool: ToolUse) -> list[Piece]:
    errors = [
        Text.assemble((f"{number(times)}× ", BAD), line(example.message or "(no text)"))
        for example, times in tool.top_errors
    ]
    return [Paragraph(error, hang=2, indent=2) for error in errors]


def tools_summary(report: ToolsReport) -> list[Piece]:
    tools = report.by_name.values()
    calls, errors = sum(one.calls for one in tools), sum(one.errors for one in tools)
    if not calls:
        return [Paragraph(Text(NO_CALLS, MUTED))]
    failed = Text(f"{number(errors)} failed ({errors / calls:.1%})", BAD) if errors else Text("none failed")
    headline = joined(Text(f"{count(calls, 'call')} of {count(len(tools), 'tool')}"), failed)
    return [Paragraph(joined(headline, "size and time are medians"), hang=2)]


def tools_report(report: ToolsReport, page: Page[ToolUse]) -> list[Piece]:
    pieces = listing(COLUMNS, [tool_cells(tool) for tool in page.items], page.total, NO_CALLS)
    for tool in (tool for tool in page.items if tool.errors):
        pieces += [Line(), Line(line(tool.name, "bold blue")), *error_pieces(tool)]
    return [*pieces, Line(), *tools_summary(report)] if page.items else pieces


def _spread_cells(found: Spread | None, word: Callable[[float], str]) -> list[Text]:
    return [Text(word(found.median)), Text(word(found.max), MUTED)] if found else [Text(), Text()]
