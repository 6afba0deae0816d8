"""Watches a SQLite file from outside SQLite: is it usable, is it being written, has it changed?"""

import fcntl
import os
import stat
import weakref
from pathlib import Path
from typing import NamedTuple

from stores.errors import StoreError

MAGIC = b"SQLite format 3\0"
# SQLite's lock bytes: PENDING, then RESERVED, then the SHARED range.
_PENDING_BYTE = 0x4000_0000
_SHARED_FIRST, _SHARED_SIZE = _PENDING_BYTE + 2, 510


class State(NamedTuple):
    """Equal before and after a read, with no write under way at either end, means the read is whole."""

    inode: int
    size: int
    modified: int
    header: bytes
    wal: tuple[int, int] | None

    @property
    def needs_wal(self) -> bool:
        return self.header[18:19] == b"\2" and self.wal is not None and self.wal[0] > 0

    @property
    def numbering(self) -> tuple[int, bytes]:
        """Rowids can only be renumbered (by VACUUM, or a new file) when this changes."""
        return self.inode, self.header[40:44]


class _Descriptor:
    """Stays open while in use: closing any descriptor drops all of the process's locks on the file."""

    def __init__(self, path: Path) -> None:
        self.fd = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self.fd)
        self.inode = os.fstat(self.fd).st_ino
        os.lseek(self.fd, _PENDING_BYTE, os.SEEK_SET)  # where F_TEST looks


class SqliteFile:
    def __init__(self, path: Path, label: str) -> None:
        self.path = path
        self.label = label
        self._name = str(path)
        self._open: _Descriptor | None = None

    def state(self) -> State:
        try:
            info = os.stat(self._name)  # noqa: PTH116 (this runs twice in every read)
            if not stat.S_ISREG(info.st_mode):
                what = "a folder" if stat.S_ISDIR(info.st_mode) else "not a regular file"
                raise StoreError(self.label, f"this is {what}", "Give the path of the database file.")
            if self._open is None or self._open.inode != info.st_ino:
                self._open = _Descriptor(self.path)
            header = os.pread(self._open.fd, 100, 0)
        except (FileNotFoundError, NotADirectoryError):
            raise StoreError(self.label, "no such file", "Check the path, or try --demo.") from None
        except PermissionError:
            hint = "Run as a user who may read it."
            raise StoreError(self.label, "permission denied", hint) from None
        except OSError as error:
            raise StoreError(self.label, str(error.strerror).lower(), "Check the path.") from None
        wal = self._wal() if header[18:19] == b"\2" else None
        return State(info.st_ino, info.st_size, info.st_mtime_ns, header, wal)

    def is_being_written(self) -> bool:
        """SQLite changes the file only while it holds the PENDING byte."""
        return self._is_locked(1)

    def is_half_written(self) -> bool:
        """A live journal that no writer we can see is working on."""
        try:
            with open(f"{self._name}-journal", "rb", buffering=0) as journal:  # noqa: PTH123
                live = journal.read(1) not in (b"", b"\0")
        except FileNotFoundError:
            return False
        except OSError:
            live = True
        return live and not self._is_locked(2)

    def pin_wal(self) -> bool:
        """Take a WAL reader's shared lock early, and tell whether there is still a WAL to read.

        Else a writer that closes just now deletes the -wal, and our open would create one that is ours.
        In WAL mode this lock never blocks a commit, and SQLite releases it with its own.
        """
        assert self._open
        try:
            fcntl.lockf(self._open.fd, fcntl.LOCK_SH | fcntl.LOCK_NB, _SHARED_SIZE, _SHARED_FIRST)
        except OSError:
            return False
        if self.state().needs_wal:
            return True
        self.unpin_wal()
        return False

    def unpin_wal(self) -> None:
        assert self._open
        fcntl.lockf(self._open.fd, fcntl.LOCK_UN, _SHARED_SIZE, _SHARED_FIRST)

    def can_share_memory(self) -> bool:
        return Path(f"{self._name}-shm").exists() or os.access(self.path.parent, os.W_OK)

    def _is_locked(self, length: int) -> bool:
        """Asks about other processes' locks, and takes none."""
        descriptor = self._open
        assert descriptor
        try:
            os.lockf(descriptor.fd, os.F_TEST, length)
        except (PermissionError, BlockingIOError):
            return True
        except OSError:  # a file system without locks: the journal alone tells
            pass
        return False

    def _wal(self) -> tuple[int, int] | None:
        try:
            info = os.stat(f"{self._name}-wal")  # noqa: PTH116
        except FileNotFoundError:
            return None
        return info.st_size, info.st_mtime_ns
