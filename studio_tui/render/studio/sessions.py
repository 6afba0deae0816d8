"""Studio's sessions: the list, the runs, and their stored transcripts in the look of a conversation."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any

from rich.text import Text

from stores import jsontext
from stores.models.base import Json, text_at, value_at
from stores.models.memory import Conversation
from stores.models.messages import Media, Reasoning, ToolCall
from stores.models.studio import Run
from studio_tui.core.studio.sessions import Session, agent_of
from studio_tui.core.studio.transcript import ToolStep, arguments_of, pair_calls
from studio_tui.render import parts
from studio_tui.render.lists import second_line, user_name
from studio_tui.render.pieces import Drawn, Fold, Line, Paragraph, Piece, facts
from studio_tui.render.printing import listing
from studio_tui.render.records import TableRow
from studio_tui.render.studio.values import (
    error_pieces,
    error_text,
    invalid_pieces,
    status_text,
    took,
    value_pieces,
)
from studio_tui.render.table import Column, fit, sides
from studio_tui.render.text import BAD, GOOD, MUTED, ROLES, WARNING, age, count, joined, line, number, when

RUN_COLUMNS = [
    Column("#", 3, right=True),
    Column("Status", 11),
    Column("Took", 8, right=True),
    Column("Started (UTC)", 15, optional=1),
    Column("Error or prompt", 16, flexible=True),
]
_VERDICTS = {
    "approved": Text("✓ approved", GOOD),
    "answered": Text("✓ answered", GOOD),
    "rejected": Text("✗ rejected", WARNING),
    "timed_out": Text("✗ timed out", WARNING),
    "cancelled": Text("⊘ cancelled", WARNING),
    "pending": Text("‖ waiting for a person", WARNING),
}


def sessions_table(heads: Sequence[Conversation], total: int) -> list[Piece]:
    columns = [
        Column("Id"),
        Column("Agent"),
        Column("User", optional=1),
        Column("Messages", right=True, optional=2),
        Column("Updated (UTC)", optional=3),
        Column("Title", flexible=True),
    ]
    rows = [
        [
            line(head.ref, MUTED),
            line(agent_of(head)),
            user_name(head.user_id),
            line(number(head.message_count)),
            when(head.updated_at),
            joined(line(head.title or head.preview or ""), head.error and f"! {head.error}", style=WARNING),
        ]
        for head in heads
    ]
    return listing(columns, rows, total, "No sessions.")


def session_rows(head: Conversation, now: datetime, width: int) -> list[Text]:
    figures = Text(f"{number(head.message_count)} {age(head.updated_at, now):>4}", MUTED)
    whose = joined(agent_of(head), None if head.anonymous else head.user_id)
    return [
        sides(line(session_name(head)), figures, width),
        second_line(whose, width, Text("!" if head.error else "", WARNING)),
    ]


def session_name(head: Conversation) -> str:
    return head.title or head.preview or head.ref


def session_facts(session: Session, store: str) -> list[Piece]:
    head = session.head
    pairs = [
        ("Id", head.ref),
        ("Title", head.title),
        ("Agent", agent_of(head)),
        ("User", None if head.anonymous else head.user_id),
        ("Created", when(head.created_at, style="")),
        ("Updated", when(head.updated_at, style="")),
        ("Messages", number(head.message_count)),
        ("Runs", number(len(session.runs))),
        ("Store", store),
        ("Invalid", head.error and line(f"! {head.error}", WARNING)),
    ]
    return [*facts(pairs), Line(), *value_pieces("metadata", head.raw_metadata or head.metadata)]


def run_row(run: Run, ordinal: int, now: datetime) -> Piece:
    error = run.fields.get("error")
    prompt = text_at(run.entries[0], "text") if run.entries else None
    cells = [
        Text(str(ordinal), MUTED),
        status_text(run.status) if run.id else Text("earlier", MUTED),
        Text(took(run.duration_ms)),
        when(run.text("createdAt") or None, now),
        line(prompt or run.text("title")) if error is None else line(error_text(error), BAD),
    ]

    def body() -> list[Piece]:
        pairs = [
            ("Run", run.id or None),
            ("Trace", run.trace_id),
            ("Started", when(run.text("createdAt") or None, style="") or None),
            ("Updated", when(run.text("updatedAt") or None, style="") or None),
        ]
        return [*facts(pairs, 4), *error_pieces(run, 4), *invalid_pieces(run, 4)]

    return TableRow(columns=RUN_COLUMNS, cells=cells, body=body, mark=error is not None)


def whole_session(session: Session) -> Iterator[Piece]:
    head = session.head
    title = line(session_name(head), "bold")
    yield Paragraph(joined(title, agent_of(head), count(len(session.runs), "run"), "times in UTC"))
    if head.error:
        yield Paragraph(line(f"! {head.error}", WARNING))
    yield Line()
    for index in range(len(session.runs)):
        yield from run_pieces(session, index)
    if not session.runs:
        yield Line(Text("No runs are stored. `messages` shows this session's messages.", MUTED))


def run_pieces(session: Session, index: int, now: datetime | None = None) -> list[Piece]:
    run = session.runs[index]
    pieces: list[Piece] = [*([Line()] if index else []), _run_heading(session, index, now)]
    unanswered = {"running": Text("waiting", MUTED), "suspended": Text("paused", MUTED)}
    waiting = unanswered.get(run.status, Text("no result", WARNING))
    for position, (role, steps) in enumerate(groupby(session.interactions.steps(run), _role)):
        if body := [piece for step in steps for piece in _step_pieces(step, run, waiting)]:
            pieces += [*([Line()] if position else []), Line(Text(role, ROLES[role])), *body]
    if run.status == "cancelled":
        pieces.append(Line(Text("⊘ cancelled before it finished", WARNING), indent=parts.INDENT, mark=True))
    return [*pieces, *error_pieces(run, parts.INDENT), *invalid_pieces(run, parts.INDENT)]


def _run_heading(session: Session, index: int, now: datetime | None) -> Piece:
    run = session.runs[index]
    before = session.interactions.resumed_by(run)
    title = joined(
        Text(f"run {index + 1}" if run.id else "before runs were recorded", "bold"),
        status_text(run.status) if run.id else None,
        took(run.duration_ms),
        f"resumes run {session.numbers[before.id]}" if before else None,
        when(run.text("createdAt") or None, now),
    )

    def draw(width: int) -> list[Text]:
        return [fit(Text.assemble(title, (f" {'─' * (width - title.cell_len - 1)}".rstrip(), MUTED)), width)]

    return Drawn(draw)


def _role(step: Any) -> str:
    return "user" if text_at(step, "role") == "user" else "assistant"


def _step_pieces(step: Any, run: Run, waiting: Text, indent: int = parts.INDENT) -> list[Piece]:
    if isinstance(step, ToolStep):
        return _call_pieces(step, run, waiting, indent)
    kind, text = text_at(step, "kind"), text_at(step, "text")
    if text is None or kind not in ("message", "reasoning"):
        problem = Line(Text("! an entry of unknown shape", WARNING), indent=indent, mark=True)
        return [problem, *value_pieces("raw", step, indent + 2)]
    if kind == "reasoning":
        return parts.reasoning_pieces(Reasoning(text, None, []), indent)
    if step.get("tone") == "error":  # the run's own error says the same
        problem_text = line(f"✗ {error_text(jsontext.loads_or_text(text))}", BAD)
        return [] if "error" in run.fields else [Paragraph(problem_text, hang=2, indent=indent, mark=True)]
    media = (
        piece for one in _objects(step, "attachments") for piece in parts.media_pieces(_media(one), indent)
    )
    return [*parts.text_pieces(text, _role(step) != "user", indent), *media]


def _call_pieces(call: ToolStep, run: Run, waiting: Text, indent: int) -> list[Piece]:
    entry, outcome = call.entry, call.outcome
    stored = ToolCall(text_at(entry, "callId") or "", None, text_at(entry, "toolName") or "tool", None, None)
    stored.input = arguments_of(entry)
    pieces = parts.call_pieces(stored, (), parts.OUTCOMES[outcome] if outcome else waiting)
    pieces[0].indent = indent
    if not call.is_resumed:
        pieces += _request_pieces(call.request, indent + 2)
    events = pair_calls(_objects(entry, "childEvents"))
    for agent, steps in groupby(events, _child_agent):
        own = [piece for step in steps for piece in _step_pieces(step, run, waiting, indent + 4)]
        title = joined(line(agent, ROLES["assistant"]), "sub-agent")
        pieces.append(Fold(title, body=own.copy, open=True, indent=indent + 2))
    if "result" in entry:
        result = entry["result"]
        text = result if isinstance(result, str) else jsontext.dumps(result)
        pieces += parts.payload_pieces("result", text, BAD if outcome == "error" else "", indent + 2)
    return pieces


def _request_pieces(request: Json, indent: int) -> list[Piece]:
    if not request:
        return []
    status = text_at(request, "status") or "unknown"
    verdict = _VERDICTS.get(status) or line(status, WARNING)
    questions = _objects(request, "questions")
    if not questions:
        reason = text_at(request, "responseReason") or text_at(request, "reason")
        return [Paragraph(joined(verdict, reason), hang=2, indent=indent)]
    answers = {text_at(one, "questionId"): one for one in _objects(request, "answers")}
    pieces: list[Piece] = []
    for question in questions:
        labels = {str(one.get("value")): str(one.get("label")) for one in _objects(question, "choices")}
        answer = answers.get(text_at(question, "id"))
        given = text_at(answer, "answer") or text_at(answer, "value")
        asked = joined(line(f"? {question.get('question')}"), " / ".join(labels.values()))
        said = joined(verdict, given and line(labels.get(given, given)))
        pieces += [Paragraph(text, hang=2, indent=indent) for text in (asked, said)]
    return pieces


def _child_agent(step: Any) -> str:
    entry = step.entry if isinstance(step, ToolStep) else step
    return text_at(entry, "agentName") or text_at(entry, "agentId") or "agent"


def _media(attachment: Json) -> Media:
    described = (text_at(attachment, key) for key in ("mediaType", "name", "data", "url"))
    media_type, name, data, url = described
    return Media("image" if attachment.get("kind") == "image" else "document", media_type, name, data, url)


def _objects(owner: Any, key: str) -> list[Json]:
    items = value_at(owner, key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
