"""What the model gets next, what it no longer gets, and where a fact is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from rich.text import Text

from stores.models.messages import Message
from stores.models.record import Record
from studio_tui.core.context.find import LISTED, FactSearch, Sighting, Where
from studio_tui.core.context.next_history import Context
from studio_tui.core.context.sizes import BYTES_A_TOKEN, ContextSizes, RowSize, Sizes
from studio_tui.core.context.window_use import WindowUse
from studio_tui.core.conversation.exchange import Lookup
from studio_tui.core.views.context import ContextAnswer
from studio_tui.render import parts
from studio_tui.render.lists import user_name
from studio_tui.render.pieces import Drawn, Fold, Line, Paragraph, Piece
from studio_tui.render.progress import gauge
from studio_tui.render.table import Cell, Column, table
from studio_tui.render.text import ACCENT, BAD, GOOD, MUTED, ROLES, WARNING, count, joined, line, number, size
from studio_tui.render.transcript import NO_RESULT, lookup_in, record_pieces, record_text
from studio_tui.render.wrapping import DOTTED, wrap

PLACES: dict[Where, str] = {
    "context": "in the context",
    "left-out": "in messages that the window leaves out",
    "summarised": "in summarised rows",
    "not-sent": "in what is stored but not sent",
    "later": "in that response or after it",
    "invalid-row": "in a row that is not a valid message",
    "left-behind": "in messages that were left behind",
    "failed-run": "in a failed run",
    "sibling": "in a sibling scope",
}


LISTED_TOOLS = 5
_SIZE_COLUMNS = [Column("Role", flexible=True), Column("Size", right=True), Column("Share", right=True)]


def overview(context: Context, sizes: ContextSizes | None) -> list[Text]:
    """A few lines, not yet wrapped. Until a long conversation is measured, only its rows can be counted."""
    rows = count(context.stop - context.start, "row")
    if sizes:
        rows = count(sizes.whole.messages - bool(context.summary), "message")
    gets = "The model gets" if context.at is None else f"For #{context.at}, the model got"
    if context.problem:
        gets = "Runs fail. Without the checkpoint, the model gets"
    lines = [
        joined(
            Text(f"{gets} {f'a summary and {rows}' if context.summary else rows}", "bold"),
            Text(f"{number(context.left_out)} left out by the window", WARNING) if context.left_out else None,
            Text(f"{number(context.summarised)} summarised", WARNING) if context.summarised else None,
            Text(f"{number(context.deleted)} deleted", WARNING) if context.deleted else None,
            f"{count(sizes.not_sent, 'part')} not sent" if sizes and sizes.not_sent else None,
        ),
        _window(context.use),
    ]
    if sizes and sizes.added.messages:
        lines.append(_added(context, sizes.added))
    if context.problem:
        lines.append(line(f"✗ {context.problem} Remove it, and runs get these rows.", BAD))
    return lines


def overview_lines(context: Context, sizes: ContextSizes | None, width: int) -> list[Text]:
    return [part for text in overview(context, sizes) for part in wrap(text, width, units=DOTTED)]


def _added(context: Context, added: Sizes) -> Text:
    """The stored figure is older than these rows. They stand out if they may be what fills the window."""
    largest, use = added.largest[0], context.use
    may_not_fit = use and use.used + added.bytes / BYTES_A_TOKEN >= use.limit
    return joined(
        Text(
            f"Added since: {size(added.bytes)} in {count(added.messages, 'message')}",
            WARNING if may_not_fit else MUTED,
        ),
        f"largest #{largest.position}, {size(largest.bytes)}"
        if added.messages > 1
        else f"#{largest.position}",
        largest.tool,
    )


def room_pieces(sizes: Sizes) -> list[Piece]:
    """What takes the room: each role, the tools with the most, and the largest rows."""
    tools = sizes.by_tool.most_common(LISTED_TOOLS)
    if others := len(sizes.by_tool) - len(tools):
        tools.append((f"{number(others)} more", sizes.by_tool.total() - sum(amount for _, amount in tools)))
    largest = [(_row_name(row), row.bytes) for row in sizes.largest]

    def shares(entries: Sequence[tuple[str, int]]) -> list[list[Cell]]:
        return [[name, size(amount), f"{amount / (sizes.bytes or 1):.0%}"] for name, amount in entries]

    rows = shares(sizes.by_role.most_common())
    for title, entries in (("Tool", tools), ("Largest rows", largest)):
        if entries:
            rows += [["", "", ""], [Text(title, MUTED), "", ""], *shares(entries)]
    return [Drawn(lambda width: list(table(_SIZE_COLUMNS, rows, width)), indent=parts.INDENT)]


def _row_name(row: RowSize) -> str:
    return "summary" if row.position is None else f"#{row.position} · {row.tool or row.role}"


def closing_pieces(context: Context, sizes: ContextSizes | None) -> list[Piece]:
    """What follows the last message in the tab."""
    pieces: list[Piece] = [Line(), *_notes(context)]
    if sizes:
        roles = (f"{role} {size(amount)}" for role, amount in sizes.whole.by_role.most_common())
        preview = Text.assemble(("· ", MUTED), joined(*roles))
        pieces.append(Fold(_room_title(sizes.whole), preview=preview, body=lambda: room_pieces(sizes.whole)))
    return pieces


def _room_title(sizes: Sizes) -> Text:
    return joined(Text("What takes the room", "bold"), size(sizes.bytes))


def _notes(context: Context) -> list[Piece]:
    return [Paragraph(line(note, MUTED)) for note in context.notes]


def _window(use: WindowUse | None) -> Text:
    if use is None:
        return Text("How full the window is was not stored.", MUTED)
    share = use.used / use.limit
    percent = "under 1%" if 0 < share < 0.01 else f"{share:.0%}"
    filled = gauge(share, f"{percent} of the window", WARNING if use.is_nearly_full else ACCENT)
    return joined(filled, f"{number(use.used)} of {count(use.limit, 'token')} at #{use.position}")


def context_pieces(index: int, lookup: Lookup, context: Context, now: datetime | None = None) -> list[Piece]:
    """The record at `index` as the model gets it, or else on one dim line, and any heading by it."""
    record = lookup(index)
    assert record
    if index >= context.start:
        if context.sent(record) is None:
            return [_left_out(record, f"not sent: {record.left_out}" if record.left_out else "not sent")]
        return record_pieces(index, partial(_sent_record, lookup, context), now, NO_RESULT)
    heading = [_rule("Summarised: stored, but not sent")] if index == 0 else []
    closing = (
        [Line(), _rule("Sent next"), *_summary(context, context.summary)]
        if index == context.start - 1
        else []
    )
    return [*heading, _left_out(record), *closing]


def _sent_record(lookup: Lookup, context: Context, index: int) -> Record | None:
    """A result whose call was summarised has to stand alone, as it does for the model."""
    record = lookup(index) if index >= context.start else None
    return record and (context.sent(record) or replace(record, message=Message(record.role, [], None)))


def _left_out(record: Record, why: str | None = None) -> Piece:
    return Fold(
        joined(f"#{record.position}", record.role, why),
        preview=line(f"· {record_text(record.message) if record.message else record.error}", MUTED),
        body=lambda: record_pieces(0, lookup_in([record]))[1:],
    )


def _summary(context: Context, summary: Message | None) -> list[Piece]:
    checkpoint = context.thread.checkpoint
    if not (summary and checkpoint):
        return []
    head = joined(
        Text("summary", ROLES["system"]),
        f"checkpoint {checkpoint.generation}",
        f"in place of #{context.thread.positions[0]} to #{checkpoint.through}",
    )
    return [Line(head), *parts.text_pieces(summary.text, as_markdown=False)]


def _rule(title: str) -> Piece:
    return Drawn(lambda width: [Text(f"── {title} ".ljust(width, "─")[:width], MUTED)])


def verdict(found: FactSearch) -> Text:
    """One or two sentences."""
    fact, nearest = f"“{found.text}”", found.nearest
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


def _find_report(found: FactSearch) -> Iterator[Piece]:
    yield from (Line(), Paragraph(verdict(found)))
    for where, words in PLACES.items():
        if total := found.counts[where]:
            yield from (
                Line(),
                Line(joined(Text(words.capitalize(), "bold"), count(total, "match", "matches"))),
            )
            yield from (_sighting(found, one) for one in found.sightings if one.where == where)
            if total > LISTED:
                yield Line(Text(f"and {number(total - LISTED)} more", MUTED), indent=parts.INDENT)


def _sighting(found: FactSearch, sighting: Sighting) -> Piece:
    snippet = line(sighting.snippet or "")
    for span in found.matcher.spans(snippet.plain):
        snippet.stylize("reverse", *span)
    place = joined(
        sighting.conversation.ref if sighting.where == "sibling" else None,
        None if sighting.position is None else f"#{sighting.position}",
        sighting.role,
    )
    return Paragraph(Text.assemble(place, "  ", snippet), hang=2, indent=parts.INDENT)


def context_report(answer: ContextAnswer) -> Iterator[Piece]:
    context, conversation, records = answer.context, answer.history.conversation, answer.history.records
    yield Paragraph(joined(line(conversation.name, "bold"), user_name(conversation.user_id), "times in UTC"))
    yield from map(Paragraph, overview(context, answer.sizes))
    if answer.fact:
        yield from _find_report(answer.fact)
        return
    yield from _notes(context)
    if answer.summary:
        yield from (Line(), *_summary(context, answer.summary))
    if records:
        yield Line()
    for index in range(len(records)):
        yield from record_pieces(index, lookup_in(records), None, NO_RESULT)
    if answer.sizes.whole.messages:
        yield from (Line(), Line(_room_title(answer.sizes.whole)), *room_pieces(answer.sizes.whole))
