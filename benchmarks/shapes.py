"""Browsing in a real pty on stores of awkward shapes, in SQLite and Postgres, and across a slow network."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Result, percentile, tree_mb
from benchmarks.harness.measure import status_mb
from benchmarks.harness.session import FRAME_MS, PAGE_DOWN, PAGE_UP, opened, press
from benchmarks.postgres import DELAY_MS
from tests.support.proxy import delayed
from tests.support.terminal import Burst, Terminal

SHAPES = {
    "huge": "10M messages",
    "one-user": "one user with 50,000 conversations",
    "many-users": "100,000 users",
    "long100k": "a conversation of 100,000",
    "payloads": "a 10 MB result and 6 MB images",
}
ONE_CONVERSATION = ("long100k", "payloads")
TABS = "12345"
MIDDLE = "\x1b[<0;119;21M\x1b[<0;119;21m"
"""A click half-way down the conversation's scroll bar."""


def run(bench: Bench) -> Iterator[Result]:
    for shape, name in SHAPES.items():
        yield from _browse(str(bench.store(shape)), name, shape in ONE_CONVERSATION)
    for shape in ONE_CONVERSATION:
        yield from _browse(bench.postgres(shape), f"Postgres, {SHAPES[shape]}", is_in_one=True)
    with delayed(bench.postgres("large"), DELAY_MS) as proxy:
        yield from _browse(proxy.url, f"Postgres {DELAY_MS} ms away", is_in_one=False)


def _browse(target: str, name: str, is_in_one: bool) -> Iterator[Result]:
    with opened(target) as terminal:
        times = [burst.milliseconds for burst in (_in_one if is_in_one else _in_rails)(terminal)]
        peak = max(tree_mb(terminal.pid), status_mb(terminal.pid, "VmHWM"))
    yield Result(f"Key to paint, p95, {name}", percentile(times, 95), target=FRAME_MS)
    yield Result(f"Peak memory of browsing, {name}", peak, unit="MB", target=150)


def _in_rails(terminal: Terminal) -> list[Burst]:
    """The jumps to the ends of the rails count only for the memory."""
    bursts = press(terminal, [*"j" * 40, *"l2341h", *"h" + "jk" * 10 + "l"], pause=0.03)
    for keys in ("G", "hG"):
        terminal.send(keys)
        terminal.burst(2)
    return bursts


def _in_one(terminal: Terminal) -> list[Burst]:
    """Lines and pages from the end of each tab, after a visit to its start and its middle."""
    terminal.send("l4")
    terminal.until("input tokens", timeout=120)
    terminal.burst(1)
    bursts = []
    for tab in TABS:
        for key in (tab, "g", MIDDLE, "\r", "G"):
            terminal.send(key)
            terminal.burst(0.3)
        bursts += press(terminal, [*"k" * 5, *[PAGE_UP, PAGE_DOWN] * 4], pause=0.03)
    return bursts
