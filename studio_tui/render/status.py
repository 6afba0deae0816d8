"""The status of a project."""

from itertools import chain

from rich.text import Text

from studio_tui.core.views.status import NOTE, RUNNER, SourceStatus, Status
from studio_tui.render.pieces import Fold, Line, Paragraph, Piece, facts, json_value, section
from studio_tui.render.text import BAD, GOOD, MUTED, count, joined, line, number, safe, size, when

INDENT = 2
_COUNTS = {
    "agents": "Agents",
    "sessions": "Sessions",
    "traces": "Traces",
    "pipelines": "Pipelines",
    "pipelineRuns": "Pipeline runs",
}
_STORAGE = {
    "sessions": "Sessions",
    "traces": "Traces",
    "pipelineRuns": "Pipeline runs",
    "pipelineLogs": "Pipeline logs",
}


def status_pieces(status: Status) -> list[Piece]:
    return list(chain.from_iterable(status_items(status)))


def status_items(status: Status) -> list[list[Piece]]:
    taken = Text.assemble(("snapshot of ", MUTED), when(status.generated_at), (" UTC", MUTED))
    return [
        [Paragraph(joined(Text(f"Runner {RUNNER}", "bold"), taken)), Paragraph(Text(NOTE, MUTED))],
        [*section("Counts"), *_counts(status)],
        _storage(status),
        [*section("Capabilities"), *_capabilities(status)],
        section("Sources"),
        *map(_source, status.sources),
        _studios(status),
    ]


def raw_summary(status: Status) -> list[Piece]:
    return [Line(), Fold(Text("Raw summary", "bold"), body=lambda: json_value(status.body(), INDENT))]


def _counts(status: Status) -> list[Piece]:
    sizes = [one.size for one in status.sources if one.size]
    held = {
        "Conversations": sum(one.conversations for one in sizes),
        "Messages": sum(one.messages for one in sizes),
    }
    others = {title: status.counts[name] for name, title in _COUNTS.items() if name in status.counts}
    counts = {title: number(amount) for title, amount in ((held if sizes else {}) | others).items()}
    width = max(map(len, counts.values()))
    pieces = facts(((title, amount.rjust(width)) for title, amount in counts.items()), INDENT)
    if unread := len(status.sources) - len(sizes):
        pieces.append(
            Paragraph(Text(f"✗ {count(unread, 'source')} could not be counted.", BAD), indent=INDENT)
        )
    return pieces


def _storage(status: Status) -> list[Piece]:
    kinds = facts(((title, status.storage.get(name)) for name, title in _STORAGE.items()), INDENT)
    return [*section("Storage"), *kinds] if kinds else []


def _capabilities(status: Status) -> list[Piece]:
    enabled = Text.assemble(("✓ ", GOOD), line(", ".join(status.capabilities)))
    missing = f"Unsupported: {', '.join(status.unsupported)}. No Studio store here has them."
    return [
        Paragraph(enabled, hang=2, indent=INDENT),
        *([Paragraph(Text(missing, MUTED), indent=INDENT)] if status.unsupported else []),
    ]


def _source(found: SourceStatus) -> list[Piece]:
    source, held, indent = found.source, found.size, 2 * INDENT
    mark = Text("✗ ", BAD) if found.error else Text("✓ ", GOOD)
    head = Text.assemble(mark, joined(line(source.label), source.ref, ", ".join(source.agent_ids)))
    if held is None:
        return [Paragraph(head, hang=2, indent=INDENT), Paragraph(safe(found.error, BAD), indent=indent)]
    sizes = count(held.conversations, "conversation"), count(held.messages, "message")
    about = joined(*sizes, None if held.bytes is None else size(held.bytes), style="")
    return [
        Paragraph(head, hang=2, indent=INDENT),
        Paragraph(about, indent=indent),
        Paragraph(joined(source.reader.kind, found.generation, source.target), indent=indent),
    ]


def _studios(status: Status) -> list[Piece]:
    lines = [joined(line(one.target), one.generation, size(one.bytes)) for one in status.studios]
    if status.studio_error and all(one.error is not status.studio_error for one in status.sources):
        lines.append(safe(f"✗ {status.studio_error}", BAD))
    return (
        [*section("Studio stores"), *(Paragraph(one, hang=2, indent=INDENT) for one in lines)]
        if lines
        else []
    )
