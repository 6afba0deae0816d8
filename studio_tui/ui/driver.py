"""Textual's terminal driver, with an Esc key that answers within a frame."""

import os
from codecs import getincrementaldecoder
from select import select

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

ESC_SECONDS = 0.005
"""Arrow keys start with Esc too, but arrive whole. Textual waits 100 ms for the rest; so does $ESCDELAY."""
POLL_SECONDS = 0.1

_ESC_KEY = "\x1b[27u"


class Driver(LinuxDriver):
    def run_input_thread(self) -> None:
        parser, decode = XTermParser(), getincrementaldecoder("utf-8")(errors="replace").decode
        while not self.exit_event.is_set():
            typed = decode(os.read(self.fileno, 4096)) if self._has_input(POLL_SECONDS) else ""
            if typed == "\x1b" and "ESCDELAY" not in os.environ and not self._has_input(ESC_SECONDS):
                typed = _ESC_KEY
            for event in (*(parser.feed(typed) if typed else ()), *parser.tick()):
                self.process_message(event)

    def _has_input(self, seconds: float) -> bool:
        return bool(select([self.fileno], [], [], seconds)[0])
