"""The only module that uses private names of Textual. There are two, and each has a test.

`_xterm_parser` lets us read the keyboard ourselves, so that Esc is neither late nor lost over SSH.
`App._fatal_error` prints a crash, and Textual's own would show local variables, and so a password.
"""

import asyncio
import os
import re
import signal
import traceback
from codecs import getincrementaldecoder
from contextlib import suppress
from select import select
from time import monotonic
from typing import Any

from textual._xterm_parser import XTermParser
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver

from stores.targets import mask
from studio_tui.render.text import safe

ESC_SECONDS = 0.002
"""Arrow keys start with Esc too, but arrive whole. Textual waits 100 ms for the rest; so does $ESCDELAY."""
POLL_SECONDS = 0.1

_ESC_KEY = "\x1b[27u"
# Not before what starts a sequence, nor before the three that edit words: Alt+b, Alt+f and Alt+Backspace.
_ESC_BEFORE_A_KEY = re.compile(r"(?P<paste>\x1b\[200~.*?(?:\x1b\[201~|\Z))|\x1b(?=[^][Obf\x7f])", re.DOTALL)


class MaskedCrashApp(App[None], inherit_bindings=False):
    """An app whose crash prints a plain traceback, with passwords masked."""

    def _fatal_error(self) -> None:
        lines = traceback.format_exc().splitlines()
        self.panic(safe("\n".join(map(mask, lines))))


class TerminalDriver(LinuxDriver):
    """Textual's driver, with an Esc that answers at once, and an end when the terminal goes."""

    def __init__(self, app: App[Any], **options: Any) -> None:
        super().__init__(app, **options)
        self.app, self.loop = app, asyncio.get_running_loop()
        self._is_suspended = False

    def run_input_thread(self) -> None:
        self._is_suspended = False
        parser, decode = XTermParser(), getincrementaldecoder("utf-8")(errors="replace").decode
        is_early = self._has_input(0)
        while not self.exit_event.is_set():
            if self._has_input(POLL_SECONDS):
                if not (data := self._read()):
                    return self._hang_up()
                # Before it was in raw mode, the terminal turned each Enter into a line feed.
                typed, is_early = decode(data.replace(b"\n", b"\r") if is_early else data), False
                if "ESCDELAY" not in os.environ:
                    typed = self._with_esc_keys(typed)
                came_at = monotonic()
                for event in parser.feed(typed) if typed else ():
                    event.time = came_at  # what came together is a burst, however slowly it is parsed
                    self.process_message(event)
            for event in parser.tick():
                self.process_message(event)
        return None

    def suspend_application_mode(self) -> None:
        super().suspend_application_mode()
        self._is_suspended = True

    def resume_application_mode(self) -> None:
        """A hang-up sends SIGCONT too, and a second reader of the keys would never be stopped."""
        if self._is_suspended and self.app.return_code is None:
            super().resume_application_mode()

    def _with_esc_keys(self, typed: str) -> str:
        """Over SSH, Esc comes in one packet with the keys after it, which would then pass for Alt."""
        typed = _ESC_BEFORE_A_KEY.sub(lambda found: found["paste"] or _ESC_KEY, typed)
        if typed.endswith("\x1b") and not self._has_input(ESC_SECONDS):
            return typed[:-1] + _ESC_KEY
        return typed

    def _has_input(self, seconds: float) -> bool:
        return bool(select([self.fileno], [], [], seconds)[0])

    def _read(self) -> bytes:
        with suppress(OSError):
            return os.read(self.fileno, 4096)
        return b""

    def _hang_up(self) -> None:
        """Under nohup or sudo no signal may come. What is still to be painted goes nowhere."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        self.loop.call_soon_threadsafe(self.app.exit, None, 128 + signal.SIGHUP)
