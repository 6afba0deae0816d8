"""Writes rows as LangGraph's savers do: in Python's msgpack or JS's JSON, for SQLite or Postgres."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from msgspec import msgpack

Json = dict[str, Any]

_KEY = "thread_id TEXT NOT NULL, checkpoint_ns TEXT NOT NULL DEFAULT ''"
_CLASSES = {"human": "HumanMessage", "ai": "AIMessage", "tool": "ToolMessage", "remove": "RemoveMessage"}
_FIRST_DAY = datetime(1582, 10, 15, tzinfo=UTC)


def human(id: str, content: Any, **fields: Any) -> Json:
    return _message("human", id, content) | fields


def ai(id: str, content: Any, calls: Sequence[Json] = (), tokens: tuple[int, int] | None = None) -> Json:
    """A call has `id`, `name` and `args`. `tokens` are the input and the output."""
    fields: Json = _message("ai", id, content) | {"invalid_tool_calls": [], "usage_metadata": None}
    fields["tool_calls"] = [call | {"type": "tool_call"} for call in calls]
    if tokens:
        read, written = tokens
        fields["usage_metadata"] = {
            "input_tokens": read,
            "output_tokens": written,
            "total_tokens": sum(tokens),
        }
        fields["response_metadata"] = {
            "token_usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": sum(tokens)},
            "model_provider": "openai",
            "model_name": "gpt-4.1-mini",
            "finish_reason": "tool_calls" if calls else "stop",
        }
    return fields


def tool(id: str, call: Json, content: Any, status: str = "success") -> Json:
    return _message("tool", id, content) | {
        "name": call["name"],
        "tool_call_id": call["id"],
        "status": status,
    }


def removal(id: str = "__remove_all__") -> Json:
    return _message("remove", id, "")


def summary(id: str, text: str) -> Json:
    content = f"Here is a summary of the conversation to date:\n\n{text}"
    return human(id, content, additional_kwargs={"lc_source": "summarization"})


def _message(kind: str, id: str, content: Any) -> Json:
    return {"content": content, "additional_kwargs": {}, "response_metadata": {}, "type": kind, "id": id}


@dataclass(frozen=True)
class Saver:
    is_js: bool = False
    is_postgres: bool = False
    snapshot_every: int | None = None
    """With this, the messages are a delta channel, which has a value only once in so many steps."""

    @property
    def writes(self) -> str:
        return "checkpoint_writes" if self.is_postgres else "writes"

    def schema(self) -> str:
        document, binary = ("JSONB", "BYTEA") if self.is_postgres else ("BLOB", "BLOB")
        blobs = f"""
            CREATE TABLE checkpoint_blobs (
                {_KEY}, channel TEXT, version TEXT, type TEXT, blob BYTEA,
                PRIMARY KEY (thread_id, checkpoint_ns, channel, version));"""
        return f"""
            CREATE TABLE checkpoints (
                {_KEY}, checkpoint_id TEXT NOT NULL, parent_checkpoint_id TEXT, type TEXT,
                checkpoint {document}, metadata {document},
                PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id));
            CREATE TABLE {self.writes} (
                {_KEY}, checkpoint_id TEXT NOT NULL, task_id TEXT NOT NULL,
                {"" if self.is_js else "task_path TEXT NOT NULL,"} idx INTEGER NOT NULL,
                channel TEXT NOT NULL, type TEXT, {"blob" if self.is_postgres else "value"} {binary},
                PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id, task_id, idx));
            CREATE TABLE store (
                prefix TEXT NOT NULL, key TEXT NOT NULL, value {document},
                created_at TIMESTAMP, updated_at TIMESTAMP, PRIMARY KEY (prefix, key));
            {blobs if self.is_postgres else ""}"""

    def wrapped(self, fields: Json) -> Any:
        """A message, as an object of its class."""
        name = _CLASSES[fields["type"]]
        if self.is_js:
            return {
                "lc": 1,
                "type": "constructor",
                "id": ["langchain_core", "messages", name],
                "kwargs": fields,
            }
        module = f"langchain_core.messages.{fields['type']}"
        return msgpack.Ext(5, msgpack.encode([module, name, fields, "model_validate_json"]))

    def snapshot(self, messages: list[Any]) -> Any:
        if self.is_js:
            return {"lc": 2, "type": "delta_snapshot", "value": messages}
        return msgpack.Ext(7, msgpack.encode(messages))

    def encoded(self, value: Any) -> tuple[str, bytes]:
        if self.is_js:
            return "json", json.dumps(value, ensure_ascii=False).encode()
        return "msgpack", msgpack.encode(value)


class Head(NamedTuple):
    """A checkpoint to go on from."""

    id: str | None
    step: int
    messages: list[Any]


@dataclass
class ThreadWriter:
    """The rows of one thread. Set `now` to let time pass, and `head` to an earlier one to fork."""

    saver: Saver
    id: str
    user: str | None
    now: datetime
    namespace: str = ""
    channel: str = "messages"
    other_values: Json = field(default_factory=dict)
    head: Head = field(default_factory=lambda: Head(None, -2, []))
    rows: list[tuple[str, Sequence[Any]]] = field(default_factory=list)
    _versions: int = 0

    def prompt(self, message: Json) -> None:
        """The start of a run. JS writes a prompt as it was given, and only the state has its id."""
        self.save(self.head.messages, "input")
        given = {"role": "user", "content": message["content"]}
        self.write(
            [given if self.saver.is_js and not self.saver.snapshot_every else self.saver.wrapped(message)]
        )
        self.save([*self.head.messages, self.saver.wrapped(message)])

    def step(self, *written: Json, leaves: Sequence[Json] | None = None) -> None:
        """A node returns these messages. `leaves` is the state after it, unless they are just appended."""
        items = [self.saver.wrapped(message) for message in written]
        self.write(items)
        self.now += timedelta(seconds=1)
        self.save([*self.head.messages, *items] if leaves is None else list(map(self.saver.wrapped, leaves)))

    def write(self, value: Any, channel: str | None = None, index: int = 0) -> None:
        """By itself, this is a step that has not finished."""
        task = [f"{len(self.rows):08}-task", *([] if self.saver.is_js else ["~__pregel_pull, node"])]
        cells = (self.head.id, *task, index, channel or self.channel, *self.saver.encoded(value))
        self.rows.append((self.saver.writes, (self.id, self.namespace, *cells)))

    def save(self, messages: list[Any], source: str = "loop") -> None:
        saver, step = self.saver, self.head.step + 1
        self._versions += 1
        version = self._versions + 0.244416587563808 if saver.is_js else f"{self._versions:032}.0.5"
        values, metadata = dict(self.other_values), {"source": source, "step": step, "parents": {}}
        if self.user and not saver.is_js:
            metadata["user_id"] = self.user
        if saver.snapshot_every is None:
            values |= {self.channel: messages} if step >= 0 else {}
        elif step > 0 and step % saver.snapshot_every == 0:
            values[self.channel] = saver.snapshot(messages)
        else:
            metadata["counters_since_delta_snapshot"] = {self.channel: [1, 1]}
        versions = dict.fromkeys(["__start__", *values, *([self.channel] if step >= 0 else [])], version)
        checkpoint_id = self._next_id(step)
        checkpoint = {"v": 4, "ts": self.now.isoformat(), "id": checkpoint_id, "channel_versions": versions}
        checkpoint["versions_seen"] = {}
        key = self.id, self.namespace
        cells: tuple[Any, ...]
        if saver.is_postgres:
            for name in versions:
                blob = saver.encoded(values[name]) if name in values else ("empty", None)
                self.rows.append(("checkpoint_blobs", (*key, name, str(version), *blob)))
            marks = {self.channel: True} if saver.snapshot_every and self.channel in values else {}
            cells = None, json.dumps(checkpoint | {"channel_values": marks}), json.dumps(metadata)
        else:
            cells = *saver.encoded(checkpoint | {"channel_values": values}), json.dumps(metadata).encode()
        self.rows.append(("checkpoints", (*key, checkpoint_id, self.head.id, *cells)))
        self.head = Head(checkpoint_id, step, messages)

    def remember(self, namespace: str, key: str, value: Json) -> None:
        text, time = json.dumps(value), f"{self.now:%F %T}"
        self.rows.append(
            ("store", (namespace, key, text if self.saver.is_postgres else text.encode(), time, time))
        )

    def _next_id(self, step: int) -> str:
        """A version 6 UUID of the time and the step."""
        ticks = f"{(self.now - _FIRST_DAY) // timedelta(microseconds=1) * 10 + self._versions:015x}"
        node = crc32(f"{self.id}{self.namespace}".encode())
        return f"{ticks[:8]}-{ticks[8:12]}-6{ticks[12:]}-{0x8000 | step & 0x3FFF:04x}-{node:012x}"


def write_threads(path: Path, threads: Iterable[ThreadWriter]) -> Path:
    """A new file of the Python saver for SQLite."""
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(Saver().schema())
        for table, row in (one for thread in threads for one in thread.rows):
            db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
    return path
