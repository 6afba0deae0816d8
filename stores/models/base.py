"""What all models share: snake_case in Python, camelCase and no nulls in JSON."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

Json = dict[str, Any]
T = TypeVar("T")


class Model(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, defer_build=True)

    def body(self) -> Json:
        return self.model_dump(by_alias=True, exclude_none=True)


@dataclass(slots=True)
class Page(Generic[T]):
    """Some items of a list, and the true length of that list."""

    items: list[T]
    total: int


def present(**fields: Any) -> Json:
    """A JSON object without the keys that have no value."""
    return {key: value for key, value in fields.items() if value is not None}
