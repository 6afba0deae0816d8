"""Reads a custom store through its MemoryInspector."""

import asyncio
import inspect
import json
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import cache
from queue import SimpleQueue
from threading import Thread
from typing import Any

from pydantic import ValidationError

from stores import jsontext
from stores.cells import make_conversation, preview_of
from stores.errors import StoreError
from stores.formats.anvia.format import AnviaFormat
from stores.listed import ListedReader
from stores.models.incoming import Incoming
from stores.models.memory import Conversation, History
from stores.models.record import Record
from stores.protocols import MemoryInspector
from stores.targets import mask

NO_LIMIT = 2**31 - 1
FRESH_FOR = 0.4
"""Seconds for which one listing serves: a screen asks several questions of it at once."""
PATIENCE = 60.0


class _Listed(Incoming):
    ref: str | int
    session_id: str | int | None = None
    user_id: str | int | None = None
    title: str | None = None
    scope_key: str | None = None
    metadata: Any = None
    created_at: Any = None
    updated_at: Any
    message_count: int


class _Failed(Incoming):
    run_id: str | None = None
    created_at: Any
    error: Any
    messages: Any = None


class _Loaded(Incoming):
    messages: list[Any]
    errors: list[_Failed] = []
    checkpoint: Any = None


class InspectorReader(ListedReader):
    format = AnviaFormat()

    def __init__(self, inspector: MemoryInspector, kind: str, identity: str) -> None:
        self.kind = kind
        self.identity = identity
        self._inspector = inspector
        self._listing: list[Conversation] = []
        self._refs: dict[str, Any] = {}
        self._listed_at = -FRESH_FOR
        self._listed_for: Sequence[str] = ()
        self._latest: History | None = None

    async def listing(self) -> list[Conversation]:
        if time.monotonic() - self._listed_at > FRESH_FOR or self._listed_for != self.agents:
            items = await self._call("list_conversations", _listed_items, NO_LIMIT, None)
            self._refs = {str(item.ref): item.ref for item in items}
            # One that has not changed stays the same object, and so keeps the preview that loading gave it.
            known = {one.ref: one for one in self._listing}
            found = (_unless_same(known.get(str(item.ref)), self._conversation(item)) for item in items)
            self._listing = sorted(found, key=lambda one: (one.updated_at, one.ref), reverse=True)
            self._listed_at, self._listed_for, self._latest = time.monotonic(), self.agents, None
        return self._listing

    async def version(self) -> Hashable:
        self._listed_at = -FRESH_FOR  # What was saved a moment ago must count.
        return hash(tuple((one.ref, one.updated_at, one.message_count) for one in await self.listing()))

    async def history(self, conversation: Conversation) -> History | None:
        if self._latest and self._latest.conversation is conversation:
            return self._latest
        loaded = await self._call("get_conversation", _loaded_item, self._refs[conversation.ref])
        if loaded is None:
            return None
        records = [_record(index, item) for index, item in enumerate(loaded.messages)]
        records.sort(key=lambda record: record.position)
        conversation.preview = preview_of(records)
        failures = [
            self.format.failure(one.run_id, one.created_at, one.error, one.messages) for one in loaded.errors
        ]
        stored = jsontext.loads_or_text(_stored(loaded.checkpoint))
        checkpoint = None if stored is None else self.format.checkpoint(stored)
        self._latest = History(conversation, records, failures, checkpoint)
        return self._latest

    def _conversation(self, item: _Listed) -> Conversation:
        agent = item.metadata.get("agentId") if isinstance(item.metadata, Mapping) else None
        return make_conversation(
            item.ref,
            item.ref if item.session_id is None else item.session_id,
            item.user_id,
            item.title,
            item.scope_key,
            None if item.metadata is None else _stored(item.metadata),
            item.created_at or item.updated_at,
            item.updated_at,
            self.agents_of(agent if isinstance(agent, str) else None),
            item.message_count,
        )

    async def _call(self, name: str, parse: Callable[[Any], Any], *arguments: object) -> Any:
        """A plain method runs in a thread, so that a slow store never blocks the screen."""
        method = getattr(self._inspector, name)
        try:
            async with asyncio.timeout(PATIENCE) as waiting:
                if inspect.iscoroutinefunction(method):
                    return parse(await method(*arguments))
                result: Future[Any] = Future()
                _jobs().put((result, lambda: parse(method(*arguments))))
                return await asyncio.wrap_future(result)
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"{name} gave a wrong item ({'.'.join(map(str, first['loc']))}: {first['msg']})"
        except Exception as error:
            cause = f"{name} raised {type(error).__name__}: {mask(str(error))}"
            if waiting.expired():
                cause = f"{name} gave no answer in {PATIENCE:.0f} seconds"
        raise StoreError(self.kind, cause, "See the custom store's code.")


@cache
def _jobs() -> SimpleQueue[tuple[Future[Any], Callable[[], Any]]]:
    """One thread, so that a custom store need not be thread-safe. Exit would wait for an executor's."""

    def work() -> None:
        while True:
            result, job = jobs.get()
            if result.set_running_or_notify_cancel():
                try:
                    result.set_result(job())
                except BaseException as error:
                    result.set_exception(error)

    jobs: SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = SimpleQueue()
    Thread(target=work, daemon=True).start()
    return jobs


def _unless_same(old: Conversation | None, new: Conversation) -> Conversation:
    return old if old and replace(old, preview=None) == new else new


def _listed_items(items: Any) -> list[_Listed]:
    return [_Listed.model_validate(item, from_attributes=True) for item in items]


def _loaded_item(item: Any) -> _Loaded | None:
    return None if item is None else _Loaded.model_validate(item, from_attributes=True)


def _stored(value: Any) -> str:
    """As a database would hold it, so that custom stores get the same checks and limits."""
    try:
        return json.dumps(value, default=str)
    except (ValueError, TypeError, RecursionError) as error:
        return f"<{error}>"


def _record(index: int, item: Any) -> Record:
    """A record, or a bare message."""
    fields = item if isinstance(item, Mapping) and "message" in item else {"message": item}
    message, position = fields["message"], fields.get("position")
    return InspectorReader.format.record(
        position if isinstance(position, int) else index,
        _stored(message),
        message.get("role", "unknown") if isinstance(message, Mapping) else "unknown",
        fields.get("runId", fields.get("run_id")),
        fields.get("turn"),
        fields.get("createdAt", fields.get("created_at")),
    )
