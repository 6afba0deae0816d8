"""A short way to write down a conversation: call ids, times and token counts follow from the words."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from sample_data.conversation import Conversation, Row, stable_id
from sample_data.messages import Json, Part, assistant, call, compact, in_dialect_a, parts_of, result, tool

GPT = "openai/gpt-5"
MINI = "openai/gpt-5-mini"
SONNET = "anthropic/claude-sonnet-4-5"
FLASH = "gemini/gemini-2.5-flash"
WINDOWS = {GPT: 400_000, MINI: 400_000, SONNET: 200_000, FLASH: 1_048_576}
PROMPT_TOKENS = 1_150  # instructions and tool definitions, which are sent but never stored
CACHE_BLOCK = 128


def december(day: int, time: str) -> datetime:
    return datetime.fromisoformat(f"2026-12-{day:02}T{time}").replace(tzinfo=UTC)


UPGRADE = december(9, "06:00")  # the shop moved from Anvia 0.x to 1.x, and so from dialect A to B


@dataclass(frozen=True)
class Use:
    """A tool call and what it gave."""

    name: str
    arguments: Json
    output: object = None
    error: bool = False

    @property
    def id(self) -> str:
        return f"call_{stable_id(self.name, self.arguments)[:8]}"

    @property
    def call(self) -> Json:
        return call(self.id, self.name, self.arguments)

    @property
    def result(self) -> Json:
        return result(self.id, self.name, self.output, error=self.error)


def turn(*parts: Part | Use) -> list[Json]:
    """One model call, followed by the results of its tools."""
    results = [part.result for part in parts if isinstance(part, Use)]
    reply = assistant(*(part.call if isinstance(part, Use) else part for part in parts))
    return [reply, tool(*results)] if results else [reply]


def tokens_in(message: Json) -> int:
    return len(compact(message["content"]).encode()) // 4


class Meter:
    """Gives each reply the usage that the history before it would have cost."""

    def __init__(self, model: str, prompt_tokens: int = PROMPT_TOKENS) -> None:
        self._model, self._history, self._cached = model, prompt_tokens, 0

    def __call__(self, message: Json) -> Json:
        before, size = self._history, tokens_in(message)
        self._history += size
        if message["role"] != "assistant":
            return message
        cached, self._cached = self._cached, before // CACHE_BLOCK * CACHE_BLOCK
        tokens, window = (before, size), WINDOWS[self._model]
        return assistant(*message["content"], tokens=tokens, model=self._model, cached=cached, window=window)


Line = Json | list[Json] | datetime | Meter  # a time moves the clock; a meter starts the count afresh


def chat(session_id: str, at: datetime, meter: Meter | None, *lines: Line, **fields: Any) -> Conversation:
    return Conversation(session_id, list(_rows(at, meter, lines)), at=at, **fields)


def _rows(clock: datetime, meter: Meter | None, lines: tuple[Line, ...]) -> Iterator[Row]:
    is_timed = True
    for line in lines:
        if isinstance(line, datetime):
            clock, is_timed = line, True
        elif isinstance(line, Meter):
            meter = line
        else:
            for message in line if isinstance(line, list) else [line]:
                clock, is_timed = clock if is_timed else clock + pause_before(message), False
                stored = meter(message) if meter else message
                yield Row(_before_the_upgrade(stored) if clock < UPGRADE else stored, at=clock)


def _before_the_upgrade(message: Json) -> Json:
    """The shop converted its old calls and results when it upgraded, or 1.x could not load them."""
    uses_tools = any(part["type"].startswith("tool-") for part in parts_of(message["content"]))
    return message if uses_tools else in_dialect_a(message)


def pause_before(message: Json) -> timedelta:
    least, per_token = {"user": (21_000, 730), "assistant": (900, 17)}.get(message["role"], (140, 3))
    return timedelta(milliseconds=least + per_token * tokens_in(message))
