"""The installed command in a real pty, with an emulator to read its screen."""

import os
import select
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Self

import pexpect
import pyte

from tests.support.waiting import PATIENCE_SECONDS

RESTORED = (b"\x1b[?1049l", b"\x1b[?25h", b"\x1b[?1000l")
"""The normal screen, the cursor, and no mouse reports."""


class Burst(NamedTuple):
    milliseconds: float
    """From the key, or from the start, to the last of it."""
    size: int


class Terminal:
    def __init__(
        self, command: Sequence[str], size: tuple[int, int] = (120, 40), env: Mapping[str, str] | None = None
    ) -> None:
        dropped = ("NO_COLOR", "COLORFGBG", "COLUMNS", "LINES", "ANVIA_STUDIO_DB", "ANVIA_STUDIO_THEME")
        inherited = {name: value for name, value in os.environ.items() if name not in dropped}
        environment = {**inherited, "TERM": "xterm-256color", "COLORTERM": "truecolor", **(env or {})}
        self.output = b""
        self._screen = pyte.Screen(*size)
        self._emulator = pyte.ByteStream(self._screen)
        self._emulated = 0
        self._since = time.perf_counter()
        self.child = pexpect.spawn(command[0], list(command[1:]), env=environment, dimensions=size[::-1])
        self.child.delaybeforesend = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.child.isalive():
            self.child.kill(signal.SIGKILL)
            self.child.wait()
        self.child.close()

    @property
    def pid(self) -> int:
        assert self.child.pid
        return self.child.pid

    @property
    def text(self) -> str:
        return self._text_at(len(self.output))

    def send(self, keys: str) -> None:
        self._since = time.perf_counter()
        self.child.send(keys)

    def resize(self, width: int, height: int) -> None:
        self._text_at(len(self.output))
        self._screen.resize(height, width)
        self.child.setwinsize(height, width)

    def until(self, *texts: str, timeout: float = PATIENCE_SECONDS) -> float:
        """Milliseconds from the last key, or from the start, until the screen held all these texts."""
        return self.until_screen(lambda screen: all(text in screen for text in texts), timeout)

    def until_screen(self, is_ready: Callable[[str], bool], timeout: float = PATIENCE_SECONDS) -> float:
        deadline, arrivals = time.monotonic() + timeout, [(time.perf_counter(), len(self.output))]
        while time.monotonic() < deadline:
            # Emulating is slow, so it waits for a pause, and goes by when each chunk came.
            pause_by = time.monotonic() + 1
            while time.monotonic() < pause_by and self._read(0.15):
                arrivals.append((time.perf_counter(), len(self.output)))
            for at, length in arrivals:
                if is_ready(self._text_at(length)):
                    return (at - self._since) * 1000
            arrivals.clear()
            if not self.child.isalive() and not self._read(0):
                break
        raise TimeoutError(f"the screen stayed:\n{self.text}")

    def burst(self, silence: float, patience: float = 0) -> Burst:
        """Read until nothing has come for `silence` seconds. The first byte may take `patience`."""
        start, last = len(self.output), self._since
        while self._read(silence if len(self.output) > start else max(silence, patience)):
            last = time.perf_counter()
        return Burst((last - self._since) * 1000, len(self.output) - start)

    def until_silent(self, seconds: float) -> None:
        """Until nothing has come for so long. It fails if the screen keeps being painted."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._read(seconds):
            if time.monotonic() > deadline:
                raise TimeoutError("it never fell silent")

    def exit_status(self, timeout: float = PATIENCE_SECONDS) -> int | None:
        deadline = time.monotonic() + timeout
        while self._read(0.05) or self.child.isalive():
            if time.monotonic() > deadline:
                raise TimeoutError("it did not exit")
        return self.child.exitstatus

    @property
    def is_restored(self) -> bool:
        after = self.output[self.output.rfind(b"\x1b[?1049h") :]
        return all(sequence in after for sequence in RESTORED)

    def _read(self, timeout: float) -> bool:
        try:
            ready = select.select([self.child.child_fd], [], [], timeout)[0]
            data = os.read(self.child.child_fd, 1 << 20) if ready else b""
        except OSError:  # the other end has closed
            data = b""
        self.output += data
        return bool(data)

    def _text_at(self, length: int) -> str:
        self._emulator.feed(self.output[self._emulated : length])
        self._emulated = max(self._emulated, length)
        rows, columns = range(self._screen.lines), range(self._screen.columns)
        return "\n".join("".join(self._screen.buffer[y][x].data for x in columns) for y in rows)
