"""What the model gets next, what it no longer gets, and where a fact is."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from rich.text import Text

from stores.models.memory import Record
from studio_tui.core.context.find import LISTED, Sighting, Where, Whereabouts
from studio_tui.core.context.next_history import Context
from studio_tui.core.context.window_use import WindowUse
from studio_tui.core.conversation.exchange import Lookup
from studio_tui.render import parts
from studio_tui.render.lists import user_name
from studio_tui.render.pieces import Drawn, Fold, Line, Paragraph, Piece
from studio_tui.render.progress import gauge
from studio_tui.render.text import ACCENT, BAD, GOOD, MUTED, ROLES, WARNING, count, joined, line, number
from studio_tui.render.transcript import lookup_in, record_pieces, record_text
from studio_tui.render.wrapping import wrap

PLACES: dict[Where, str] = {
    "context": "in the context",
    "left-out": "in messages that the window leaves out",
    "summarised": "in summarised rows",
    "invalid-row": "in a row that is not a valid message",
    "failed-run": "in a failed run",
    "sibling": "in a sibling scope",
}


def overview(context: Context) -> list[Text]:
    """A few lines, not yet wrapped."""
    rows = count(len(context.thread) - context.start, "message")
    gets = "Runs fail. Without the checkpoint, the model gets" if context.problem else "The model gets"
    lines = [
        joined(
            Text(f"{gets} {f'a summary and {rows}' if context.summary else rows}", "bold"),
            Text(f"{number(context.left_out)} left out by the window", WARNING) if context.left_out else None,
            Text(f"{number(context.summarised)} summarised", WARNING) if context.summarised else None,
            Text(f"{number(context.deleted)} deleted", WARNING) if context.deleted else None,
        ),
        _window(context.use),
    ]
    if context.problem:
        lines.append(line(f"✗ {context.problem} Remove it, and runs get these rows.", BAD))
    return lines


def overview_lines(context: Context, width: int) -> list[Text]:
    return [part for text in overview(context) for part in wrap(text, width)]


def _window(use: WindowUse | None) -> Text:
    if use is None:
        return Text("No use of the window is stored with the latest response.", MUTED)
    share = use.used / use.limit
    percent = "under 1%" if 0 < share < 0.01 else f"{share:.0%}"
    filled = gauge(share, f"{percent} of the window", WARNING if use.is_nearly_full else ACCENT)
    return joined(filled, f"{number(use.used)} of {count(use.limit, 'token')} at #{use.position}")


def context_pieces(index: int, lookup: Lookup, context: Context, now: datetime | None = None) -> list[Piece]:
    """The record at `index` as the model gets it, or else on one dim line, and any heading by it."""
    record = lookup(index)
    assert record
    if index >= context.start:
        # A result whose call was summarised has to stand alone, as it does for the model.
        return record_pieces(index, lambda at: lookup(at) if at >= context.start else None, now)
    heading = [_rule("Summarised: stored, but not sent")] if index == 0 else []
    closing = [Line(), _rule("Sent next"), *_summary(context)] if index == context.start - 1 else []
    return [*heading, _summarised(record), *closing]


def _summarised(record: Record) -> Piece:
    return Fold(
        joined(f"#{record.position}", record.role),
        preview=line(f"· {record_text(record.message) if record.message else record.error}", MUTED),
        body=lambda: record_pieces(0, lookup_in([record]))[1:],
    )


def _summary(context: Context) -> list[Piece]:
    checkpoint = context.thread.checkpoint
    if not (context.summary and checkpoint):
        return []
    head = joined(
        Text("summary", ROLES["system"]),
        f"checkpoint {checkpoint.generation}",
        f"in place of #{context.thread.positions[0]} to #{checkpoint.through}",
    )
    return [Line(head), *parts.text_pieces(context.summary.text, as_markdown=False)]


def _rule(title: str) -> Piece:
    return Drawn(lambda width: [Text(f"── {title} ".ljust(width, "─")[:width], MUTED)])


def verdict(found: Whereabouts) -> Text:
    """One or two sentences."""
    fact, nearest = f"“{found.matcher.text}”", found.nearest
    if nearest == "context":
        return line(f"{fact} is in the context: the model gets it.", f"bold {GOOD}")
    if nearest is None:
        words = f"{fact} is nowhere in this conversation, its failed runs or its sibling scopes."
    else:
        firsts = {one.where: one for one in reversed(found.sightings)}
        places = [f"{PLACES[where]}{_first_at(firsts[where])}" for where in PLACES if where in firsts]
        words = f"{fact} is only {' and '.join(places)}: the model does not get it."
    if found.deleted and nearest in (None, "sibling", "failed-run"):
        words += f" It may have been in the {count(found.deleted, 'message')} that compaction deleted."
    return line(words, f"bold {WARNING}")


def _first_at(sighting: Sighting) -> str:
    if sighting.where == "sibling":
        return f" ({sighting.conversation.scope_key or sighting.conversation.ref})"
    return "" if sighting.position is None else f" (#{sighting.position})"


def find_report(context: Context, found: Whereabouts) -> Iterator[Piece]:
    yield from (*_heading(context), Line(), Paragraph(verdict(found)))
    for where, words in PLACES.items():
        if total := found.counts[where]:
            yield from (
                Line(),
                Line(joined(Text(words.capitalize(), "bold"), count(total, "match", "matches"))),
            )
            yield from (_sighting(found, one) for one in found.sightings if one.where == where)
            if total > LISTED:
                yield Line(Text(f"and {number(total - LISTED)} more", MUTED), indent=parts.INDENT)


def _sighting(found: Whereabouts, sighting: Sighting) -> Piece:
    snippet = line(sighting.snippet)
    for span in found.matcher.spans(snippet.plain):
        snippet.stylize("reverse", *span)
    place = joined(
        sighting.conversation.ref if sighting.where == "sibling" else None,
        None if sighting.position is None else f"#{sighting.position}",
        sighting.role,
    )
    return Paragraph(Text.assemble(place, "  ", snippet), hang=2, indent=parts.INDENT)


def _heading(context: Context) -> list[Piece]:
    conversation = context.thread.conversation
    title = joined(line(conversation.name, "bold"), user_name(conversation.user_id), "times in UTC")
    return [Paragraph(title), *map(Paragraph, overview(context))]


def whole_context(context: Context, records: Sequence[Record]) -> Iterator[Piece]:
    """`records` are the context's."""
    yield from _heading(context)
    if context.summary:
        yield from (Line(), *_summary(context))
    if records:
        yield Line()
    for index in range(len(records)):
        yield from record_pieces(index, lookup_in(records))
