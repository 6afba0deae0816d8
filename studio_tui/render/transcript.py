"""A conversation as people read it: each record, with summaries and failed runs in their place."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial

from rich.text import Text

from stores import jsontext
from stores.models import messages
from stores.models.memory import Checkpoint, Failure, History, Stamp
from stores.models.messages import Media, Message, Reasoning, ToolCall, ToolPart, ToolResult
from stores.models.past import Branch
from stores.models.record import Record
from studio_tui.core.conversation.errors import error_message
from studio_tui.core.conversation.exchange import Lookup, exchange_at
from studio_tui.core.conversation.thread import place_failures
from studio_tui.core.usage.ledger import response_preview, shorten
from studio_tui.render import parts
from studio_tui.render.pieces import Fold, Line, Paragraph, Piece, folded_if_long, json_value, prose
from studio_tui.render.previews import markdown_line
from studio_tui.render.text import BAD, MUTED, ROLES, WARNING, count, joined, line, when

WAITING, NO_RESULT = "waiting", "no result"


def record_heading(record: Record, now: datetime | None) -> Text:
    message = record.message
    generation = record.generation
    summarised = message.compacted_count if message else None
    tokens = generation.usage.get("totalTokens") if generation else None
    return joined(
        line("summary" if message and message.is_summary else record.role, ROLES.get(record.role, "bold")),
        f"#{record.position}",
        f"stands for {count(summarised, 'deleted message')}" if summarised else None,
        line(f"not sent: {record.left_out}", WARNING) if record.left_out else None,
        "copied" if record.is_copy else None,
        generation.model if generation else None,
        None if tokens is None else count(tokens, "token"),
        when(record.created_at, now),
    )


def record_pieces(
    index: int, lookup: Lookup, now: datetime | None = None, at_end: str = WAITING
) -> list[Piece]:
    """Empty for a tool message that is shown with its calls. `at_end` marks a last, open call."""
    record = lookup(index)
    assert record
    heading: list[Piece] = [*([Line()] if index else []), Line(record_heading(record, now))]
    if record.message is None:
        return heading + invalid_pieces(record)
    exchange = exchange_at(index, lookup)
    waiting = Text(NO_RESULT, WARNING) if lookup(exchange.stop) else Text(at_end, MUTED)
    body: list[Piece] = []
    for part in record.message.parts:
        match part:
            case messages.Text():
                body += parts.text_pieces(part.text, as_markdown=record.role == "assistant")
            case Reasoning():
                body += parts.reasoning_pieces(part)
            case Media():
                body += parts.media_pieces(part)
            case messages.Unknown():
                body += parts.unknown_pieces(part)
            case ToolCall():
                body += parts.call_pieces(part, exchange.of(part), waiting)
            case ToolPart() if not exchange.holds(part):
                outcome = parts.OUTCOMES[part.outcome] if isinstance(part, ToolResult) else Text()
                name = joined(line(part.name or "tool", "bold blue"), f"call {part.id}")
                body += [Line(name, outcome, indent=parts.INDENT), *parts.response_pieces(part, 4)]
    if not body and record.role == "tool" and record.message.parts:
        return []
    return heading + (body or [Line(Text("(empty)", MUTED), indent=parts.INDENT)])


def invalid_pieces(record: Record) -> list[Piece]:
    raw, indent = record.stored_text or "", parts.INDENT
    problem = Paragraph(line(f"✗ {record.error}", BAD), hang=2, indent=indent)
    return [problem, *(folded_if_long("raw", raw, lambda: prose(raw, indent=indent), indent) if raw else ())]


def failure_pieces(failure: Failure, previous: Record | None, now: datetime | None = None) -> list[Piece]:
    """`previous` is the record that it is shown after."""
    if failure.is_cancelled:
        return [
            Line(),
            Line(joined(Text("⊘ run cancelled", WARNING), when(failure.created_at, now)), mark=True),
        ]
    prompt = next((message for message in failure.messages[:1] if message.role == "user"), None)
    unsaved = prompt if prompt and not (previous and previous.run_id == failure.run_id) else None
    # Before the first row, or right after a summary, the run's rows may have been compacted away.
    certain = previous and not (previous.message and previous.message.is_summary)
    note = (
        Text("input was not saved" if certain else "input is not in the history", WARNING)
        if unsaved
        else None
    )
    head = joined(Text("✗ run failed", f"bold {BAD}"), when(failure.created_at, now), note)
    pieces: list[Piece] = [Line(), Line(head, mark=True)]
    pieces.append(Paragraph(line(error_message(failure), BAD), indent=parts.INDENT))
    if unsaved:
        pieces.append(Paragraph(line(f"input: {record_text(unsaved)}"), hang=2, indent=parts.INDENT))
    details = Text("error and messages of the run", MUTED)
    return [
        *pieces,
        Fold(details, body=lambda: json_value(failure.body(), 4), says_all=True, indent=parts.INDENT),
    ]


def checkpoint_pieces(checkpoint: Checkpoint, has_its_row: bool = True) -> list[Piece]:
    if checkpoint.summary is None:
        problem = line(f"✗ the checkpoint is invalid: {checkpoint.error}", BAD)
        return [Line(), Fold(problem, body=lambda: json_value(checkpoint.stored, parts.INDENT))]
    head = joined(
        Text("summary", ROLES["system"]),
        f"checkpoint {checkpoint.generation}",
        f"stands for #{checkpoint.through} and all before",
        None if has_its_row else Text("that row is missing", BAD),
    )
    return [Line(), Paragraph(head, hang=2), *parts.text_pieces(checkpoint.summary.text, as_markdown=False)]


def removal_notice(positions: Sequence[int]) -> str:
    """What a follower is told when records that were shown are no longer stored as they were."""
    if len(positions) == 1:
        return f"#{positions[0]} has been deleted or replaced."
    return (
        f"{len(positions):,} messages from #{positions[0]} to #{positions[-1]} have been deleted or replaced."
    )


def record_text(message: Message) -> str:
    """A message in one line."""
    if message.role == "assistant":
        return markdown_line(message.text).plain or response_preview(message)
    words = [shorten(message.text)]
    for part in message.parts:
        if isinstance(part, Media):
            words.append(f"[{part.name or part.media_type or part.kind}]")
        elif isinstance(part, ToolResult):
            content = (piece for piece in part.content if not isinstance(piece, Media))
            texts = (
                one.text if isinstance(one, messages.Text) else jsontext.dumps(one.value) for one in content
            )
            words.append(f"{part.name or part.id} → {shorten(next(texts, ''))}")
        elif isinstance(part, messages.Unknown):
            words.append(f"[{part.kind}]")
        elif isinstance(part, messages.Approval):
            words.append(f"{part.name} {'approved' if part.approved else 'rejected'}")
        elif isinstance(part, messages.Answers):
            words.append(f"{part.name} answered")
    return " ".join(filter(None, words))


def entry_pieces(
    index: int,
    lookup: Lookup,
    failures_after: dict[int, list[Failure]],
    checkpoint: Checkpoint | None,
    now: datetime | None = None,
    at_end: str = WAITING,
) -> list[Piece]:
    """The record at `index`, if there is one, with the failed runs and the checkpoint that belong by it."""
    record = lookup(index)
    pieces: list[Piece] = []
    for failure in failures_after.get(-1, ()) if index == 0 else ():
        pieces += failure_pieces(failure, None, now)
    if any(after >= index for after in failures_after):
        at_end = NO_RESULT  # A run has failed since, so nothing is waiting for it.
    if record:
        pieces = [*pieces[1:], *([Line()] if pieces else []), *record_pieces(index, lookup, now, at_end)]
    for failure in failures_after.get(index, ()):
        pieces += failure_pieces(failure, record, now)
    if checkpoint and _ends_summarised_rows(index, lookup, checkpoint):
        pieces += checkpoint_pieces(checkpoint, bool(record and record.position == checkpoint.through))
    return pieces if record else pieces[1:]


def branch_pieces(
    branches: Sequence[Branch], index: int, record: Record | None, now: datetime | None = None
) -> list[Piece]:
    """What was left behind after this record, each behind a fold. The first has what preceded it."""
    pieces: list[Piece] = []
    for branch in branches:
        if (index == 0) if branch.after is None else (record and record.position == branch.after):
            head = joined(
                line(f"↳ {branch.name}", WARNING), f"{count(len(branch.records), 'message')} left behind"
            )
            pieces += [Line(), Fold(head, body=partial(_left_behind, branch.records, now))]
    return pieces


def _left_behind(records: Sequence[Record], now: datetime | None) -> list[Piece]:
    pieces = (
        piece
        for index in range(len(records))
        for piece in record_pieces(index, lookup_in(records), now, NO_RESULT)
    )
    return [_indented(piece) for piece in pieces]


def _indented(piece: Piece) -> Piece:
    piece.indent += 4
    if isinstance(piece, Fold):
        body = piece.body
        piece.body = lambda: [_indented(inner) for inner in body()]
    return piece


def _ends_summarised_rows(index: int, lookup: Lookup, checkpoint: Checkpoint) -> bool:
    record, following = lookup(index), lookup(index + 1)
    if checkpoint.summary is None:
        return following is None
    reached = index == 0 or bool(record and record.position <= checkpoint.through)
    return reached and (following is None or following.position > checkpoint.through)


def lookup_in(records: Sequence[Record]) -> Lookup:
    return lambda index: records[index] if 0 <= index < len(records) else None


def history_pieces(history: History, at_end: str = WAITING) -> Iterator[Piece]:
    records = history.records
    placed = place_failures(
        history.failures, [Stamp(one.position, one.run_id, one.created_at) for one in records]
    )
    for index in range(max(1, len(records))):
        yield from entry_pieces(index, lookup_in(records), placed, history.checkpoint, at_end=at_end)
        yield from branch_pieces(
            history.past.branches if history.past else (), index, lookup_in(records)(index)
        )
