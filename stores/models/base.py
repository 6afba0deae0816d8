"""What all models share: snake_case in Python, camelCase and no nulls in JSON."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeGuard, TypeVar

Json = dict[str, Any]
T = TypeVar("T")

MAX_COUNT = 2**62


class Model:
    """For a dataclass whose JSON is just its fields."""

    def body(self) -> Json:
        return {camel(name): value for name, value in vars(self).items() if value is not None}


@dataclass(slots=True)
class Page(Generic[T]):
    """Some items of a list, and the true length of that list."""

    items: list[T]
    total: int


def present(**fields: Any) -> Json:
    """A JSON object without the keys that have no value."""
    return {key: value for key, value in fields.items() if value is not None}


@cache
def camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.capitalize, rest))


def text_at(value: Any, *path: str) -> str | None:
    found = value_at(value, *path)
    return found if isinstance(found, str) else None


def is_count(value: Any) -> TypeGuard[float]:
    return type(value) in (int, float) and 0 <= value < MAX_COUNT


def amount_at(value: Any, *path: str) -> float | None:
    found = value_at(value, *path)
    return found if is_count(found) else None


def value_at(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
