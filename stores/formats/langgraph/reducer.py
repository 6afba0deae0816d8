"""What LangGraph's standard reducer makes of the writes to a list of messages."""

from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

from stores.formats.langchain.shapes import Shape, shape_or_none

_REMOVE_ALL = "__remove_all__"


class Update(NamedTuple):
    """One write: messages to add or replace, and removals, in their order."""

    items: list[Any]
    shapes: list[Shape | None]
    """That of each item, if it is a message."""
    clears_first: bool


def update_of(written: Any) -> Update:
    clears_first = False
    match written:
        case (
            {"class": "langgraph.types.Overwrite", "fields": {"value": value}}
            | {"__overwrite__": value}
            | {"type": "__overwrite__", "value": value}
        ):
            written, clears_first = value, True
    items = as_list(written)
    shapes = [shape_or_none(item) for item in items]
    for index in reversed(range(len(items))):
        if (shape := shapes[index]) and shape.type == "remove" and shape.id == _REMOVE_ALL:
            return Update(items[index + 1 :], shapes[index + 1 :], True)
    return Update(items, shapes, clears_first)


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


def reduce(messages: list[Any], updates: Sequence[Update]) -> list[Any]:
    if not updates:
        return messages
    # A dictionary keeps a replaced message in its place. One without an id of its own gets a number.
    numbers, by_id = count(), dict[str | int, Any]()
    for message in messages:
        message_id = id_of(message)
        by_id[next(numbers) if message_id is None or message_id in by_id else message_id] = message
    for items, shapes, clears_first in updates:
        if clears_first:
            by_id.clear()
        for item, shape in zip(items, shapes, strict=True):
            if shape and shape.type == "remove":
                by_id.pop(shape.id or "", None)
            else:
                by_id[(shape and shape.id) or next(numbers)] = item
    return list(by_id.values())


def id_of(message: Any) -> str | None:
    shape = shape_or_none(message)
    return shape.id if shape else None
