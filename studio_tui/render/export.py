"""The exports that people read: Markdown, and the ledger as CSV. Stored text stays text in both."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from stores import jsontext
from stores.models import messages
from stores.models.generation import COUNTERS
from stores.models.memory import Checkpoint, Conversation, Failure, History
from stores.models.past import Branch
from stores.models.record import Record
from studio_tui.core.export.exporting import ExportCounts, Writer
from studio_tui.core.export.lossless import JsonLinesWriter, JsonWriter
from studio_tui.core.usage.ledger import Response, other_response, response_of
from studio_tui.render.csv_text import csv_text
from studio_tui.render.text import DOT, count, one_line, size, visible

_BACKTICKS = re.compile(r"`+")
_ROLES = ("system", "user", "assistant", "tool")


class CsvWriter(Writer):
    """A row for each assistant response. The counters are empty where no usage is stored."""

    def begin(self) -> str:
        about = ("ref", "sessionId", "userId", "position", "runId", "turn", "createdAt", "provider", "model")
        # Without this mark, Excel takes a file for a local code page.
        return "\ufeff" * self.heading.to_file + csv_text([(*about, *COUNTERS, "preview")])

    def records(self, conversation: Conversation, records: Sequence[Record]) -> str:
        return self._rows(conversation, (response_of(record) for record in records if record.is_response))

    def close(self, history: History) -> str:
        others = history.past.other_usage if history.past else ()
        return self._rows(history.conversation, map(other_response, others))

    def _rows(self, conversation: Conversation, responses: Iterable[Response]) -> str:
        whose = conversation.ref, conversation.session_id, conversation.user_id
        rows = []
        for response in responses:
            used = response.generation
            model = (used.provider, used.model) if used else ("", "")
            counters = (used.usage.get(name) if used else None for name in COUNTERS)
            where = response.position, response.run_id, response.turn, response.created_at
            rows.append((*whose, *where, *model, *counters, response.preview))
        return csv_text(rows)


class MarkdownWriter(Writer):
    """Stored text goes into code spans and fences: as Markdown it could hide itself, or load an address."""

    def open(self, history: History) -> str:
        one = history.conversation
        facts = {
            "Ref": one.ref,
            "Session id": one.session_id,
            "Scope key": one.scope_key,
            "User": None if one.anonymous else one.user_id,
            "Agents": ", ".join(one.agent_ids) or None,
            "Created": one.created_at,
            "Updated": one.updated_at,
            "Metadata": one.raw_metadata or (jsontext.dumps(one.metadata) if one.metadata else None),
            "Invalid": one.error,
        }
        lines = [f"- {name}: {_span(value)}" for name, value in facts.items() if value is not None]
        lines += ["- Redacted: secrets, personal data and inline media"] * self.heading.redacted
        return _blocks([f"# {_span(one.name)}", "\n".join(lines)])

    def records(self, conversation: Conversation, records: Sequence[Record]) -> str:
        return _blocks(block for record in records for block in _record(record))

    def close(self, history: History) -> str:
        failures = (block for failure in history.failures for block in _failure(failure))
        branches = (
            block for one in (history.past.branches if history.past else ()) for block in _branch(one)
        )
        return _blocks(
            [*branches, *failures, *(_checkpoint(history.checkpoint) if history.checkpoint else ())]
        )


def _record(record: Record, level: str = "##") -> Iterator[str]:
    message = record.message
    generation = record.generation
    summarised = message.compacted_count if message else None
    tokens = generation.usage.get("totalTokens") if generation else None
    about = (
        "summary"
        if message and message.is_summary
        else record.role
        if record.role in _ROLES
        else _span(record.role),
        f"#{record.position}",
        f"stands for {count(summarised, 'deleted message')}" if summarised else None,
        generation and generation.model and _span(generation.model),
        tokens is not None and count(tokens, "token"),
        record.created_at and _span(record.created_at),
        record.left_out and f"not sent: {_span(record.left_out)}",
    )
    yield f"{level} {DOT.join([one for one in about if type(one) is str and one])}"
    if message is None:
        yield f"**Invalid message** {_span(record.error or '')}"
        yield _fence(record.stored_text or "")
    for part in message.parts if message else ():
        yield from _part(part)


def _part(part: messages.Part | messages.JsonValue) -> Iterator[str]:
    match part:
        case messages.Text():
            yield _fence(part.text)
        case messages.JsonValue():
            yield _json(part.value)
        case messages.Reasoning():
            yield from ("**Reasoning**", _fence(part.readable))
        case messages.Media():
            is_redacted = part.data and part.data.startswith(messages.REDACTED_MEDIA)
            extent = None if part.data is None else "redacted" if is_redacted else size(part.size)
            named = (_span(text) for text in (part.name, part.media_type, part.url) if text)
            yield DOT.join(filter(None, (f"**{part.kind.title()}**", *named, extent)))
            yield from () if part.text is None else (_fence(part.text),)
        case messages.ToolCall():
            yield from (_about_tool("Call", part), _json(part.input))
        case messages.ToolResult():
            yield f"{_about_tool('Result', part)}{DOT}{part.outcome}"
            for piece in part.content:
                yield from _part(piece)
        case messages.Approval():
            yield _about_tool("Approved" if part.approved else "Rejected", part)
            yield from (_fence(part.reason),) if part.reason else ()
        case messages.Unknown():
            yield from (f"**Part** {_span(part.kind)}", _json(part.value))
        case messages.Answers():
            yield from (_about_tool("Answered", part), _json(part.answers))


def _about_tool(title: str, part: messages.ToolPart) -> str:
    return f"**{title}** {DOT.join(_span(text) for text in (part.name, part.id) if text)}".rstrip()


def _branch(branch: Branch) -> Iterator[str]:
    place = "at the start" if branch.after is None else f"after #{branch.after}"
    yield f"## Left behind {place}{DOT}{_span(branch.name)}"
    for record in branch.records:
        yield from _record(record, "###")


def _failure(failure: Failure) -> Iterator[str]:
    yield DOT.join(["## Failed run", *(_span(text) for text in (failure.run_id, failure.created_at) if text)])
    yield _fence(failure.reason)
    for prompt in failure.messages[:1]:
        yield "**Its input**"
        for part in prompt.parts:
            yield from _part(part)


def _checkpoint(checkpoint: Checkpoint) -> list[str]:
    if checkpoint.summary is None:
        return [f"## Invalid checkpoint{DOT}{_span(checkpoint.error or '')}", _json(checkpoint.stored)]
    title = f"## Checkpoint{DOT}the model gets this in place of #{checkpoint.through} and all before"
    return [title, _fence(checkpoint.summary.text)]


def _blocks(blocks: Iterable[str]) -> str:
    return "".join([f"{block}\n\n" for block in blocks])


def _json(value: Any) -> str:
    return _fence(jsontext.pretty(value), "json")


def _fence(text: str, language: str = "text") -> str:
    marks = _marks(text, 3)
    return f"{marks}{language}\n{visible(text)}\n{marks}"


def _span(text: str) -> str:
    shown = one_line(text) or '""'
    if "`" not in text:
        return f"`{shown}`"
    marks = _marks(text, 1)
    return f"{marks} {shown} {marks}"


def _marks(text: str, least: int) -> str:
    """More backticks in a row than the text has, so that it cannot close them."""
    return "`" * (max(least, 1 + max(map(len, _BACKTICKS.findall(text)))) if "`" in text else least)


WRITERS: dict[str, type[Writer]] = {
    "markdown": MarkdownWriter,
    "json": JsonWriter,
    "jsonl": JsonLinesWriter,
    "csv": CsvWriter,
}


def written(counts: ExportCounts, where: str) -> str:
    held = f"{count(counts.conversations, 'conversation')} with {count(counts.messages, 'message')}"
    return f"Exported {held} to {where}."


def left_out(counts: ExportCounts) -> str:
    return f"Over the size limit, and so only a placeholder: {count(counts.oversized, 'message')}."
