"""The file that an export goes to: private, whole or not there at all, and never a database."""

import errno
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from stores import StoreError
from stores.errors import Remedy
from stores.targets import SQLITE_MAGIC, FileTarget
from studio_tui.core.text.paths import expanded
from studio_tui.core.workspace import Workspace

_SIDE_FILE = re.compile(r"-(?:wal|shm|journal)$")
_ANOTHER = "Choose another name."


class FileExists(StoreError):
    """It may be replaced, if the user says so."""


def file_stem(name: str) -> str:
    """A file name from stored text, which must not choose the folder."""
    return re.sub(r"[^\w-]+", "-", name)[:60].strip("-") or "conversation"


@contextmanager
def new_file(typed: str, workspace: Workspace, overwrite: bool = False) -> Iterator[IO[bytes]]:
    """It gets its name only when the block ends well. Until then an older file of that name stays."""
    if not typed.strip() or "\0" in typed:
        raise StoreError(repr(typed), "this is no file name", "Give the path of a file.")
    path = Path(os.path.realpath(expanded(typed)))
    try:
        _check(path, typed, workspace, overwrite)
        descriptor, unfinished = tempfile.mkstemp(".part", ".anvia-export-", path.parent)  # mode 0600
        try:
            with os.fdopen(descriptor, "wb", buffering=1 << 18) as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            _check(path, typed, workspace, overwrite)
            _name(Path(unfinished), path, overwrite)
        finally:
            Path(unfinished).unlink(missing_ok=True)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        hint = "Free some space, or export less." if full else "Check that the folder exists and is writable."
        raise StoreError(typed, str(error.strerror).lower(), f"Nothing was written. {hint}") from None


def _check(path: Path, typed: str, workspace: Workspace, overwrite: bool) -> None:
    if path.is_dir() or typed.endswith(os.sep):
        raise StoreError(typed, "this is a folder", "Give the name of a file in it.")
    if path.exists() and not path.is_file():
        raise StoreError(typed, "this is not a regular file", "Redirect the output to it instead.")
    for candidate in dict.fromkeys((path, path.with_name(_SIDE_FILE.sub("", path.name) or path.name))):
        # Asked first: opening and closing an inspected file would drop SQLite's locks on it.
        if any(_same(candidate, inspected) for inspected in _inspected(workspace)):
            raise StoreError(typed, "this belongs to a store that is being inspected", _ANOTHER)
        if _is_database(candidate):
            raise StoreError(typed, "this belongs to a SQLite database, which is never replaced", _ANOTHER)
    if path.exists() and not overwrite:
        raise FileExists(typed, "this file exists", Remedy.REPLACE_FILE)


def _name(unfinished: Path, path: Path, overwrite: bool) -> None:
    if not overwrite:
        try:
            return path.hardlink_to(unfinished)  # unlike a rename, this fails if the name was taken just now
        except FileExistsError:
            raise
        except OSError:  # a file system without hard links
            pass
    unfinished.replace(path)
    return None


def _inspected(workspace: Workspace) -> list[Path]:
    targets = (source.store.target for source in workspace.sources if source.store)
    files = [target.path for target in targets if isinstance(target, FileTarget)]
    return files + [Path(studio.db.identity) for studio in workspace.studios]


def _same(one: Path, other: Path) -> bool:
    with suppress(OSError):
        return one.samefile(other)
    return one == other


def _is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC
