"""What all models share: snake_case in Python, camelCase and no nulls in JSON."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

Json = dict[str, Any]
T = TypeVar("T")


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


def amount_at(value: Any, *path: str) -> float | None:
    """A finite number, 0 or more."""
    found = value_at(value, *path)
    return found if type(found) in (int, float) and 0 <= found < 1e18 else None


def value_at(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
