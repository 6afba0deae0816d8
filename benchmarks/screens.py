"""The inspector in a real pty at 120×40: launch, key to paint, bytes sent, and memory."""

import statistics
import sys
import time
from collections.abc import Iterator, Sequence

from benchmarks.harness import Bench, Result, percentile, tree_mb
from benchmarks.harness.session import DOWN, FRAME_MS, PAGE_UP, is_filled, opened, press
from tests.support.terminal import Terminal

LAUNCHES = 9
BARE_APP = """
from textual.app import App
from textual.widgets import Static
class Bare(App):
    def compose(self):
        yield Static("ready")
Bare().run()
"""
KEYS = {
    "down the conversations": ("", "j"),
    "down the users": ("h", "j"),
    "up a line of the transcript": ("ll", "k"),
    "up a page of the transcript": ("", PAGE_UP),
    "changing tab": ("", "2341"),
    "changing pane": ("", "hl"),
}
OPENED = {
    "changing screen": "Sm",
    "opening and closing help": "??",
    "the palette, and Esc": ":\x1b",
    "the export dialog, and Esc": "x\x1b",
    "a prompt, and Esc": "/\x1b",
}
ONE_PAINT = 0.002
"""Seconds of silence that end a paint of the whole screen."""
LEAST_PAINT = 200
"""Bytes. Fewer only set the cursor or the mouse pointer."""


def run(bench: Bench) -> Iterator[Result]:
    yield from _launches(bench)
    for shape in ("large", "long"):
        yield from _keys(str(bench.store(shape)), shape)
    yield from _opening(str(bench.store("large")))
    yield from _bytes(str(bench.store("large")))


def _launches(bench: Bench) -> Iterator[Result]:
    """Until the rails are filled and the newest conversation is on the screen."""
    times: dict[str, list[float]] = {name: [] for name in ("bare", "small", "large", "long")}
    for _ in range(1 + LAUNCHES):
        for name, taken in times.items():
            if name == "bare":
                with Terminal([sys.executable, "-c", BARE_APP]) as terminal:
                    taken.append(terminal.until("ready"))
            else:
                with opened(str(bench.store(name)), wait=False) as terminal:
                    taken.append(terminal.until_screen(is_filled))
    bare, small, large, long = (statistics.median(taken[1:]) for taken in times.values())
    yield Result("Launch, 1,000 messages", small, baseline=bare, baseline_name="bare Textual app")
    yield Result("Launch, 1M messages", large, baseline=bare, baseline_name="bare Textual app", target=3)
    job = "Launch on a conversation of 10,000"
    yield Result(job, long, baseline=small, baseline_name="launch on 1,000", target=1.25)


def _keys(target: str, shape: str) -> Iterator[Result]:
    with opened(target) as terminal:
        for job, (before, keys) in KEYS.items():
            # The rails are long in one store, and the transcript in the other.
            if job.startswith("down" if shape == "long" else "up"):
                terminal.send(before)
                continue
            terminal.send(before)
            terminal.burst(0.5)
            bursts = press(terminal, [keys] * 60 if keys == PAGE_UP else keys * (60 // len(keys)))
            slowest = percentile([burst.milliseconds for burst in bursts], 95)
            yield Result(f"Key to paint, p95, {shape}: {job}", slowest, target=FRAME_MS)
        yield Result(f"Memory after browsing, {shape}", tree_mb(terminal.pid), unit="MB", target=100)


def _opening(target: str) -> Iterator[Result]:
    """Keys that open something. What a screen reads on its first visit comes in a later paint."""

    def first_paints(terminal: Terminal, keys: str) -> list[float]:
        times = []
        for key in keys:
            terminal.send(key)
            while (burst := terminal.burst(ONE_PAINT, patience=5)).size < LEAST_PAINT:
                assert burst.size, f"{key!r} painted nothing"
            times.append(burst.milliseconds)
            terminal.burst(0.3)
        return times

    visits = []
    for _ in range(4):
        for keys in ("StpRsf", "c", "u"):  # the last two start scans, which would slow the others
            with opened(target) as terminal:
                terminal.burst(1)
                visits += first_paints(terminal, keys)
    yield Result("Key to paint, p95: first visit to a screen", percentile(visits, 95), target=FRAME_MS)
    with opened(target, wait=False) as terminal:
        terminal.until_screen(is_filled)
        terminal.burst(0.02)
        yield Result("The same straight after launch: Recall, the slowest", first_paints(terminal, "R")[0])
    with opened(target) as terminal:
        terminal.burst(1)
        for job, keys in OPENED.items():
            slowest = percentile(first_paints(terminal, keys * 12), 95)
            yield Result(f"Key to paint, p95: {job}", slowest, target=FRAME_MS)
        yield Result("Changing the theme, slowest", max(first_paints(terminal, "TTT")))


def _bytes(target: str) -> Iterator[Result]:
    with opened(target) as terminal:
        yield Result("Bytes a cursor move, key held", _held(terminal, [DOWN] * 200), unit="B", target=2000)
        terminal.burst(1)
        sizes = []
        for _ in range(30):
            terminal.send(DOWN)
            sizes.append(terminal.burst(0.4).size)
        yield Result("Bytes to move and show that conversation", statistics.mean(sizes), unit="B")
        terminal.send("F")
        terminal.burst(1.5)
        cpu = _cpu_ms(terminal.pid)
        yield Result("Bytes in 5 idle seconds, following", terminal.burst(5).size, unit="B", target=0)
        yield Result("CPU in those seconds", _cpu_ms(terminal.pid) - cpu)


def _held(terminal: Terminal, keys: Sequence[str]) -> float:
    """Mean bytes a key at 30 a second, scrolling included."""
    start = len(terminal.output)
    for key in keys:
        terminal.send(key)
        due = time.perf_counter() + 1 / 30
        while time.perf_counter() < due:
            terminal.burst(0.002)
    return (len(terminal.output) - start) / len(keys)


def _cpu_ms(pid: int) -> float:
    with open(f"/proc/{pid}/stat") as stat:  # noqa: PTH123
        return 10.0 * sum(map(int, stat.read().rpartition(")")[2].split()[11:13]))
