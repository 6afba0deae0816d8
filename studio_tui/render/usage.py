"""Token usage: a row for each group with its bar, and the totals with their plots."""

from collections.abc import Callable, Sequence

from rich.text import Text

from stores.models.base import Page
from stores.models.generation import COUNTERS
from studio_tui.core.usage.question import BY_TIME, By
from studio_tui.core.usage.report import Group, UsageReport
from studio_tui.core.usage.tally import NO_USAGE
from studio_tui.core.usage.totals import Totals
from studio_tui.render.csv_text import csv_text
from studio_tui.render.ledger import UNAVAILABLE, cost_text, counters_text
from studio_tui.render.lists import user_name
from studio_tui.render.pieces import Drawn, Line, Piece
from studio_tui.render.printing import listing
from studio_tui.render.table import Column, bar, sparkline
from studio_tui.render.text import ACCENT, MUTED, WARNING, count, joined, line, money, number
from studio_tui.render.wrapping import DOTTED, wrap

PRINTED_BAR = 12
WIDEST_PERIOD = 4
LABEL_WIDTH = 7


def columns(report: UsageReport, width: int) -> list[Column]:
    """Each as wide as its total needs, so that no figure is ever cut."""
    totals, question = report.totals, report.question

    def figure(title: str, most: float, optional: int) -> Column:
        return Column(title, max(len(title), len(number(most))), right=True, optional=optional)

    counters = totals.counters
    return [
        *(
            Column(
                by.title() + f" ({question.tz})" * (by in BY_TIME),
                22 if by in ("hour", "conversation") else 18,
                flexible=True,
            )
            for by in question.by
        ),
        *([Column("User", 12, optional=3)] if question.by == ("conversation",) else []),
        Column("Tokens", max(6, len(_total(totals, marked=True))), right=True),
        Column("Cost", max(9, len(cost_text(totals))), right=True),
        Column("", _bar_width(width), optional=2),
        figure("Input", counters["inputTokens"], 5),
        figure("Output", counters["outputTokens"], 5),
        Column("Cached", 6, right=True, optional=1),
        figure("Cache create", counters["cacheCreationInputTokens"], 6),
        figure("Responses", totals.responses, 2),
        figure("No usage", totals.without_usage, 4),
    ]


def cells(report: UsageReport, group: Group, width: int) -> list[Text]:
    totals, counters, about = group.totals, group.totals.counters, group.conversation

    def counter(name: str) -> Text:
        return Text(number(counters[name]) if totals.has_usage else "")

    return [
        *(_name(by, key, group) for by, key in zip(report.question.by, group.keys, strict=True)),
        *([line(about.user_id if about else "", MUTED)] if report.question.by == ("conversation",) else []),
        _total(totals, totals.incomplete) if totals.has_usage else Text("–", MUTED),
        cost_text(totals),
        Text(bar(counters["totalTokens"] / (report.peak or 1), _bar_width(width)), ACCENT),
        counter("inputTokens"),
        counter("outputTokens"),
        Text(_percent(totals.cached_share)),
        counter("cacheCreationInputTokens"),
        Text(number(totals.responses)),
        Text(number(totals.without_usage) if totals.without_usage else "", WARNING),
    ]


def _nothing_found(report: UsageReport) -> str:
    """Some stores keep no times, and then every period is empty."""
    is_bounded = report.question.since or report.question.until
    return "No responses with a time in that period." if is_bounded else "No responses."


def summary(report: UsageReport, width: int) -> list[Text]:
    totals = report.totals
    if not totals.responses:
        return [Text(_nothing_found(report), MUTED)]
    share = _percent(totals.cached_share)
    counters = counters_text(totals.counters, with_total=False, style="") if totals.has_usage else None
    headline = joined(
        Text.assemble(_total(totals, totals.incomplete), " tokens") if totals.has_usage else UNAVAILABLE,
        None if totals.cost is None else cost_text(totals),
        Text(count(totals.responses, "response")),
        share and Text(f"{share} of input cached"),
    )
    gaps = [
        totals.without_usage and f"{number(totals.without_usage)} without usage",
        totals.unpriced and f"{number(totals.unpriced)} without a price",
        report.compacted and f"compaction deleted rows of {count(report.compacted, 'conversation')} (≥)",
    ]
    texts = [headline, counters, joined(*(Text(gap, WARNING) for gap in gaps if gap))]
    lines = [
        *(part for text in texts if text for part in wrap(text, width, 2, DOTTED)),
        *_plots(report, width),
    ]
    return lines + (
        wrap(Text(f"Cost is at {report.price_label}", MUTED), width, 2) if report.price_label else []
    )


def usage_report(report: UsageReport, page: Page[Group]) -> list[Piece]:
    shown, by = columns(report, 0), report.question.by
    rows = [cells(report, group, 0) for group in page.items]
    if "conversation" in by:  # A session id can stand for several.
        shown.append(Column("Ref", optional=4))
        refs = (group.keys[by.index("conversation")] for group in page.items)
        rows = [[*row, line(ref, MUTED)] for row, ref in zip(rows, refs, strict=True)]
    table = listing(shown, rows, page.total, _nothing_found(report))
    return [*table, Line(), Drawn(lambda width: summary(report, width))] if rows else table


def usage_csv(report: UsageReport, page: Page[Group]) -> str:
    """The columns are the groupings, and then the keys of the JSON. A cost that is unknown is empty."""
    by = report.question.by
    about = ("source", "sessionId", "userId") if "conversation" in by else ()
    names = (*about, "responses", "withoutUsage", *COUNTERS, "cost", "unpriced", "incomplete")
    rows: list[Sequence[object]] = [(*by, *names)]
    for group in page.items:
        body = group.body(report.question) | {"incomplete": str(group.totals.incomplete).lower()}
        rows.append((*group.keys, *map(body.get, names)))
    return csv_text(rows)


def _plots(report: UsageReport, width: int) -> list[Text]:
    """Tokens, cost and the cached share over time, one above the other."""
    periods = report.over_time
    if len(periods) < 2 or not report.totals.has_usage:
        return []
    plots: list[tuple[str, list[float], Callable[[float], str]]] = [
        ("tokens", [totals.counters["totalTokens"] for _, totals in periods], number),
        ("cost", [totals.cost or 0 for _, totals in periods], money),
        ("cached", [totals.cached_share or 0 for _, totals in periods], _percent),
    ]
    peaks = [f" peak {word(max(values))}" for _, values, word in plots]
    room = max(1, width - LABEL_WIDTH - max(map(len, peaks)))
    stretch = max(1, min(WIDEST_PERIOD, room // len(periods)))
    lines = []
    for (label, values, _), peak in zip(plots, peaks, strict=True):
        if any(values):
            sparks = sparkline([value for value in values for _ in range(stretch)], room)
            lines.append(Text.assemble((label.ljust(LABEL_WIDTH), MUTED), (sparks, ACCENT), (peak, MUTED)))
    first, last = periods[0][0], periods[-1][0]
    gap = min(room, stretch * len(periods)) - len(first) - len(last)
    return [*lines, Text(f"{' ' * LABEL_WIDTH}{first}{' ' * gap if gap > 1 else ' to '}{last}", MUTED)]


def _name(by: By, key: str, group: Group) -> Text:
    if by == "conversation":
        return line(group.conversation.name) if group.conversation else line(f"gone: {key}", MUTED)
    if by == "model" and key == NO_USAGE and not group.totals.has_usage:
        return Text(UNAVAILABLE, WARNING)
    return user_name(key)


def _percent(share: float | None) -> str:
    return "" if share is None else ">100%" if share > 1 else f"{share:.0%}"


def _total(totals: Totals, marked: bool) -> Text:
    return Text.assemble(("≥ " * marked, WARNING), (number(totals.counters["totalTokens"]), "bold"))


def _bar_width(width: int) -> int:
    return max(PRINTED_BAR, (width - 62) // 3)
