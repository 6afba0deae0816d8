"""Watches a SQLite file from outside SQLite: is it usable, is it being written, has it changed?"""

import fcntl
import os
import stat
import struct
import sys
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from stores.errors import Remedy, StoreError

# SQLite's lock bytes: PENDING, then RESERVED, then the SHARED range.
_PENDING_BYTE = 0x4000_0000
_SHARED_FIRST, _SHARED_SIZE = _PENDING_BYTE + 2, 510
_JOURNAL_HEADER_SIZE = 28
_CLOCK_TICK_NS = 10_000_000
"""Two writes this close together may leave a file with the same time."""
_FLOCK = struct.Struct("hhqqi4x")


class FileState(NamedTuple):
    """A file as seen from outside. A read is whole if this is equal, and no one writes, at both ends."""

    inode: int
    size: int
    modified: int
    header: bytes
    wal: tuple[int, int] | None
    """The size and time of a -wal file that may hold rows."""

    @property
    def needs_wal(self) -> bool:
        return self.wal is not None

    @property
    def is_wal_mode(self) -> bool:
        return self.needs_wal or _says_wal(self.header)

    @property
    def is_cut_short(self) -> bool:
        """SQLite notices missing pages, but reads the missing end of the last one as zeros."""
        page_size = int.from_bytes(self.header[16:18])
        length = int.from_bytes(self.header[28:32]) * (65536 if page_size == 1 else page_size)
        is_length_valid = self.header[24:28] == self.header[92:96]
        return is_length_valid and not self.needs_wal and self.size < length

    @property
    def numbering(self) -> tuple[int, bytes]:
        """Rowids can only be renumbered (by VACUUM, or a new file) when this changes."""
        return self.inode, self.header[40:44]


class Journal(NamedTuple):
    """The -journal file, in which a writer keeps the old pages until its commit is complete."""

    header: bytes
    modified: int

    @property
    def is_live(self) -> bool:
        """SQLite marks it so before it first changes the database."""
        return any(self.header[:1])

    @property
    def is_ended(self) -> bool:
        """A journal that is kept after a commit is zeroed or emptied."""
        return not any(self.header)


class Writing(Enum):
    """What can be told of a writer from outside."""

    NO = auto()
    COMMIT = auto()
    """A writer is changing the file, with a live journal."""
    UNKNOWN = auto()
    """A writer holds the lock, and no journal shows whether the file holds uncommitted pages."""
    CRASHED = auto()
    """The journal is live, and no writer that we can see is working on it."""


class _Descriptor:
    """A descriptor that stays open, as closing any one drops all of the process's locks on the file."""

    def __init__(self, path: Path) -> None:
        self.fd = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self.fd)
        self.inode = os.fstat(self.fd).st_ino
        os.lseek(self.fd, _PENDING_BYTE, os.SEEK_SET)  # where F_TEST looks
        self.lock_users = 0

    def set_shared_lock(self, is_held: bool) -> None:
        if sys.platform == "linux":
            # This kind is the descriptor's, so it outlasts our other connections' unlocking and closing.
            kind = fcntl.F_RDLCK if is_held else fcntl.F_UNLCK
            flock = _FLOCK.pack(kind, os.SEEK_SET, _SHARED_FIRST, _SHARED_SIZE, 0)
            fcntl.fcntl(self.fd, fcntl.F_OFD_SETLK, flock)
        else:
            kind = fcntl.LOCK_SH | fcntl.LOCK_NB if is_held else fcntl.LOCK_UN
            fcntl.lockf(self.fd, kind, _SHARED_SIZE, _SHARED_FIRST)


class SqliteFile:
    def __init__(self, path: Path, label: str) -> None:
        self.path = path
        self.label = label
        self._name = str(path)
        self._open: _Descriptor | None = None

    def state(self) -> FileState:
        try:
            info = os.stat(self._name)  # noqa: PTH116 (this runs twice in every read)
            if not stat.S_ISREG(info.st_mode):
                what = "a folder" if stat.S_ISDIR(info.st_mode) else "not a regular file"
                raise StoreError(self.label, f"this is {what}", "Give the path of the database file.")
            if self._open is None or self._open.inode != info.st_ino:
                self._open = _Descriptor(self.path)
            header = os.pread(self._open.fd, 100, 0)
        except (FileNotFoundError, NotADirectoryError):
            raise StoreError(self.label, "no such file", Remedy.CHECK_PATH) from None
        except PermissionError:
            hint = "Run as a user who may read it."
            raise StoreError(self.label, "permission denied", hint) from None
        except OSError as error:
            raise StoreError(self.label, str(error.strerror).lower(), Remedy.CHECK_PATH) from None
        # A writer adopts a stray -wal whatever the header says, and then there is a -shm as well.
        wal = self._wal() if _says_wal(header) or self.has_shm() else None
        return FileState(info.st_ino, info.st_size, info.st_mtime_ns, header, wal)

    def writing(self, state: FileState, journal: Journal | None) -> Writing:
        """SQLite changes the file only while it holds the PENDING byte, which we can ask about."""
        if journal and journal.is_live:
            if self._is_locked(1):
                return Writing.COMMIT
            return Writing.NO if self._is_locked(2) else Writing.CRASHED
        if not self._is_locked(1) or (journal and self._shows_no_change(journal, state)):
            return Writing.NO
        return Writing.UNKNOWN

    def journal(self) -> Journal | None:
        """A journal that we cannot read counts as live."""
        try:
            with open(f"{self._name}-journal", "rb", buffering=0) as file:  # noqa: PTH123
                return Journal(file.read(_JOURNAL_HEADER_SIZE), os.fstat(file.fileno()).st_mtime_ns)
        except FileNotFoundError:
            return None
        except OSError:
            return Journal(b"?", 0)

    @contextmanager
    def shared_lock(self) -> Iterator[bool]:
        """Hold a WAL reader's shared lock, which blocks no commit. It gives False if a writer has the file.

        A writer that closes meanwhile leaves its -wal in place. So a short visit cannot go unnoticed, and
        our own open never creates a -wal that would be ours.
        """
        descriptor = self._open
        assert descriptor
        is_free = True
        try:
            descriptor.set_shared_lock(True)
        except (PermissionError, BlockingIOError):
            is_free = False
        except OSError:  # a file system without locks
            pass
        descriptor.lock_users += 1
        try:
            yield is_free
        finally:
            descriptor.lock_users -= 1
            if not descriptor.lock_users:
                with suppress(OSError):
                    descriptor.set_shared_lock(False)

    def has_shm(self) -> bool:
        return os.access(f"{self._name}-shm", os.F_OK)

    def can_share_memory(self) -> bool:
        return self.has_shm() or os.access(self.path.parent, os.W_OK)

    def is_ours(self) -> bool:
        """Whether a side file that SQLite makes for us would get the database's owner."""
        assert self._open
        return os.geteuid() in (0, os.fstat(self._open.fd).st_uid)

    def _is_locked(self, length: int) -> bool:
        """Whether another process has locked these bytes. Asking takes no lock."""
        descriptor = self._open
        assert descriptor
        try:
            os.lockf(descriptor.fd, os.F_TEST, length)
        except (PermissionError, BlockingIOError):
            return True
        except OSError:  # a file system without locks: the journal alone tells
            pass
        return False

    def _shows_no_change(self, journal: Journal, state: FileState) -> bool:
        """Whether a locked file is still as it was committed, going by a journal that is not live.

        A journal that is older than the file was left by someone else, and shows nothing: the writer
        that has the lock may keep its own in memory, or none.
        """
        if journal.modified < state.modified:
            return False
        if not journal.is_ended:  # The writer is syncing it, and that wait is most of our time to read.
            return True
        # In exclusive locking mode the lock outlasts the commit, and only its time shows the next one.
        is_at_rest = time.time_ns() - state.modified > _CLOCK_TICK_NS
        return is_at_rest and (journal.modified > state.modified or self._lock_holder_has_journal_open())

    def _lock_holder_has_journal_open(self) -> bool:
        """False if it cannot be told: off Linux, or for another user's or container's process."""
        assert self._open
        if sys.platform == "linux":
            with suppress(OSError):
                asked = _FLOCK.pack(fcntl.F_RDLCK, os.SEEK_SET, _PENDING_BYTE, 1, 0)
                *_, holder = _FLOCK.unpack(fcntl.fcntl(self._open.fd, fcntl.F_GETLK, asked))
                return any(
                    one.samefile(f"{self._name}-journal") for one in Path(f"/proc/{holder}/fd").iterdir()
                )
        return False

    def _wal(self) -> tuple[int, int] | None:
        try:
            info = os.stat(f"{self._name}-wal")  # noqa: PTH116
        except FileNotFoundError:
            return None
        return (info.st_size, info.st_mtime_ns) if info.st_size else None


def _says_wal(header: bytes) -> bool:
    return header[18:19] == b"\2"
