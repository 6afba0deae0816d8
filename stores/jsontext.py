"""Stored JSON to values and back, within limits, lone surrogates included."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NoReturn

from pydantic_core import PydanticSerializationError, from_json, to_json

MAX_BYTES = 64 * 1024 * 1024
MAX_DEPTH = 200

_STRING_OR_MARK = re.compile(r'"(?:[^"\\]|\\.)*"|[][{},]')
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}")


class TooDeep(ValueError):
    def __init__(self) -> None:
        super().__init__(f"JSON nested over {MAX_DEPTH} deep")


def loads(text: str) -> Any:
    """Parse as JavaScript would. Raises ValueError with the cause."""
    try:
        return from_json(text, allow_inf_nan=False, cache_strings="keys")
    except TypeError:  # an unescaped surrogate, which only a Python caller can hand us
        return loads(text.encode(errors="backslashreplace").decode())
    except ValueError as error:
        if str(error).startswith("recursion limit"):
            raise TooDeep from None
        if not _SURROGATE_ESCAPE.search(text):
            raise ValueError(f"not JSON: {error}") from None
    # JavaScript stores half a surrogate pair, which the fast parser refuses.
    _refuse_depth(text)
    try:
        return json.loads(text, parse_constant=_refuse_constant)
    except ValueError as error:
        raise ValueError(f"not JSON: {error}") from None


def loads_or_text(text: str) -> Any:
    try:
        return loads(text)
    except ValueError:
        return text


def loads_start(text: str) -> Any:
    """As much of a cut-off document as makes sense, else None. Half a surrogate pair becomes U+FFFD."""
    for attempt in (text, _SURROGATE_ESCAPE.sub(r"\\ufffd", text)):
        with suppress(ValueError):
            return from_json(attempt, allow_partial="trailing-strings")
    return None


def split_array(array: str) -> Iterator[str]:
    """The text of each item of a well-formed array, however deep they are."""
    depth, start = 0, 1
    for token in _STRING_OR_MARK.finditer(array):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth == 0 or (depth == 1 and token[0] == ","):
            yield array[start : token.start()]
            start = token.end()


def dumps(value: Any, indent: int | None = None) -> str:
    """Compact or indented JSON with non-ASCII text as it is."""
    try:
        return to_json(value, indent=indent, inf_nan_mode="null").decode()
    except (PydanticSerializationError, ValueError):  # a lone surrogate
        separators = (",", ": " if indent else ":")
        return json.dumps(value, indent=indent, ensure_ascii=False, separators=separators)


def pretty(value: Any) -> str:
    return dumps(value, indent=2)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is no JSON value")


def _refuse_depth(text: str) -> None:
    try:
        from_json(_SURROGATE_ESCAPE.sub(r"\\ufffd", text))
    except ValueError as error:
        if str(error).startswith("recursion limit"):
            raise TooDeep from None
