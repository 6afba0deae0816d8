"""The inspector in a real pty at 120×40: launch, keys that repeat, what keys open, bytes sent, and memory."""

import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from benchmarks.harness import Bench, Result, command, percentile, tree_mb
from benchmarks.harness.session import DOWN, FRAME_MS, PAGE_UP, is_filled, opened, press
from tests.support.terminal import Terminal

LAUNCHES = 7
COLD_OPENINGS, WARM_OPENINGS = 3, 8
OPENING_MS = 100
BARE_APP = """
from textual.app import App
from textual.widgets import Static
class Bare(App):
    def compose(self):
        yield Static("ready")
Bare().run()
"""


class RepeatedKeys(NamedTuple):
    job: str
    shape: str
    keys: Sequence[str]
    before: str = ""
    """The keys that lead there from the first screen."""


REPEATED = [
    RepeatedKeys("down the conversations", "large", "j"),
    RepeatedKeys("down the users", "large", "j", before="h"),
    RepeatedKeys("up a line of the transcript", "long", "k", before="l"),
    RepeatedKeys("up a page of the transcript", "long", [PAGE_UP], before="l"),
    # A tab's first visit is timed among the openings.
    *(RepeatedKeys("changing tab", shape, "2341", before="2341") for shape in ("large", "long")),
    *(RepeatedKeys("changing pane", shape, "lh") for shape in ("large", "long")),
]


class Opening(NamedTuple):
    job: str
    key: str
    content: str
    """Words that are on the screen only once what it reads has been painted."""
    back: str = "m"
    is_on_large: bool = False
    """On a million messages. The others use the sample data, as they need Studio's records or scan it all."""
    before: str = ""
    """The keys that lead there, each time."""


OPENINGS = [
    Opening("Sessions", "S", "run 1 ·"),
    Opening("Traces", "t", "model.turn.1"),
    Opening("Pipelines", "p", "Pipeline run started"),
    Opening("Checks", "c", "Fix:"),
    Opening("Usage", "u", "Usage unavailable"),
    Opening("Recall", "R", "▌20"),
    Opening("Status", "s", "Capabilities"),
    Opening("the Ledger, with its cost", "4", "list prices", "1"),
    Opening("Messages", "2", '"generation"', "1"),
    Opening("Records", "3", "Role", "1"),
    Opening("Context", "5", "What takes the room", "1"),
    Opening("a repair", "w", "Verified on a copy", "\x1bk", before="j"),
    Opening("a diff", "d", "They part at", "\x1bk", before="dj"),
    Opening("Status, 1M messages", "s", "Capabilities", is_on_large=True),
    Opening("Search", "f", "Type a text", "\x1bm", is_on_large=True),
    Opening("help", "?", "Next finding", "?", is_on_large=True),
    Opening("the palette", ":", "Next finding", "\x1b", is_on_large=True),
    Opening("the export dialog", "x", "Enter export", "\x1b", is_on_large=True),
    Opening("a prompt", "/", "Filter the", "\x1b", is_on_large=True),
    Opening("another theme", "T", "Theme:", "n", is_on_large=True),
]


def run(bench: Bench) -> Iterator[Result]:
    yield from _launches(bench)
    yield from _repeated_keys(bench)
    yield from _openings(bench)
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
    for job, taken_ms in (("Launch, 1,000 messages", small), ("Launch, 1M messages", large)):
        yield Result(job, taken_ms, baseline=bare, baseline_name="bare Textual app", target=2.5)
    job = "Launch on a conversation of 10,000"
    yield Result(job, long, baseline=small, baseline_name="launch on 1,000", target=1.25)


def _repeated_keys(bench: Bench) -> Iterator[Result]:
    memory = []
    for job, shape, keys, before in REPEATED:
        with opened(str(bench.store(shape))) as terminal:
            press(terminal, before)
            terminal.burst(1)
            times = [burst.milliseconds for burst in press(terminal, [*keys] * (40 // len(keys)))]
            yield Result(f"Key to paint, p95, {shape}: {job}", percentile(times, 95), target=FRAME_MS)
            memory.append(tree_mb(terminal.pid))
    yield Result("Memory after browsing, the most", max(memory), unit="MB", target=150)


def _openings(bench: Bench) -> Iterator[Result]:
    """A cold opening is the first key of a new process, straight after its launch."""
    index = {"ANVIA_STUDIO_INDEX": str(bench.cache / "sample-index.sqlite")}
    indexing = command("recall", "index", "--demo", "--index", *index.values())
    subprocess.run(indexing, check=True, stdout=subprocess.DEVNULL)
    for opening in OPENINGS:
        source = ("--db", bench.store("large")) if opening.is_on_large else ("--demo",)
        cold, warm = [], []
        for launch in range(COLD_OPENINGS):
            with Terminal(command("tui", *source), env=index) as terminal:
                terminal.until_screen(is_filled)
                cold.append(_open_and_leave(terminal, opening))
                if not launch:
                    warm = [_open_and_leave(terminal, opening) for _ in range(WARM_OPENINGS)]
        yield Result(f"Key to content, cold, slowest: {opening.job}", max(cold), target=OPENING_MS)
        yield Result(f"Key to content, warm, slowest: {opening.job}", max(warm), target=OPENING_MS)


def _open_and_leave(terminal: Terminal, opening: Opening) -> float:
    press(terminal, opening.before)
    assert opening.content not in terminal.text, f"{opening.content!r} does not tell {opening.job} apart"
    terminal.send(opening.key)
    taken_ms = terminal.until(opening.content)
    terminal.send(opening.back)
    terminal.until_screen(lambda screen: opening.content not in screen)
    return taken_ms


def _bytes(target: str) -> Iterator[Result]:
    with opened(target) as terminal:
        yield Result("Bytes a cursor move, key held", _held(terminal, [DOWN] * 200), unit="B", target=2000)
        terminal.send("F")
        terminal.until("following")
        terminal.burst(1.5)
        yield Result("Bytes in 5 idle seconds, following", terminal.burst(5).size, unit="B", target=0)


def _held(terminal: Terminal, keys: Sequence[str]) -> float:
    """Mean bytes a key at 30 a second, scrolling included."""
    start = len(terminal.output)
    for key in keys:
        terminal.send(key)
        due = time.perf_counter() + 1 / 30
        while time.perf_counter() < due:
            terminal.burst(0.002)
    return (len(terminal.output) - start) / len(keys)
