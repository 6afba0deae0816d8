"""Reads a file made by `export --format json`. Only the list of its conversations stays in memory."""

import asyncio
import os
import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from stores.cells import preview_of
from stores.decoder import Decoder
from stores.errors import Remedy, StoreError
from stores.formats.export.jsonfile import FORMAT, VERSION, JsonCursor, parse, to_text
from stores.formats.registry import format_named
from stores.listed import ListedReader
from stores.models.base import Json, is_count, text_at
from stores.models.generation import COUNTERS, Generation
from stores.models.incoming import Incoming
from stores.models.memory import Conversation, History
from stores.models.past import Branch, OtherUsage, Past
from stores.models.record import Record
from stores.reader import MemoryReader, Size
from stores.times import iso

_NOT_LOADED = re.compile(r"not loaded: (\d[\d,]{0,20}) bytes")
"""All that a version 1 export tells of a message that was too large."""
_EXPORT_AGAIN = "Export it again with `export --format json`."


class _Failed(Incoming):
    run_id: str | None = None
    created_at: str
    error: Any = None
    messages: Any = None


class _Generation(Incoming):
    provider: str | None = None
    model_id: str | None = None
    usage: dict[str, Any] = {}

    def decoded(self) -> Generation:
        counts = {name: count for name in COUNTERS if is_count(count := self.usage.get(name))}
        return Generation(self.provider, self.model_id, counts)


class _OtherUsage(Incoming):
    purpose: str
    created_at: str | None = None
    generation: _Generation
    is_copy: bool = False
    is_left_behind: bool = False

    def decoded(self) -> OtherUsage:
        return OtherUsage(
            self.purpose, self.created_at, self.generation.decoded(), self.is_copy, self.is_left_behind
        )


class _Branch(Incoming):
    name: str
    after: int | None = None
    records: list[Any]


class _Exported(Incoming):
    conversation: Conversation
    errors: list[_Failed] = []
    checkpoint: Any = None
    branches: list[_Branch] = []
    other_usage: list[_OtherUsage] = []
    records: list[Any]


class _Stamp(NamedTuple):
    inode: int
    size: int
    modified: int

    @classmethod
    def of(cls, info: os.stat_result) -> "_Stamp":
        return cls(info.st_ino, info.st_size, info.st_mtime_ns)


@dataclass
class _Index:
    stamp: _Stamp
    header: Json = field(default_factory=dict)
    conversations: dict[str, Conversation] = field(default_factory=dict)
    spans: dict[str, range] = field(default_factory=dict)
    with_past: set[str] = field(default_factory=set)


class ExportReader(ListedReader):
    kind = "export"

    def __init__(self, path: Path, label: str, index: _Index) -> None:
        self.identity = f"{path}#export"
        self.format = _format_of(index.header, label)
        self.is_redacted = index.header.get("redacted") is True
        self._path, self._label, self._index = path, label, index
        self._latest: History | None = None

    async def listing(self) -> list[Conversation]:
        return list(self._index.conversations.values())

    async def conversations(self, refs: Sequence[str]) -> list[Conversation]:
        return [one for one in map(self._index.conversations.get, refs) if one]

    async def history(self, conversation: Conversation) -> History:
        latest = self._latest
        if latest is None or latest.conversation is not conversation:
            span = self._index.spans[conversation.ref]
            if len(span) > 100_000:
                latest = await asyncio.to_thread(self._load, conversation, span)
            else:  # a thread would take longer than the work
                await asyncio.sleep(0)
                latest = self._load(conversation, span)
        self._latest = latest
        return latest

    async def pasts(self, refs: Sequence[str]) -> dict[str, Past]:
        histories = self.stream([ref for ref in refs if ref in self._index.with_past])
        return {history.conversation.ref: history.past async for history in histories if history.past}

    async def version(self) -> Hashable:
        return _stamp(self._path, self._label)

    async def size(self) -> Size:
        return (await super().size())._replace(bytes=self._index.stamp.size)

    async def generation(self) -> str:
        header = self._index.header
        origin = text_at(header, "source", "storeKind")
        notes = [
            f"version {header['version']}",
            origin and f"from {origin}",
            header.get("redacted") and "redacted",
        ]
        return ", ".join(filter(None, notes))

    def _load(self, conversation: Conversation, span: range) -> History:
        try:
            with self._path.open("rb") as file:
                if _Stamp.of(os.fstat(file.fileno())) != self._index.stamp:
                    raise StoreError(
                        self._label, "the file has changed since it was opened", Remedy.READ_AGAIN
                    )
                file.seek(span.start)
                stored = _Exported.model_validate(parse(file.read(len(span))))
        except OSError as error:
            raise _unreadable(self._label, error) from None
        except ValueError as error:
            raise StoreError(self._label, f"a damaged export: {error}", _EXPORT_AGAIN) from None
        failures = [
            self.format.failure(one.run_id, one.created_at, one.error, one.messages) for one in stored.errors
        ]
        checkpoint = None if stored.checkpoint is None else self.format.checkpoint(stored.checkpoint)
        branches = [Branch(one.name, one.after, self._records(one.records)) for one in stored.branches]
        past = Past(branches, [one.decoded() for one in stored.other_usage])
        return History(
            conversation,
            self._records(stored.records),
            failures,
            checkpoint,
            past if past != Past() else None,
        )

    def _records(self, items: list[Any]) -> list[Record]:
        records = [_record(self.format, index, item) for index, item in enumerate(items)]
        return sorted(records, key=lambda record: record.position)


async def read_export(path: Path, label: str) -> list[MemoryReader]:
    return [ExportReader(path, label, await asyncio.to_thread(_index, path, label, _stamp(path, label)))]


@lru_cache(maxsize=8)  # a refresh must not read an unchanged file again
def _index(path: Path, label: str, stamp: _Stamp) -> _Index:
    index, problem = _Index(stamp), None
    try:
        with path.open("rb") as file:
            cursor = JsonCursor(file)
            for key in cursor.keys():  # noqa: SIM118 (it is no dict)
                if key != "conversations":
                    index.header[key], _ = cursor.value()
                    continue
                if {"format", "version"} <= index.header.keys():
                    _check_header(index.header, label)
                index.header[key], format = [], _format_of(index.header, label)
                for number, (item, span) in enumerate(cursor.items()):
                    # Told only once the version is known: an editor may have put that last.
                    problem = problem or _add(index, format, number, item, span)
            if cursor.next_mark():
                hint = "JSON Lines cannot be opened; use one file made by `export --format json`."
                raise StoreError(label, "it holds more than one JSON document", hint)
    except OSError as error:
        raise _unreadable(label, error) from None
    except UnicodeDecodeError:
        raise StoreError(label, "not UTF-8 text", "Save it as UTF-8.") from None
    except ValueError as error:
        raise StoreError(label, f"not a valid JSON export: {error}", _EXPORT_AGAIN) from None
    _check_header(index.header, label)
    if problem or "conversations" not in index.header:
        raise StoreError(label, f"a damaged export: {problem or 'conversations is missing'}", _EXPORT_AGAIN)
    # Stable, so that conversations with the same time stay in the order of their store.
    newest = sorted(index.conversations.values(), key=lambda one: one.updated_at, reverse=True)
    index.conversations = {one.ref: one for one in newest}
    return index


def _format_of(header: Json, label: str) -> Decoder:
    name = text_at(header, "source", "format") or "anvia"
    if format := format_named(name):
        return format
    raise StoreError(
        label, f"its messages are in the unknown format {name!r}", "Install what adds that format."
    )


def _check_header(header: Json, label: str) -> None:
    if header.get("format") != FORMAT:
        hint = "Give a SQLite database, or a file made by `export --format json`."
        raise StoreError(label, "this JSON is not an export of anvia-studio", hint)
    version = header.get("version")
    if type(version) is not int or version < 1:
        raise StoreError(label, "a damaged export: its version is not a whole number from 1", _EXPORT_AGAIN)
    if version > VERSION:
        cause = f"this export is version {version}, and this release reads up to version {VERSION}"
        raise StoreError(label, cause, "Upgrade anvia-studio.")


def _add(index: _Index, format: Decoder, number: int, item: Any, span: range) -> str | None:
    """Gives what is wrong with the conversation, if anything."""
    try:
        stored = _Exported.model_validate(item)
    except ValidationError as error:
        first = error.errors()[0]
        return f"{'.'.join([f'conversations[{number}]', *map(str, first['loc'])])}: {first['msg'].lower()}"
    conversation = stored.conversation
    if conversation.ref in index.spans:
        return f"two conversations have the ref {conversation.ref!r}"
    prompts = (one for one in stored.records if text_at(one, "role") in ("user", None))
    conversation.preview = preview_of(_record(format, 0, one) for one in prompts)
    conversation.created_at, conversation.updated_at = map(
        iso, (conversation.created_at, conversation.updated_at)
    )
    conversation.message_count = len(stored.records)
    if stored.branches or stored.other_usage:
        index.with_past.add(conversation.ref)
    index.conversations[conversation.ref], index.spans[conversation.ref] = conversation, span
    return None


def _record(format: Decoder, index: int, item: Any) -> Record:
    """As a database's row would be read, so that an edited export gets the same checks and limits."""
    fields = item if isinstance(item, dict) else {"message": item}
    position, raw = fields.get("position"), text_at(fields, "raw")
    is_invalid = raw is not None and "message" not in fields
    record = format.record(
        position if type(position) is int and abs(position) <= 2**53 else index,
        raw or "" if is_invalid else to_text(fields.get("message")),
        fields.get("role", "unknown"),
        fields.get("runId"),
        fields.get("turn"),
        fields.get("createdAt"),
    )
    record.left_out = text_at(fields, "leftOut")
    record.continues, record.is_copy = fields.get("continues") is True, fields.get("isCopy") is True
    if "generation" in fields:
        with suppress(ValidationError):
            record.generation = _Generation.model_validate(fields["generation"]).decoded()
    if is_invalid:
        record.message, record.error = None, text_at(fields, "error") or "invalid when it was exported"
        if size := _NOT_LOADED.match(record.error):
            record.unloaded_size = int(size[1].replace(",", ""))
    return record


def _stamp(path: Path, label: str) -> _Stamp:
    try:
        return _Stamp.of(path.stat())
    except OSError as error:
        raise _unreadable(label, error) from None


def _unreadable(label: str, error: OSError) -> StoreError:
    return StoreError(label, str(error.strerror).lower(), "Check the path.")
