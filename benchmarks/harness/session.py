"""Uses the inspector in a real pty."""

import re
import time
from collections.abc import Iterable

from benchmarks.harness.measure import command
from tests.support.terminal import Burst, Terminal

FRAME_MS = 16.7
DOWN, PAGE_UP, PAGE_DOWN = "\x1b[B", "\x1b[5~", "\x1b[6~"
ONE_PAINT = 0.003
"""Seconds of silence that end a paint."""
OWN_PAINTS = 0.04
"""Seconds after a key in which a further paint counts as its own. A debounced load starts later."""
UNPAINTED_AFTER = 0.5


def is_usable(screen: str) -> bool:
    """The conversations are listed and the newest is drawn. The users may still be being counted."""
    return all(re.search(title, screen) for title in (r"Conversations \d", r"\d messages?"))


def is_filled(screen: str) -> bool:
    """The rails have their counts and rows, and the conversation is drawn."""
    titles = (r"Users \d", r"Conversations \d", r"\d messages?", "All users")
    return all(re.search(title, screen) for title in titles) and "Reading…" not in screen


def opened(target: str, *arguments: str, wait: bool = True) -> Terminal:
    terminal = Terminal(command("tui", "--db", target, *arguments))
    if wait:
        terminal.until_screen(is_filled, timeout=120)
        terminal.burst(1)
    return terminal


def press(terminal: Terminal, keys: Iterable[str], pause: float = 0.1) -> list[Burst]:
    """Each key's paint, at a quick typist's pace. One that paints nothing counts as half a second."""
    bursts = []
    for key in keys:
        terminal.send(key)
        sent_at, burst = time.perf_counter(), terminal.burst(ONE_PAINT, patience=UNPAINTED_AFTER)
        while (left := sent_at + OWN_PAINTS - time.perf_counter()) > 0:
            if (later := terminal.burst(ONE_PAINT, patience=left)).size:
                burst = Burst(later.milliseconds, burst.size + later.size)
        bursts.append(burst if burst.size else Burst(UNPAINTED_AFTER * 1000, 0))
        terminal.burst(pause)
    return bursts
