"""Token usage: a row for each group with its bar, and the totals with a sparkline."""

from rich.text import Text

from stores.models.base import Page
from studio_tui.core.usage.ledger import Totals
from studio_tui.core.usage.report import Group, Usage
from studio_tui.core.usage.tally import NO_USAGE
from studio_tui.render.ledger import COUNTER_LABELS, UNAVAILABLE, counter_text
from studio_tui.render.lists import user_name
from studio_tui.render.pieces import Drawn, Line, Piece
from studio_tui.render.printing import listing
from studio_tui.render.table import Column, bar, sparkline
from studio_tui.render.text import ACCENT, MUTED, WARNING, count, joined, line, number
from studio_tui.render.wrapping import wrap

PRINTED_BAR = 12
WIDEST_DAY = 4


def columns(report: Usage, width: int) -> list[Column]:
    """Each as wide as its total needs, so that no figure is ever cut."""
    totals, by = report.totals, report.question.by

    def figure(title: str, most: float, optional: int) -> Column:
        return Column(title, max(len(title), len(number(most))), right=True, optional=optional)

    counters = totals.counters
    return [
        Column(by.title() + " (UTC)" * (by == "day"), 18, flexible=True),
        *([Column("User", 12, optional=3)] if by == "conversation" else []),
        Column("Tokens", max(6, len(_total(totals, marked=True))), right=True),
        Column("", _bar_width(width), optional=1),
        figure("Input", counters["inputTokens"], 5),
        figure("Output", counters["outputTokens"], 5),
        Column("Cached", 6, right=True, optional=2),
        figure("Cache create", counters["cacheCreationInputTokens"], 6),
        figure("Responses", totals.responses, 2),
        figure("No usage", totals.without_usage, 4),
    ]


def cells(report: Usage, group: Group, width: int) -> list[Text]:
    totals, counters, about = group.totals, group.totals.counters, group.conversation

    def counter(name: str) -> Text:
        return Text(number(counters[name]) if totals.has_usage else "")

    return [
        _name(report, group),
        *([line(about.user_id if about else "", MUTED)] if group.source else []),
        _total(totals, totals.incomplete) if totals.has_usage else Text("–", MUTED),
        Text(bar(counters["totalTokens"] / (report.peak or 1), _bar_width(width)), ACCENT),
        counter("inputTokens"),
        counter("outputTokens"),
        Text(cache_share(totals)),
        counter("cacheCreationInputTokens"),
        Text(number(totals.responses)),
        Text(number(totals.without_usage) if totals.without_usage else "", WARNING),
    ]


def cache_share(totals: Totals) -> str:
    """How much of the input came from the provider's cache."""
    read, cached = totals.counters["inputTokens"], totals.counters["cachedInputTokens"]
    return "" if not read else ">100%" if cached > read else f"{cached / read:.0%}"


def summary(report: Usage, width: int) -> list[Text]:
    totals = report.totals
    if not totals.responses:
        return [Text("No responses.", MUTED)]
    share = cache_share(totals)
    counters = [
        counter_text(totals.counters, name, style="")
        for name in COUNTER_LABELS
        if name != "totalTokens" and (totals.counters[name] or name != "cacheCreationInputTokens")
    ]
    headline = joined(
        Text.assemble(_total(totals, totals.incomplete), " tokens") if totals.has_usage else UNAVAILABLE,
        Text(count(totals.responses, "response")),
        Text(f"{number(totals.without_usage)} without usage", WARNING) if totals.without_usage else None,
        share and Text(f"{share} of input cached"),
    )
    texts = [headline, *([joined(*counters)] if totals.has_usage else [])]
    if report.compacted:
        where = count(report.compacted, "conversation")
        texts.append(Text(f"Incomplete (≥): compaction deleted rows, and their usage, in {where}", WARNING))
    return [*(part for text in texts for part in wrap(text, width, 2)), *_daily(report, width)]


def usage_report(report: Usage, page: Page[Group]) -> list[Piece]:
    shown = columns(report, 0)
    rows = [cells(report, group, 0) for group in page.items]
    if report.question.by == "conversation":  # a session id can stand for several
        shown.append(Column("Ref", optional=4))
        rows = [[*row, line(group.key, MUTED)] for row, group in zip(rows, page.items, strict=True)]
    table = listing(shown, rows, page.total, "No responses.")
    return [*table, Line(), Drawn(lambda width: summary(report, width))] if rows else table


def _daily(report: Usage, width: int) -> list[Text]:
    days = report.daily
    if len(days) < 2 or not report.totals.has_usage:
        return []
    first, last = f"{days[0][0]} ", f" {days[-1][0]}"
    peak = f" · peak {number(max(tokens for _, tokens in days))} a day"
    room = max(1, width - len(first) - len(last) - len(peak))
    stretch = max(1, min(WIDEST_DAY, room // len(days)))
    sparks = sparkline([tokens for _, tokens in days for _ in range(stretch)], room)
    return [Text.assemble((first, MUTED), (sparks, ACCENT), (last + peak, MUTED))]


def _name(report: Usage, group: Group) -> Text:
    if group.source:
        return line(group.conversation.name) if group.conversation else line(f"gone: {group.key}", MUTED)
    if report.question.by == "model" and group.key == NO_USAGE and not group.totals.has_usage:
        return Text(UNAVAILABLE, WARNING)
    return user_name(group.key)


def _total(totals: Totals, marked: bool) -> Text:
    return Text.assemble(("≥ " * marked, WARNING), (number(totals.counters["totalTokens"]), "bold"))


def _bar_width(width: int) -> int:
    return max(PRINTED_BAR, (width - 50) // 3)
