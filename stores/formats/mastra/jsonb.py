"""SQLite's binary JSON, which SQLite itself can only read from 3.45 on. See sqlite.org/jsonb.html."""

import json
from typing import Any

from stores import jsontext

_CONSTANTS = {0: None, 1: True, 2: False}
_INTEGER, _HEX_INTEGER, _FLOAT, _LOOSE_FLOAT, _TEXT, _ESCAPED, _LOOSE_ESCAPED, _RAW_TEXT, _ARRAY, _OBJECT = (
    range(3, 13)
)
_SIZE_BYTES = {12: 1, 13: 2, 14: 4, 15: 8}


def decode_jsonb(data: bytes) -> Any:
    """Raises ValueError with the cause."""
    if len(data) > jsontext.MAX_BYTES:
        raise ValueError(f"JSONB of over {jsontext.MAX_BYTES >> 20} MB")
    values = _values(memoryview(data), 0)
    if len(values) != 1:
        raise ValueError("not one JSONB value")
    return values[0]


def _values(data: memoryview, depth: int) -> list[Any]:
    """The values that lie end to end. Each starts with a byte of its size and its type."""
    if depth > jsontext.MAX_DEPTH:
        raise jsontext.TooDeep
    values = []
    while data:
        size, kind = divmod(data[0], 16)
        start = 1 + _SIZE_BYTES.get(size, 0)
        end = start + (int.from_bytes(data[1:start]) if start > 1 else size)
        if end > len(data):
            raise ValueError("JSONB that is cut short")
        values.append(_value(kind, data[start:end], depth))
        data = data[end:]
    return values


def _value(kind: int, payload: memoryview, depth: int) -> Any:
    if kind in _CONSTANTS:
        return _CONSTANTS[kind]
    if kind == _ARRAY:
        return _values(payload, depth + 1)
    if kind == _OBJECT:
        items = _values(payload, depth + 1)
        return dict(zip(map(str, items[::2]), items[1::2], strict=True))
    text = str(payload, "utf-8", "replace")
    if kind in (_INTEGER, _HEX_INTEGER):
        return int(text, 10 if kind == _INTEGER else 16)
    if kind in (_FLOAT, _LOOSE_FLOAT):
        return float(text)
    if kind == _ESCAPED:
        return json.loads(f'"{text}"')
    if kind in (_TEXT, _RAW_TEXT, _LOOSE_ESCAPED):  # JSON5's own escapes stay as they are written.
        return text
    raise ValueError(f"JSONB of the unknown type {kind}")
