"""LangGraph's stored values as plain data. Nothing is unpickled or imported: a class is only a label."""

from base64 import b64encode
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from stores import jsontext
from stores.models.record import not_loaded

PLACEHOLDER = "not shown"
"""The only key of an object that stands for a value that we do not read. It holds the reason."""

_SNAPSHOT, _ARRAY, _TRANSCRIPT = 7, 6, 8
_CONTENT_KEYS = {0: "value", 1: "arguments", 2: "fields", 3: "value", 4: "fields", 5: "fields"}
_SECRET_CLASSES = ("SecretStr", "SecretBytes")


class Cell(NamedTuple):
    """A stored value, with the `type` that says how it is encoded."""

    type: str | None
    data: bytes | str | None
    """None if it is absent, or too large to fetch."""
    size: int | None


@dataclass(frozen=True)
class Unread:
    """Stands for a whole value that was not read."""

    reason: str
    is_damaged: bool = False
    unloaded_size: int | None = None


class _Object(msgspec.Struct, array_like=True):
    """The payload of an extension that stands for an object."""

    module: str
    name: str
    content: Any


def unpack(cell: Cell) -> Any:
    """The value, or an Unread. It may hold bytes and keys of any type, which `json_text` turns into JSON."""
    kind, data, size = cell
    if kind in ("null", "empty"):
        return None
    if size and size > jsontext.MAX_BYTES:
        return Unread(not_loaded(size), unloaded_size=size)
    if kind not in ("msgpack", "json", None):
        return Unread(_why_unread(str(kind)))
    if not isinstance(data, bytes | str):
        return Unread("the value is missing", is_damaged=True)
    try:
        if kind == "msgpack":
            return _decode(data.encode() if isinstance(data, str) else data)
        return jsontext.loads(data if isinstance(data, str) else data.decode(errors="replace"))
    except RecursionError:
        return Unread(f"msgpack nested over {jsontext.MAX_DEPTH} deep", is_damaged=True)
    except ValueError as error:
        return Unread(f"not msgpack: {error}" if kind == "msgpack" else str(error), is_damaged=True)


def json_text(value: Any) -> str:
    """An unpacked value as JSON, with bytes in base64. Raises ValueError if it is nested too deep."""
    try:
        return _encode(value).decode()
    except (TypeError, ValueError, RecursionError):  # an odd key, or half a surrogate pair
        return jsontext.dumps(_plain(value, jsontext.MAX_DEPTH))


def as_json(value: Any) -> Any:
    """An unpacked value as a JSON value, or a placeholder if it is past the limits."""
    try:
        return jsontext.loads(json_text(value))
    except ValueError as error:
        return {PLACEHOLDER: str(error)}


def _why_unread(kind: str) -> str:
    if "+" in kind:
        return f"it is encrypted ({kind[:40]}), and only the application has the key"
    if kind == "pickle":
        return "it is a Python pickle, and loading one can run any code"
    return f"it is stored as {kind[:40]!r}, which is not supported"


def _extension(code: int, data: memoryview) -> Any:
    """Each payload is msgpack itself."""
    if code in _CONTENT_KEYS:
        found = _decode_object(data)
        content = {PLACEHOLDER: "it is a secret"} if found.name in _SECRET_CLASSES else found.content
        return {"class": f"{found.module}.{found.name}", _CONTENT_KEYS[code]: content}
    if code == _SNAPSHOT:  # This is how JS writes it.
        return {"lc": 2, "type": "delta_snapshot", "value": _decode(data)}
    what = {_ARRAY: "a NumPy array", _TRANSCRIPT: "a pointer to a transcript"}.get(code, f"extension {code}")
    return {PLACEHOLDER: f"it is {what}, which is not supported"}


def _plain(value: Any, depth: int) -> Any:
    if depth < 0:
        raise jsontext.TooDeep
    if isinstance(value, dict):
        keys = (_plain(key, depth - 1) for key in value)
        return {
            key if type(key) is str else jsontext.dumps(key): _plain(item, depth - 1)
            for key, item in zip(keys, value.values(), strict=True)
        }
    if isinstance(value, list | tuple):
        return [_plain(item, depth - 1) for item in value]
    if isinstance(value, bytes):
        return b64encode(value).decode()
    return value


_decode = msgspec.msgpack.Decoder(ext_hook=_extension).decode
_decode_object = msgspec.msgpack.Decoder(_Object, ext_hook=_extension).decode
_encode = msgspec.json.Encoder().encode
