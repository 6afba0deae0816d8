"""Studio's runs, logs, traces and pipeline runs. Each keeps its stored fields, whatever shape they have."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, NamedTuple

from stores.models.base import Json, amount_at, text_at
from stores.times import parse_time

LEVELS = ("debug", "info", "warn", "error")


def elapsed_ms(start: object, end: object) -> float | None:
    first, last = parse_time(start), parse_time(end)
    return (last - first) / timedelta(milliseconds=1) if first and last else None


@dataclass
class StudioRow:
    """A row as Studio's routes give it. A bad cell keeps its text, and `invalid` says what is wrong."""

    fields: Json
    invalid: dict[str, str] = field(default_factory=dict)

    def text(self, *path: str) -> str:
        return text_at(self.fields, *path) or ""

    def items(self, key: str) -> list[Any]:
        found = self.fields.get(key)
        return found if isinstance(found, list) else []

    @property
    def status(self) -> str:
        return self.text("status")

    @property
    def duration_ms(self) -> float | None:
        stored = amount_at(self.fields, "durationMs")
        return elapsed_ms(self.text("startedAt"), self.text("endedAt")) if stored is None else stored

    def body(self, *without: str) -> Json:
        kept = {key: value for key, value in self.fields.items() if key not in without}
        return kept | {"invalid": self.invalid} if self.invalid else kept


class Run(StudioRow):
    @property
    def id(self) -> str:
        return self.text("runId")

    @property
    def entries(self) -> list[Any]:
        return self.items("transcript")

    @property
    def duration_ms(self) -> float | None:
        stored = (amount_at(entry, "durationMs") for entry in reversed(self.entries))
        timed = next((one for one in stored if one is not None), None)
        if timed is not None or self.status == "running":
            return timed
        return elapsed_ms(self.text("createdAt"), self.text("updatedAt")) or None

    @property
    def trace_id(self) -> str | None:
        return next(filter(None, (text_at(entry, "traceId") for entry in self.entries)), None)


class Log(StudioRow):
    def reaches(self, level: str) -> bool:
        """An unknown level is never filtered out."""
        own = self.text("level")
        return own not in LEVELS or LEVELS.index(own) >= LEVELS.index(level)


class Trace(StudioRow):
    """`agentId` and `promptPreview` are ours. In a list, the large fields are left out."""

    @property
    def id(self) -> str:
        return self.text("id")


class PipelineRun(StudioRow):
    @property
    def id(self) -> str:
        return self.text("runId")


@dataclass(frozen=True)
class Pipeline:
    id: str
    run_count: int
    last_run_at: str | None
    last_status: str | None


@dataclass(frozen=True, slots=True)
class TraceFilter:
    """`text` is looked for in the trace's id, name, prompt and output, and in its session's id and title."""

    agent: str | None = None
    status: str | None = None
    session_id: str | None = None
    text: str = ""


class Key(NamedTuple):
    """A row's place in a list that is sorted by time."""

    time: str
    rowid: int


class TraceStamp(NamedTuple):
    id: str
    run_id: str | None
    started_at: str
