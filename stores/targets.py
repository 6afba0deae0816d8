"""What users type to name a store, and how to repeat it without its password."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from stores.errors import StoreError

SQLITE_MAGIC = b"SQLite format 3\0"
"""What every SQLite file starts with."""

_NOT_IN_A_NAME = re.compile(r"[\0\ud800-\udc7f\udd00-\udfff]")  # the other surrogates stand for bytes
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://")
_FILE_FORM = re.compile(r"(?:file|sqlite3?):(//(?:localhost(?=/))?)?([^?]*)", re.IGNORECASE)
_SECRETS = (
    # From the first colon that ends no scheme to the last @: pasted passwords hold @, / and # unescaped.
    re.compile(r"(?<!^file)(?<!^sqlite):(?!//)(.*)@", re.DOTALL),
    re.compile(r"://[^:/@\[]*:(?!\d*(?:[/?,\s]|$))([^@]*)\Z"),  # no port, so a password whose host was lost
    re.compile(r"(?:password|pwd|token|secret|api_?key)\s*=(.*)", re.IGNORECASE | re.DOTALL),
)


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
    """Secrets are all looked for in the whole text, as masking one could hide the start of another."""
    spans = [found.span(1) for secret in _SECRETS if (found := secret.search(text))]
    if not spans:
        return text
    starts, ends = zip(*spans, strict=True)
    return f"{text[: min(starts)]}***{text[max(ends) :]}"


def parse_target(text: str, base: Path | None = None) -> Target:
    """`label` is the text as typed, less any password. Paths are relative to `base`."""
    label = mask(text)
    if text.startswith("env:") and not _NOT_IN_A_NAME.search(text):
        name = text.removeprefix("env:")
        text = os.environ.get(name, "").strip().strip("\"'")  # `docker --env-file` keeps the quotes
        if not text:
            raise StoreError(label, "this variable is not set", "Export it, or give the path or URL.")
        label = f"{label} ({mask(text)})"
    if not text.strip() or _NOT_IN_A_NAME.search(text):
        raise StoreError(repr(label), "this is no path or URL", "Give a SQLite path or a Postgres URL.")
    if form := _FILE_FORM.match(text):
        text = unquote(form[2]) if form[1] else form[2]
    elif scheme := _SCHEME.match(text.strip()):
        return UrlTarget(label, scheme[1].lower(), text.strip())
    path = (base or Path()) / os.path.expanduser(text)  # noqa: PTH111 (pathlib raises on ~nobody)
    if mask(text) != text and not os.path.lexists(path):  # as a path, its password would be shown
        hint = "Write it as postgres://user:password@host:5432/database."
        raise StoreError(label, "this is neither a file nor a URL", hint)
    return FileTarget(label, Path(os.path.realpath(path)))
