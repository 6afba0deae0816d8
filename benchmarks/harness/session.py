"""Uses the inspector in a real pty."""

import re
from collections.abc import Iterable

from benchmarks.harness.measure import command
from tests.support.terminal import Burst, Terminal

FRAME_MS = 16.7
DOWN, PAGE_UP = "\x1b[B", "\x1b[5~"
PAINTED_AFTER = 0.025
"""Seconds of silence that end a key's paint. What a debounce loads later is not counted."""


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
    """Each key's paint, at a quick typist's pace. A key that changes nothing is left out."""
    bursts = []
    for key in keys:
        terminal.send(key)
        bursts.append(terminal.burst(PAINTED_AFTER, patience=0.5))
        terminal.burst(pause)
    return [burst for burst in bursts if burst.size]
