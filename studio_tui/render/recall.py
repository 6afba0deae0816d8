"""Chunks, recall results, activity and briefings."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from rich.text import Text

from stores.models.base import Page
from studio_tui.recall.activity import Activity, LoggedQuery
from studio_tui.recall.briefing.model import Briefing, Headline
from studio_tui.recall.index.catalog import Chunk
from studio_tui.recall.passages import NOTHING
from studio_tui.recall.searching.hits import RecallHit
from studio_tui.recall.updating import Report
from studio_tui.render.pieces import Line, Paragraph, Piece, facts, prose, section
from studio_tui.render.previews import markdown_line
from studio_tui.render.printing import listing
from studio_tui.render.table import Cell, Column
from studio_tui.render.text import ACCENT, BAD, MUTED, ROLES, WARNING, count, joined, line, number, safe, when

GONE = "Its text was deleted at the source. Restoring brings back only what other chunks repeat of it."
QUIET = "Conversations go on, but no agent has recalled anything for three days."

QUERY_COLUMNS = [
    Column("Asked (UTC)", 16),
    Column("User", 14, optional=1),
    Column("Results", 7, right=True),
    Column("Query", 20, flexible=True),
]

_SUMMARIES = {"anvia": "stored summary", "extractive": "extractive summary", "summarizer": "by --summarizer"}
_STATES = {"masked": "active, less what it repeats of a forgotten chunk", "erased": "erased for good"}


def no_index(path: Path) -> Text:
    return Text.assemble(
        ("\nThere is no recall index yet.\n\n", "bold"),
        "An agent keeps one history for each conversation. Recall lets an agent find what a user said in"
        " earlier ones, and lets you see and prune what it would find.\n\n",
        ("i", f"bold {ACCENT}"),
        " builds the index. It copies the conversations' text into a private file of its own, and never"
        " changes the agent's database:\n\n",
        safe(path, MUTED),
        "\n\nAgents then recall through `anvia-studio mcp`.",
    )


def report_pieces(report: Report, path: Path) -> list[Piece]:
    return [Paragraph(Text(report_words(report))), Paragraph(safe(path, MUTED))]


def report_words(report: Report) -> str:
    changes = report.changes
    amounts = (report.conversations, "conversation"), (report.files, "file")
    read = " and ".join(count(amount, noun) for amount, noun in amounts if amount)
    moved = [
        f"{count(amount, 'chunk')} {verb}"
        for amount, verb in ((changes.added, "added"), (changes.removed, "removed"))
        if amount
    ]
    words = [f"{read} read" if read else "Nothing new", *moved]
    return f"{', '.join(words)}. {count(report.chunks, 'active chunk')}."


def chunk_columns(*, forgotten: bool = False) -> list[Column]:
    return [
        Column("Created (UTC)", 16, optional=1),
        Column("Session", 18),
        Column("User", 12, optional=2),
        *([Column("Days left", 9, right=True)] if forgotten else []),
        Column("Text", 28, flexible=True),
    ]


def chunk_preview(chunk: Chunk, length: int = 120) -> Text:
    """The start of a chunk, on one line. Replies and knowledge files are Markdown."""
    text = markdown_line(chunk.text) if chunk.role in ("assistant", "knowledge") else line(chunk.text)
    text.truncate(length, overflow="ellipsis")
    return text


def chunk_cells(chunk: Chunk, now: datetime) -> list[Cell]:
    days = chunk.days_left(now)
    return [
        _minute(chunk.created_at),
        chunk.session_id,
        _owner(chunk),
        *([] if days is None else [Text(str(days), WARNING)]),
        Text("deleted at its source", MUTED) if chunk.gone else chunk_preview(chunk),
    ]


def chunks_table(page: Page[Chunk], now: datetime, *, forgotten: bool) -> list[Piece]:
    rows = [[line(chunk.id, MUTED), *chunk_cells(chunk, now)] for chunk in page.items]
    empty = (
        "Nothing is forgotten." if forgotten else "No chunks. `anvia-studio recall index` adds what is new."
    )
    return listing([Column("Id"), *chunk_columns(forgotten=forgotten)], rows, page.total, empty)


def chunk_pieces(chunk: Chunk, now: datetime) -> list[Piece]:
    is_file = chunk.role == "knowledge"
    pairs = [
        ("Id", chunk.id),
        ("State", _state(chunk, now)),
        ("Created", when(chunk.created_at, style="").append(" UTC")),
        ("File", chunk.ref if is_file else None),
        ("Session", None if is_file else chunk.session_id),
        ("Ref", None if is_file else chunk.ref),
        (
            "Message",
            None
            if is_file
            else f"{chunk.role} #{chunk.position}{', since compacted' if chunk.compacted else ''}",
        ),
        ("User", None if is_file else chunk.user or "none, so it is never recalled"),
        ("Tenant", chunk.tenant),
        ("Agent", chunk.agent),
    ]
    text = prose(GONE, MUTED) if chunk.gone else prose(chunk.text)
    return [*text, *([Line()] if chunk.text or chunk.gone else []), *facts(pairs)]


def chunk_heading(chunk: Chunk) -> Text:
    return joined(
        line(chunk.session_id, "bold"), _role(chunk.role), _minute(chunk.created_at), f"id {chunk.id}"
    )


def hit_reasons(hit: RecallHit) -> Text:
    repeats = f"said {count(hit.repeats, 'time')}, last on {hit.chunk.created_at[:10]}"
    return joined(f"score {hit.score:.2f}", repeats if hit.repeats > 1 else None, *hit.why)


def hits_pieces(hits: Sequence[RecallHit]) -> list[Piece]:
    pieces: list[Piece] = []
    for hit in hits:
        pieces += [
            Line(),
            Paragraph(chunk_heading(hit.chunk)),
            *prose(hit.text, indent=2),
            Paragraph(hit_reasons(hit), indent=2),
        ]
    return pieces[1:] or [Line(Text(NOTHING, MUTED))]


def query_cells(query: LoggedQuery) -> list[Cell]:
    return [_minute(query.at), joined(query.user, query.tenant, style=""), number(query.results), query.text]


def activity_pieces(activity: Activity) -> list[Piece]:
    rows = list(map(query_cells, activity.queries))
    times = {"Last recall": activity.last_recall_at, "Last indexed": activity.last_indexed_at}
    return [
        *([Paragraph(Text(f"! {QUIET}", WARNING), hang=2), Line()] if activity.quiet else []),
        *facts(
            (name, when(time, style="").append(" UTC") if time else "never") for name, time in times.items()
        ),
        Line(),
        *listing(QUERY_COLUMNS, rows, activity.total, "No queries in the last 45 days."),
    ]


def briefing_pieces(briefing: Briefing) -> list[Piece]:
    short: list[Piece] = []
    for message in briefing.short_term:
        short += [Line(_role(message.role), indent=2), *prose(message.text, indent=4)]
    long: list[Piece] = []
    for summary in briefing.long_term:
        one = summary.conversation
        heading = joined(line(one.name), _minute(one.updated_at), _SUMMARIES[summary.kind])
        long += [Paragraph(heading, indent=2), *prose(summary.text, indent=4)]
    blocks = {
        "shortTerm": (
            "Short-term memory",
            short,
            "No messages." if briefing.conversation else "It is per conversation, and none was named.",
        ),
        "longTerm": ("Long-term memory", long, "No conversation has outgrown its short-term window."),
    }
    instructions: list[Piece] = [
        Paragraph(safe(f"• {one}"), hang=2, indent=2) for one in briefing.instructions
    ]
    pieces: list[Piece] = []
    for title, body, empty in (
        ("Instructions", instructions, "None. They are set for each agent, in the configuration."),
        *(blocks[name] for name in briefing.order),
        ("Recent", _runs(briefing.recent), "No runs in the last 14 days."),
        ("Team", _runs(briefing.team), "No runs of other agents in the last 14 days."),
    ):
        pieces += [*section(title), *(body or [Paragraph(Text(empty, MUTED), indent=2)])]
    return pieces[1:]


def _runs(runs: Sequence[Headline]) -> list[Piece]:
    pieces: list[Piece] = []
    for run in runs:
        heading = joined(line(run.session_id), _minute(run.created_at), "shared" if run.shared else run.agent)
        said = ("", run.request, ""), ("→ ", run.outcome, MUTED), ("✗ ", run.failure, BAD)
        pieces.append(Paragraph(heading, indent=2))
        pieces += [
            Paragraph(line(sign + text, style), hang=len(sign), indent=4)
            for sign, text, style in said
            if text
        ]
    return pieces


def _state(chunk: Chunk, now: datetime) -> Text:
    if (days := chunk.days_left(now)) is not None:
        return Text(f"forgotten; {count(days, 'day')} left to restore it", WARNING)
    if chunk.state == "masked" and not chunk.text:
        return Text("withheld, since it repeats or sums up a forgotten chunk", WARNING)
    return Text(_STATES.get(chunk.state, chunk.state))


def _owner(chunk: Chunk) -> Text:
    return (
        line(chunk.user) if chunk.user else Text("everyone" if chunk.role == "knowledge" else "nobody", MUTED)
    )


def _role(role: str) -> Text:
    return line(role, ROLES.get(role, ROLES["system"]))


def _minute(time: str) -> Text:
    return when(time)[:16]
