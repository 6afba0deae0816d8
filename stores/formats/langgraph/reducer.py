"""What LangGraph's standard reducer makes of the writes to a list of messages."""

from collections.abc import Iterable
from itertools import count
from typing import Any, NamedTuple

from stores.formats.langchain.shapes import shape_or_none

_REMOVE_ALL = "__remove_all__"


class Update(NamedTuple):
    """One write: messages to add or replace, and ids to remove, in their order."""

    items: list[Any]
    clears_first: bool


def update_of(written: Any) -> Update:
    match written:
        case (
            {"class": "langgraph.types.Overwrite", "fields": {"value": value}}
            | {"__overwrite__": value}
            | {"type": "__overwrite__", "value": value}
        ):
            return Update(as_list(value), True)
    items = as_list(written)
    for index in reversed(range(len(items))):
        if identify(items[index]) == (_REMOVE_ALL, True):
            return Update(items[index + 1 :], True)
    return Update(items, False)


def as_list(value: Any) -> list[Any]:
    """The messages in a channel's value or a write, which may be a single one."""
    match value:
        case {"lc": 2, "type": "delta_snapshot", "value": inner} if isinstance(inner, list):
            return inner
        case [str("user" | "human" | "assistant" | "ai" | "system"), str()]:  # A tuple is stored as a list.
            return [value]
        case list():
            return value
    return [] if value is None else [value]


def reduce(messages: list[Any], writes: Iterable[Any]) -> list[Any]:
    updates = [update_of(written) for written in writes]
    if not updates:
        return messages
    # A dictionary keeps a replaced message in its place. One without an id of its own gets a number.
    numbers, by_id = count(), dict[str | int, Any]()
    for message in messages:
        message_id = identify(message).id
        by_id[next(numbers) if message_id is None or message_id in by_id else message_id] = message
    for items, clears_first in updates:
        if clears_first:
            by_id.clear()
        for item in items:
            message_id, is_removal = identify(item)
            if is_removal:
                by_id.pop(message_id or "", None)
            else:
                by_id[message_id or next(numbers)] = item
    return list(by_id.values())


class Identity(NamedTuple):
    id: str | None
    is_removal: bool


def identify(item: Any) -> Identity:
    shape = shape_or_none(item)
    return Identity(shape.id, shape.type == "remove") if shape else Identity(None, False)
