"""Copies of stored things with their long texts cut, and a mark in the place of all that was cut."""

from copy import copy
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

from stores.models.messages import Message, Text
from stores.models.past import Branch
from stores.models.record import Record

T = TypeVar("T")

SHORT = 64
"""A string of up to this many characters is never cut, as it may be an id, a type or a time."""
ROOM_FOR_STRUCTURE = 1000
"""Keys, numbers and short strings may take this many characters more than the texts may."""
_FEW_KEYS = 16
"""An object keeps this many keys after the room has run out, as a message's role may follow its content."""
_FEW_RECORDS, _CHARS_A_RECORD = 4, 1000
_NEVER_CUT = ("id", "call_id", "name", "generation")


def cut_to(whole: T, max_chars: int) -> T:
    """A copy of a record, failure, checkpoint or conversation. It equals the original if nothing was cut."""
    shorter = copy(whole)
    for name in _names(whole):
        # Each field has its own room, because a message holds its text twice: in parts, and as stored.
        setattr(shorter, name, _cut_field(getattr(whole, name), max_chars))
    return shorter


def cut_branch(branch: Branch, max_chars: int) -> Branch:
    """No window pages a branch, so a long one keeps only its first records."""
    kept = branch.records[: max(_FEW_RECORDS, max_chars // _CHARS_A_RECORD)]
    dropped = len(branch.records) - len(kept)
    name = branch.name + _mark(dropped, "message") if dropped else branch.name
    return Branch(name, branch.after, [cut_to(record, max_chars) for record in kept])


def _cut_field(value: Any, max_chars: int) -> Any:
    """Each message of a failed run has its own room, as a mark cannot stand in for a message."""
    if isinstance(value, list) and value and isinstance(value[0], Message):
        return [cut_to(one, max_chars) for one in value]
    return cut_to(value, max_chars) if isinstance(value, Record | Message) else cut_value(value, max_chars)


def cut_value(value: Any, max_chars: int) -> Any:
    """A copy of any JSON value or part of a message."""
    return _Room(max_chars).fit(value)


class _Room:
    """The characters that are left for one value. What comes first in it is kept."""

    def __init__(self, max_chars: int) -> None:
        self._for_text = max_chars
        self._for_structure = max_chars + ROOM_FOR_STRUCTURE

    def fit(self, value: Any) -> Any:
        if isinstance(value, str) and len(value) > SHORT:
            return self._fit_text(value)
        if isinstance(value, list):
            return self._fit_list(value)
        if isinstance(value, dict):
            return self._fit_dict(value)
        if is_dataclass(value):
            shorter = copy(value)
            for name in _names(value):
                setattr(shorter, name, self.fit(getattr(value, name)))
            return shorter
        self._for_structure -= len(str(value))
        return value

    def _fit_text(self, text: str) -> str:
        kept = text[: self._for_text]
        self._for_text -= len(kept)
        if len(kept) == len(text):
            return text
        self._for_structure -= SHORT
        return kept + _mark(len(text) - len(kept), "character")

    def _fit_list(self, items: list[Any]) -> list[Any]:
        kept: list[Any] = []
        for item in items:
            if kept and self._for_structure < 0:
                mark = _mark(len(items) - len(kept), "item")
                # The mark is of the same kind as the items, so that whoever reads them can read it too.
                return [
                    *kept,
                    Text(mark) if is_dataclass(item) else {"…": mark} if type(item) is dict else mark,
                ]
            self._for_structure -= len(", ")
            kept.append(self.fit(item))
        return kept

    def _fit_dict(self, entries: dict[Any, Any]) -> dict[Any, Any]:
        kept: dict[Any, Any] = {}
        # Objects in objects would multiply those few keys, so they have a limit too.
        few = _FEW_KEYS if self._for_structure > -ROOM_FOR_STRUCTURE else 0
        for key, item in entries.items():
            shown = self.fit(key)
            is_full = self._for_structure < (0 if len(kept) >= few else -3 * ROOM_FOR_STRUCTURE)
            if is_full or shown in kept:
                return kept | {"…": _mark(len(entries) - len(kept), "key")}
            self._for_structure -= len(": , ")
            kept[shown] = self.fit(item)
        return kept


def _names(instance: Any) -> list[str]:
    return [one.name for one in fields(instance) if one.name not in _NEVER_CUT]


def _mark(count: int, noun: str) -> str:
    return f"… [{count:,} more {noun}{'s' * (count > 1)}]"
