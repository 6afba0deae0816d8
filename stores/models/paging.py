"""One page of a list, as commands, screens and MCP are given it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from stores.models.base import Json, Page, present

T = TypeVar("T")


@dataclass
class Listed(Page[T], Generic[T]):
    """The items of a list from `offset` on. Its JSON has them under `key`, after the keys of `about`."""

    offset: int
    key: str
    item_body: Callable[[T], Json]
    about: Json = field(default_factory=dict)
    total_if_whole: bool = True
    """False where Studio's own route has no total, which is then given only with a part of the list."""

    def body(self) -> Json:
        items = [self.item_body(item) for item in self.items]
        is_paged = self.total_if_whole or len(items) < self.total
        paging = paging_body(self.offset, len(items), self.total) if is_paged else {}
        return self.about | {self.key: items} | paging


def paging_body(offset: int, count: int, total: int) -> Json:
    """`nextOffset` is there for as long as there is more."""
    return present(total=total, nextOffset=offset + count if offset + count < total else None)


def part_of(items: Sequence[T], offset: int, limit: int | None) -> list[T]:
    return list(items[offset:][:limit])
