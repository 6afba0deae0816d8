"""What users type to name a store, and how to repeat it without its password."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from stores.errors import StoreError

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://")
_FILE_FORM = re.compile(r"(?:file|sqlite3?):(//(?:localhost(?=/))?)?([^?]*)", re.IGNORECASE)
# Greedy up to the last @, because people paste passwords that hold @, / and # unescaped.
_URL_PASSWORD = re.compile(r"((?:^|//)(?![\w+.-]+://)[^:/]*:).*@", re.DOTALL)
_NAMED_SECRET = re.compile(r"((?:password|pwd|token|secret|api_?key)\s*=).*", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class FileTarget:
    label: str
    path: Path


@dataclass(frozen=True)
class UrlTarget:
    label: str
    scheme: str
    url: str = field(repr=False)


Target = FileTarget | UrlTarget


def mask(text: str) -> str:
    return _NAMED_SECRET.sub(r"\1***", _URL_PASSWORD.sub(r"\1***@", text))


def parse_target(text: str, base: Path | None = None) -> Target:
    """`label` is the text as typed, less any password. Paths are relative to `base`."""
    label = mask(text)
    if text.startswith("env:"):
        name = text.removeprefix("env:")
        text = os.environ.get(name, "").strip().strip("\"'")  # `docker --env-file` keeps the quotes
        if not text:
            raise StoreError(label, "this variable is not set", "Export it, or give the path or URL.")
        label = f"{label} ({mask(text)})"
    if not text.strip() or "\0" in text:
        raise StoreError(repr(label), "this is no path or URL", "Give a SQLite path or a Postgres URL.")
    if form := _FILE_FORM.match(text):
        text = unquote(form[2]) if form[1] else form[2]
    elif scheme := _SCHEME.match(text.strip()):
        return UrlTarget(label, scheme[1].lower(), text.strip())
    path = (base or Path()) / os.path.expanduser(text)  # noqa: PTH111 (pathlib raises on ~nobody)
    return FileTarget(label, Path(os.path.realpath(path)))
