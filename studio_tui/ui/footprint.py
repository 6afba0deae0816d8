"""Keeps the process small after it has looked at something large, and the collector's pauses short."""

import gc
from contextlib import suppress

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8


def return_large_blocks() -> None:
    """Left alone, glibc keeps freed blocks of up to 32 MB in each thread: one look at a photo cost 150 MB."""
    with suppress(ImportError, OSError, AttributeError):  # other C libraries have no such setting
        import ctypes

        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 1 << 17)  # below the size of one read from a socket
        mallopt(_M_ARENA_MAX, 1)


def collect_in_small_steps() -> None:
    """Once started. What has been loaded stays for good, and a key must not wait while it is searched."""
    gc.freeze()
    gc.set_threshold(2000, 2, 50)  # each closed dialog leaves thousands of objects in cycles
    gc.enable()
