"""Masks what is private in any JSON value: by the look of its strings, and by their keys."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

from stores import jsontext
from stores.models.messages import redacted_media
from studio_tui.core.text.detection import Detectors, Found, Kind, replaced, without_colours
from studio_tui.core.text.echoes import Echoes, is_distinctive
from studio_tui.core.text.named_values import can_be, is_ordinary_word
from studio_tui.core.text.names import kind_named, names_an_id, rules_out
from studio_tui.core.text.personal import canonical
from studio_tui.core.text.private import PRIVATE, PRIVATE_IN_IDS
from studio_tui.core.text.secrets import find_secrets

T = TypeVar("T")

_SHORT = 64
_UUID_OR_TIME = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|\d{4}-\d\d-\d\dT[\d:.]{8,12}Z")
_JSON_START = re.compile(r"\s*[{\[]")
_ENVELOPE_WORD = re.compile(r"[A-Za-z_-]{1,32}")
_ENVELOPE_KEYS = ("role", "type")
_LABEL_KEY = re.compile(r"(?i)(?:name|key|id|label|field|header|question|param|parameter|variable|selector)$")
_VALUE_KEY = re.compile(r"(?i)(?:values?|answer|^(?:val|text|default))$")
_DESCRIBING_KEY = re.compile(r"(?i)type$|^(?:description|format|scopes?|provider|method|expires.*)$")
_COUNTER_KEY = re.compile(
    r"(?i)token|count|total|input|output|cache|reasoning|window|percent|position|generation|version|time"
)
_MEDIA_TYPES = ("base64", "data", "image", "file", "audio")
_FAULTY_CHARACTER = re.compile("[\x00\ud800-\udfff]")
_LEAST_CARD_NUMBER = 10**13


class Learnt(NamedTuple):
    """What a masker has found to be private, for another to mask too."""

    values: dict[str, Kind]
    media: dict[int, str]


class Masker:
    """The same value always gets the same number, so that users and refs stay apart and stay matched.

    It remembers what it has masked, and masks that too in whatever it is given afterwards.
    """

    def __init__(self) -> None:
        self.echoes = Echoes()
        self.media: dict[int, str] = {}
        """The mask of each string that is known to be a file, by its hash, as files are large."""
        self._masks: dict[Kind, dict[str, list[str]]] = defaultdict(dict)
        self._numbers: dict[tuple[Kind, str], int] = {}

    @property
    def learnt(self) -> Learnt:
        masked = {one: kind for kind, value in self._numbers for one in self._masks[kind][value]}
        return Learnt(masked | self.echoes.kinds, self.media)

    def with_echoes(self, mask: Callable[[], T]) -> T:
        """A value may stand in clear before the place that gives it away, so a second pass may be needed."""
        known = len(self.echoes.kinds)
        masked = mask()
        return masked if len(self.echoes.kinds) == known else mask()

    def mask(self, value: Any, key: str = "") -> Any:
        """The value itself if nothing in it is private, else a masked copy. `key` is what it is under."""
        if type(value) is str:
            return self._string(value, key)
        if type(value) is dict:
            return self._object(value)
        if type(value) is list:
            return self._array(value, key)
        if type(value) is int and (
            value >= _LEAST_CARD_NUMBER or (self.echoes.kinds and not _COUNTER_KEY.search(key))
        ):
            return value if (masked := self._string(str(value), key)) == str(value) else masked
        return value

    def _object(self, members: dict[str, Any]) -> dict[str, Any]:
        keys = _describe_keys(*members) if len(members) <= _SHORT else _describe_keys.__wrapped__(*members)
        if keys.are_plain:  # Nearly all are, so this sets the speed.
            string, mask = self._string, self.mask
            return {
                key: string(item, key) if type(item) is str else mask(item, key)
                for key, item in members.items()
            }
        kinds = dict(keys.kinds)
        for label in (members[key] for key in keys.labels):  # As in {"name": "DB_PASSWORD", "value": …}.
            if type(label) is str and (kind := kind_named(label)):
                kinds |= dict.fromkeys(keys.values, kind)
        if members.get("type") in _MEDIA_TYPES and type(members.get("data")) is str:
            kinds["data"] = "media"  # A row that is invalid has no parts to tell us.
        if type(columns := members.get("columns") or members.get("headers")) is list:
            members = {key: self._rows(item, columns) for key, item in members.items()}
        return {
            self._key(key): self._named(item, key, kinds[key]) if key in kinds else self.mask(item, key)
            for key, item in members.items()
        }

    def _array(self, items: list[Any], key: str) -> list[Any]:
        if len(items) > 1 and type(items[0]) is list and len(items[0]) > 2:  # The first row may be headings.
            items = [items[0], *self._rows(items[1:], items[0])]
        if len(items) < 2 or type(items[0]) is not str:
            return [self.mask(item, key) for item in items]
        if all(type(item) is str for item in items) and any(item.startswith("-") for item in items):
            for found in find_secrets(" ".join(items)):  # It may be a command and its arguments.
                self.echoes.add(found.value, "secret")
        masked = [self.mask(items[0], key)]
        for before, item in pairwise(items):
            kind = _kind_after(before, item, is_pair=len(items) == 2)
            masked.append(self._named(item, before, kind) if kind else self.mask(item, key))
        return masked

    def _rows(self, rows: Any, columns: list[Any]) -> Any:
        """The rows of a table, with what its columns' names give away masked."""
        kinds = [
            kind_named(name) if type(name) is str and not is_distinctive(name) else None for name in columns
        ]
        if not any(kinds) or type(rows) is not list:
            return rows
        return [
            [self._named(cell, "", kind) if kind else cell for cell, kind in zip(row, kinds, strict=True)]
            if type(row) is list and len(row) == len(kinds)
            else row
            for row in rows
        ]

    def _named(self, value: Any, key: str, kind: Kind, *, is_inherited: bool = False) -> Any:
        """A value whose key, or with `is_inherited` a key further out, says that it is private."""
        if type(value) is list:
            return [self._named(item, key, kind, is_inherited=is_inherited) for item in value]
        if type(value) is dict:
            return {self._key(name): self._member(item, name, key, kind) for name, item in value.items()}
        if not _holds(kind, value, key):
            return self.mask(value, key)
        text = str(value)
        if kind != "media" and (not is_inherited or is_distinctive(text)):
            self.echoes.add(text, kind)
        return self.media.get(hash(text)) or self._mask_for(text, kind) + _faulty_characters(text)

    def _member(self, value: Any, key: str, outer_key: str, kind: Kind) -> Any:
        if own_kind := kind_named(key):
            return self._named(value, key, own_kind)
        if _DESCRIBING_KEY.search(key):
            return self.mask(value, key)
        return self._named(value, outer_key, kind, is_inherited=not _VALUE_KEY.search(key))

    def _key(self, key: str) -> str:
        return self._string(key, "type")

    def _string(self, text: str, key: str) -> str:
        if key in _ENVELOPE_KEYS and len(text) <= _SHORT and _is_harmless_word(text):
            return text  # A password such as `user` must not change the shape of a message.
        if self.media and hash(text) in self.media:
            return self.media[hash(text)] + _faulty_characters(text)
        echoes = self.echoes.find if self.echoes.kinds else None
        if len(text) <= _SHORT and _is_harmless(text, key) and not (echoes and self.echoes.may_be_in(text)):
            return text
        # A tool's result or a scope key is often JSON in a string, where escapes would hide things.
        if _JSON_START.match(text) and type(parsed := jsontext.loads_or_text(text)) is not str:
            with suppress(RecursionError):
                masked = self.mask(parsed, key)
                return text if masked == parsed else jsontext.dumps(masked)
        if (plain := without_colours(text)) != text and _JSON_START.match(plain):
            self.mask(plain, key)  # What the keys give away in the output of `jq -C` is then an echo.
        found = _detectors(key).find(text, echoes)
        return self._replaced(text, found) if found else text

    def _replaced(self, text: str, found: Sequence[Found]) -> str:
        for one in found:
            if one.kind not in ("media", "email"):  # These are always found by their shape.
                self.echoes.add(one.value, one.kind)
        return replaced(
            text,
            found,
            lambda one: self._mask_for(one.value, one.kind) + _faulty_characters(text[one.start : one.end]),
        )

    def _mask_for(self, value: str, kind: Kind) -> str:
        """`[email-1]`, and `[email-1.2]` for the same address in another spelling."""
        if kind == "media":
            return redacted_media(len(value))
        plain = canonical(value, kind)
        spellings = self._masks[kind].setdefault(plain, [])
        number = self._numbers.setdefault((kind, plain), len(self._masks[kind]))
        if value not in spellings:
            spellings.append(value)
        spelling = spellings.index(value) + 1
        return f"[{kind}-{number}]" if spelling == 1 else f"[{kind}-{number}.{spelling}]"


class _Keys(NamedTuple):
    """What the keys of an object say about its values."""

    are_plain: bool
    """No key is private itself, or makes a value private."""
    kinds: dict[str, Kind]
    labels: list[str]
    """The keys whose values may name those under `values`."""
    values: list[str]


@lru_cache(maxsize=1024)  # Few sets of keys make up most messages.
def _describe_keys(*keys: str) -> _Keys:
    kinds = {key: kind for key in keys if (kind := kind_named(key))}
    values = [key for key in keys if _VALUE_KEY.search(key)]
    labels = [key for key in keys if values and _LABEL_KEY.search(key)]
    are_harmless = all(map(_is_harmless_word, keys))
    return _Keys(
        are_harmless and not (kinds or labels or {"data", "columns", "headers"} & {*keys}),
        kinds,
        labels,
        values,
    )


@lru_cache(maxsize=8192)  # Roles, names and run ids come again and again.
def _is_harmless(text: str, key: str) -> bool:
    if _UUID_OR_TIME.fullmatch(text):
        return True
    return not (_JSON_START.match(text) or "\x1b" in text or _detectors(key).find(text))


@lru_cache(maxsize=1024)
def _is_harmless_word(text: str) -> bool:
    return bool(_ENVELOPE_WORD.fullmatch(text)) and not PRIVATE.find(text)


def _detectors(key: str) -> Detectors:
    return PRIVATE_IN_IDS if names_an_id(key) else PRIVATE


def _kind_after(before: Any, item: Any, *, is_pair: bool) -> Kind | None:
    """What an item of an array is after this one, as in `["--password", …]` and `["x-api-key", …]`."""
    if type(before) is not str or " " in before or "=" in before or not (kind := kind_named(before)):
        return None
    if before.startswith("-"):
        return None if str(item).startswith("-") else kind
    is_name = type(item) is str and not is_distinctive(item) and (is_ordinary_word(item) or kind_named(item))
    return kind if not is_name and (is_pair or is_distinctive(str(item))) else None


def _holds(kind: Kind, value: Any, key: str) -> bool:
    return type(value) in (str, int) and can_be(kind, str(value)) and not rules_out(key, str(value))


def _faulty_characters(text: str) -> str:
    """One of each character that `check` reports, which would otherwise vanish with the text."""
    return "".join({one == "\x00": one for one in _FAULTY_CHARACTER.findall(text)}.values())
