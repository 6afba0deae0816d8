"""What to search for, and whether one stored item is a hit."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal

from stores import StoreError, jsontext
from stores.models.base import Json, present
from stores.models.generation import Generation
from stores.models.memory import Checkpoint, Failure, Filter
from stores.models.messages import JsonValue, Message, ToolCall, ToolPart, ToolResult
from stores.models.record import Record
from stores.scans import Candidate, SearchHints
from stores.times import is_within, parse_time
from studio_tui.core.search.texts import Matcher, failure_texts, message_texts, part_texts, record_texts

ROLES = ("user", "assistant", "tool", "system")
FILTERS = ("user", "role", "tool", "model", "since", "until")
BEFORE, SNIPPET = 60, 200

Kind = Literal["message", "summary", "failure", "conversation"]


@dataclass(slots=True)
class Hit:
    source: str
    ref: str
    session_id: str
    title: str | None
    user_id: str
    kind: Kind
    position: int | None
    role: str
    """A message's role, or else `error` for a failed run and `session` for a session id."""
    time: str
    """Empty where the stored one is no time."""
    tool: str | None
    run_id: str | None
    snippet: str
    start: int
    end: int

    @property
    def order(self) -> tuple[str, int, str, str, str, str]:
        """Sorts oldest first, and tells hits apart."""
        position = -1 if self.position is None else self.position
        return self.time, position, self.ref, self.kind, self.run_id or "", self.source

    def body(self) -> Json:
        place = {"source": self.source, "ref": self.ref, "sessionId": self.session_id}
        return {**place, "position": self.position, "role": self.role, "snippet": self.snippet} | present(
            kind=self.kind,
            match=[self.start, self.end],
            title=self.title,
            userId=self.user_id,
            runId=self.run_id,
            toolName=self.tool,
            createdAt=self.time or None,
        )


@dataclass(frozen=True)
class Search:
    """Raises StoreError when it cannot be run. `until` itself is left out."""

    text: str
    regex: bool = False
    user: str | None = None
    role: str | None = None
    tool: str | None = None
    model: str | None = None
    since: datetime | None = None
    until: datetime | None = None

    def __post_init__(self) -> None:
        if self.role not in (None, *ROLES):
            raise StoreError(f"role {self.role!r}", "no such role", f"There are: {', '.join(ROLES)}.")
        if not (self.text or self.user or self.since or self.until or self.is_about_messages):
            raise StoreError("search", "there is nothing to look for", "Give a text, or a filter.")
        self.matcher  # noqa: B018 (refuses a bad pattern now)

    @cached_property
    def matcher(self) -> Matcher:
        if not self.regex:
            return Matcher(self.text)
        from studio_tui.core.search.pattern import PatternMatcher

        return PatternMatcher(self.text)

    @property
    def is_about_messages(self) -> bool:
        return bool(self.role or self.tool or self.model)

    def hints(self) -> SearchHints:
        also = tuple(filter(None, (self.tool, self.model)))
        return SearchHints(self.matcher.text, also, Filter(self.user), self.role, self.since, self.until)

    def hit(self, source: str, candidate: Candidate) -> Hit | None:
        owner, item = candidate
        kind: Kind
        texts: Iterable[str]
        message = position = run_id = time = None
        match item:
            case Record() if self._allows(item.role, item.message, item.generation):
                message, position, run_id, time = item.message, item.position, item.run_id, item.created_at
                kind = "summary" if message and message.is_summary else "message"
                role, texts = item.role, record_texts(item)
            case Checkpoint() if item.summary and self._allows("system", item.summary):
                kind, role, position, texts = "summary", "system", item.through, message_texts(item.summary)
            case Failure():
                kind, role, texts = "failure", "error", self._failure_texts(item)
                run_id, time = item.run_id, item.created_at
            case None if self.text and not self.is_about_messages:
                kind, role, texts = "conversation", "session", [owner.session_id]
            case _:
                return None
        text = self.matcher.first(texts) if self.text else next(filter(None, texts), None)
        if text is None:
            return None
        time = time or owner.updated_at
        moment = parse_time(time)
        if not is_within(moment, self.since, self.until):
            return None
        place = source, owner.ref, owner.session_id, owner.title, owner.user_id, kind, position
        start, end = next(self.matcher.spans(text), (0, 0))
        tool = _tool_with(message, text) if message else None
        context = _around(tool, text) if tool else f"run {text}" if text == run_id else text
        shift = context.find(text)
        snippet = _snippet(context, start + shift, end + shift)
        return Hit(*place, role, time if moment else "", tool.name if tool else None, run_id, *snippet)

    def _allows(self, role: str, message: Message | None, generation: Generation | None = None) -> bool:
        if self.role not in (None, role):
            return False
        if self.tool:
            names = (part.name for part in message.parts if isinstance(part, ToolPart)) if message else ()
            if self.tool.casefold() not in (name.casefold() for name in names if name):
                return False
        if self.model:
            return generation is not None and (generation.model or "").casefold() == self.model.casefold()
        return True

    def _failure_texts(self, failure: Failure) -> Iterator[str]:
        if not self.is_about_messages:
            return failure_texts(failure)
        allowed = (
            message for message in failure.messages if self._allows(message.role, message, message.generation)
        )
        return (text for message in allowed for text in message_texts(message))


def _snippet(text: str, start: int, end: int) -> tuple[str, int, int]:
    """A match with what is around it, and where in that it starts and ends."""
    first = max(0, start - BEFORE)
    if first:  # at a word, if there is one
        first = text.find(" ", first, start - BEFORE // 2) + 1 or first
    last = first + SNIPPET
    opening, closing = "…" * (first > 0), "…" * (last < len(text))
    shift = len(opening) - first
    return opening + text[first:last] + closing, start + shift, min(end, last) + shift


def _tool_with(message: Message, text: str) -> ToolPart | None:
    """The call or result that holds the text."""
    return next(
        (part for part in message.parts if isinstance(part, ToolPart) and text in part_texts(part)), None
    )


def _around(part: ToolPart, text: str) -> str:
    """One key or value says little by itself, so show it in its JSON."""
    if len(text) >= SNIPPET:
        return text
    values = [part.input] if isinstance(part, ToolCall) else []
    if isinstance(part, ToolResult):
        values = [piece.value for piece in part.content if isinstance(piece, JsonValue)]
    shown = " ".join(map(jsontext.dumps, values))
    return shown if text in shown else f"{text} {shown}" if shown else text
