"""Browsing in a real pty on stores of awkward shapes, in SQLite and Postgres, and across a slow network."""

import statistics
from collections.abc import Iterator

from benchmarks.harness import Bench, Result, percentile, tree_mb
from benchmarks.harness.measure import status_mb
from benchmarks.harness.session import FRAME_MS, PAGE_DOWN, PAGE_UP, is_filled, opened, press
from benchmarks.postgres import DELAY_MS
from tests.support.proxy import delayed
from tests.support.terminal import Terminal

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
    small = _launch_ms(str(bench.store("small")))

    def browse(target: str, name: str, is_in_one: bool = False) -> Iterator[Result]:
        yield Result(f"Launch, {name}", _launch_ms(target), baseline=small, baseline_name="launch on 1,000")
        with opened(target) as terminal:
            yield from (_in_one if is_in_one else _in_rails)(terminal, name)
            yield Result(f"Peak memory, {name}", _peak_mb(terminal.pid), unit="MB", target=150)

    for shape, name in SHAPES.items():
        yield from browse(str(bench.store(shape)), name, shape in ONE_CONVERSATION)
    for shape, name in SHAPES.items():
        yield from browse(bench.postgres(shape), f"Postgres, {name}", shape in ONE_CONVERSATION)
    with delayed(bench.postgres("large"), DELAY_MS) as proxy:
        yield from browse(proxy.url, f"Postgres {DELAY_MS} ms away")


def _launch_ms(target: str) -> float:
    times = []
    for _ in range(4):
        with opened(target, wait=False) as terminal:
            times.append(terminal.until_screen(is_filled, timeout=120))
    return statistics.median(times[1:])


def _in_rails(terminal: Terminal, name: str) -> Iterator[Result]:
    bursts = press(terminal, [*"j" * 40, *"l2341h", *"h" + "jk" * 10 + "l"], pause=0.03)
    yield _keys([burst.milliseconds for burst in bursts], name)
    terminal.burst(2)
    yield Result(f"To the last conversation, {name}", _settled(terminal, "G", 3))
    _settled(terminal, "hG", 3)


def _in_one(terminal: Terminal, name: str) -> Iterator[Result]:
    terminal.send("l4")
    terminal.until("input tokens", timeout=120)
    terminal.burst(1)
    jumps, keys = [], []
    for tab in TABS:
        jumps += [_settled(terminal, key) for key in (tab, "g", MIDDLE, "\r", "G")]
        keys += [
            burst.milliseconds for burst in press(terminal, [*"k" * 5, *[PAGE_UP, PAGE_DOWN] * 4], pause=0.03)
        ]
    yield Result(f"Slowest jump to a tab, its start, middle or end, {name}", max(jumps))
    yield _keys(keys, name)
    finds = []
    for tab in TABS:
        _settled(terminal, f"{tab}g/{tab}absent")
        terminal.send("\r")
        finds.append(terminal.until(f"“{tab}absent”", timeout=120))
    yield Result(f"Slowest find through all of a tab, {name}", max(finds))


def _keys(times: list[float], name: str) -> Result:
    return Result(f"Key to paint, p95, {name}", percentile(times, 95), target=FRAME_MS)


def _settled(terminal: Terminal, keys: str, silence: float = 0.6) -> float:
    """Until the last paint that these keys lead to."""
    terminal.send(keys)
    return terminal.burst(silence).milliseconds


def _peak_mb(pid: int) -> float:
    return max(tree_mb(pid), status_mb(pid, "VmHWM"))
