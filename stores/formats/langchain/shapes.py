"""The many ways in which LangChain stores one message, brought down to its type and its fields."""

from dataclasses import dataclass

from stores.formats.values import text_or_none
from stores.models.base import Json

_TYPES_BY_CLASS = {
    f"{name}Message{suffix}": "ai" if name == "AI" else name.lower()
    for name in ("Human", "AI", "System", "Tool", "Function", "Chat", "Remove")
    for suffix in ("", "Chunk")
}
_TYPES_BY_ROLE = {"user": "human", "assistant": "ai", "developer": "system", "generic": "chat"}
_TYPES = {name: name for name in _TYPES_BY_CLASS.values()} | _TYPES_BY_CLASS | _TYPES_BY_ROLE


@dataclass(slots=True)
class Shape:
    type: str
    """`human`, `ai`, `system`, `tool`, `function`, `chat` (with a `role` of its own) or `remove`."""
    fields: Json
    id: str | None = None

    @property
    def is_summary(self) -> bool:
        return object_at(self.fields, "additional_kwargs").get("lc_source") == "summarization"


def shape_of(stored: object) -> Shape:
    """Raises ValueError for what is no message. A class name is only ever a label."""
    if type(stored) is str:
        return Shape("human", {"content": stored})
    if type(stored) is list and len(stored) == 2:
        stored = {"role": stored[0], "content": stored[1]}
    if type(stored) is not dict:
        raise ValueError("a message must be an object")
    if type(fields := stored.get("fields")) is dict:  # LangGraph's msgpack
        name = fields.get("type") or str(stored.get("class")).rpartition(".")[2]
    elif type(fields := stored.get("kwargs")) is dict and type(path := stored.get("id")) is list and path:
        name = path[-1] if str(path[-1]) in _TYPES else fields.get("type", path[-1])
    elif type(fields := stored.get("data")) is dict and "content" not in stored:  # Python's history tables
        name = stored.get("type")
    else:
        fields, name = stored, stored.get("type")
        if type(name) is not str or name not in _TYPES:
            name = stored.get("role", name)
    if type(name) is not str:
        raise ValueError("a message must have a type or a role")
    if name not in _TYPES:
        raise ValueError(f"unknown message type {name[:40]!r}")
    return Shape(_TYPES[name], fields, text_or_none(fields.get("id")))


def shape_or_none(stored: object) -> Shape | None:
    try:
        return shape_of(stored)
    except ValueError:
        return None


def object_at(owner: Json, key: str) -> Json:
    """Any field may hold anything, so what is no object counts as an empty one."""
    value = owner.get(key)
    return value if type(value) is dict else {}
