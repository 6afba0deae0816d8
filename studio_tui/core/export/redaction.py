"""Masks keys, tokens, e-mail addresses and inline media, wherever in a conversation they are."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from stores import jsontext
from stores.decoder import Decoder
from stores.models.memory import Conversation, History, Record
from studio_tui.core.text.secrets import (
    BASE64_LENGTH,
    BASE64_RUN,
    may_hold_base64,
    names_a_secret,
    names_secrets,
    rules_for,
)

MEDIA = "[redacted media]"

_SHORT = 64
_FEW_KEYS = 16


class Redactor:
    """The same value always gets the same number, so that users and refs stay apart and stay matched."""

    def __init__(self) -> None:
        self._numbers: dict[str, dict[str, int]] = defaultdict(dict)
        self._short_text = lru_cache(maxsize=4096)(self._text)  # keys, roles and names come again and again

    def head(self, history: History, format: Decoder) -> History:
        """All but its records."""
        conversation, checkpoint = history.conversation, history.checkpoint
        masked = {name: self.value(value) for name, value in vars(conversation).items()}
        failures = [
            format.failure(*map(self.value, (one.run_id, one.created_at, one.error, one.stored_messages)))
            for one in history.failures
        ]
        checkpoint = checkpoint and format.checkpoint(self.value(checkpoint.stored))
        return History(Conversation(**masked), [], failures, checkpoint)

    def record(self, record: Record, format: Decoder) -> Record:
        role, run_id, created_at = map(self.value, (record.role, record.run_id, record.created_at))
        masked = Record(record.position, role, run_id, record.turn, created_at, generation=record.generation)
        if (message := record.message) is None:
            return replace(
                masked,
                unloaded_size=record.unloaded_size,
                stored_text=self.value(record.stored_text),
                error=self.value(record.error),
            )
        raw = self.value(message.stored)
        return replace(masked, message=message) if raw == message.stored else format.fill(masked, raw)

    def value(self, value: Any) -> Any:
        """A masked copy."""
        if type(value) is str:
            return self._short_text(value) if len(value) <= _SHORT else self._text(value)
        if type(value) is list:
            return [self._item(item) for item in value]
        if type(value) is not dict:
            return value
        if _are_plain(value):
            return {key: item if type(item) is int else self.value(item) for key, item in value.items()}
        name = value.get("name", value.get("key"))  # as in {"name": "Authorization", "value": …}
        return {
            self.value(key): self._named(name if key == "value" and type(name) is str else key, item)
            for key, item in _without_media(value).items()
        }

    def _item(self, item: Any) -> Any:
        """Headers are often a list of pairs."""
        if type(item) is list and len(item) == 2 and type(item[0]) is str and names_a_secret(item[0]):
            return [self.value(item[0]), self._secret(item[1])]
        return self.value(item)

    def _named(self, name: str, value: Any) -> Any:
        is_secret = names_a_secret(name) or (names_secrets(name) and _has_text(value))
        return self._secret(value) if is_secret else self.value(value)

    def _secret(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.value(key): self._secret(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._secret(item) for item in value]
        return (
            value
            if value is None or value == "" or isinstance(value, bool)
            else self._mask("secret", str(value))
        )

    def _text(self, text: str) -> str:
        # A tool's result or a scope key is often JSON in a string, where escapes would hide things.
        if text.startswith(("{", "[")) and not isinstance(parsed := jsontext.loads_or_text(text), str):
            with suppress(RecursionError):
                masked = self.value(parsed)
                return text if masked == parsed else jsontext.dumps(masked)
        for rule in rules_for(text):
            text = re.sub(rule.pattern, partial(self._mask_in, rule.kind), text)
        is_long = len(text) >= BASE64_LENGTH
        return BASE64_RUN.sub(_mask_base64, text) if is_long and may_hold_base64(text) else text

    def _mask_in(self, kind: str, found: re.Match[str]) -> str:
        before, after = found[0][: found.start(1) - found.start()], found[0][found.end(1) - found.start() :]
        return f"{before}{MEDIA if kind == 'media' else self._mask(kind, found[1])}{after}"

    def _mask(self, kind: str, value: str) -> str:
        numbers = self._numbers[kind]
        return f"[{kind}-{numbers.setdefault(value, len(numbers) + 1)}]"


def _are_plain(part: dict[str, Any]) -> bool:
    """Whether its keys neither need masking nor change how their values are masked."""
    counts = _counts_among(*part) if len(part) <= _FEW_KEYS else None
    return counts is not None and (not counts or all(type(part[key]) is int for key in counts))


@lru_cache(maxsize=256)  # few sets of keys make up most messages
def _counts_among(*keys: str) -> list[str] | None:
    """The keys that are plain only over a number. None if some key is never plain."""
    if "data" in keys or "source" in keys or ("value" in keys and ("name" in keys or "key" in keys)):
        return None
    for key in keys:
        may_be_masked = len(key) > _SHORT or key.startswith(("{", "[")) or rules_for(key)
        if may_be_masked or names_a_secret(key):
            return None
    return [key for key in keys if names_secrets(key)]


def _has_text(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_text, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str)


def _without_media(part: dict[str, Any]) -> dict[str, Any]:
    """Base64 is under `data` in both dialects; an attached text is under `text`, one level down."""
    kind = part.get("type")
    if kind in ("base64", "data", "image", "file", "audio") and type(part.get("data")) is str:
        return part | {"data": MEDIA}
    if kind in ("document", "file"):
        for key in ("source", "data"):
            if isinstance(payload := part.get(key), dict) and "text" in payload:
                return part | {key: payload | {"text": MEDIA}}
    return part


def _mask_base64(found: re.Match[str]) -> str:
    return MEDIA if len(found[0]) >= BASE64_LENGTH else found[0]
