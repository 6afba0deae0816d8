"""One long conversation: printing it, finding in its tabs, and following it while it grows."""

import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.harness import Bench, Result, command, process_ms
from benchmarks.harness.measure import cpu_ms
from benchmarks.harness.session import opened
from sample_data.conversation import Conversation
from sample_data.messages import assistant, call, result, tool, user
from sample_data.writing import write_memory
from tests.support.writer import append, connect

NEWEST = "thread-000199"
FIND_MS = 500
NEEDLE = "quetzal"
TABS = ("Transcript", "Messages", "Records", "Ledger", "Context")
FOLLOWED_SECONDS = 30


def run(bench: Bench) -> Iterator[Result]:
    yield from _printing(bench)
    with tempfile.TemporaryDirectory() as scratch:
        short, long = (Path(shutil.copy(bench.store(shape), scratch)) for shape in ("long", "long100k"))
        yield from _finding(long)
        early, late = _following(short)
        job = "Following a growing conversation, share of a core"
        yield Result(
            f"{job}: second half minute",
            late,
            unit="%",
            baseline=early,
            baseline_name="the first",
            target=1.5,
        )
        of_long, of_short = statistics.mean(_following(long)), statistics.mean((early, late))
        yield Result(
            f"{job}: 100,000 messages",
            of_long,
            unit="%",
            baseline=of_short,
            baseline_name="10,000",
            target=1.5,
        )


def _printing(bench: Bench) -> Iterator[Result]:
    messages = command("messages", NEWEST, "--db", bench.store("long"))
    text, as_json = process_ms(messages, [*messages, "--json"])
    yield Result(
        "`messages` to a pipe, 10,000 messages", text, baseline=as_json, baseline_name="`--json`", target=3
    )
    messages = command(
        "messages", "calls", "--db", bench.cached("calls-20000.sqlite", partial(_write_calls, 20_000))
    )
    text, as_json = process_ms(messages, [*messages, "--json"], repeat=3)
    job = "`messages` to a pipe, 20,000 parallel calls"
    yield Result(job, text, baseline=as_json, baseline_name="`--json`", target=3)


def _write_calls(calls: int, path: Path) -> None:
    asked = assistant(*(call(f"call_{n}", "look_up", {"n": n}) for n in range(calls)))
    answered = tool(*(result(f"call_{n}", "look_up", "found") for n in range(calls)))
    write_memory(path, [Conversation("calls", [user("Look them up"), asked, answered])])


def _finding(path: Path) -> Iterator[Result]:
    """From the start of each tab, straight after launch. The only match is in the very last message."""
    _append_to_newest(path, f"A {NEEDLE} at last.")
    for key, tab in enumerate(TABS, 1):
        with opened(str(path), wait=False) as terminal:
            terminal.until(NEEDLE)
            terminal.send(f"l{key}")
            terminal.until_screen(lambda screen: NEEDLE in screen)
            terminal.send("g")
            terminal.until_screen(lambda screen: NEEDLE not in screen)
            terminal.send(f"/{NEEDLE}")
            terminal.until(f"Find: {NEEDLE}")
            terminal.send("\r")
            taken_ms = terminal.until(f"{NEEDLE} at last")
            yield Result(f"Find to its first match, 100,000 messages: {tab}", taken_ms, target=FIND_MS)


def _following(path: Path) -> list[float]:
    """The percent of a core that it takes while two messages are added each second, early and then late."""
    shares = []
    with opened(str(path), "--follow") as terminal:
        terminal.until("messages · ≥")  # its first whole read is over
        for _ in range(2):
            started, cpu_at_start = time.monotonic(), cpu_ms(terminal.pid)
            while time.monotonic() < started + FOLLOWED_SECONDS:
                _append_to_newest(path, "One more.")
                terminal.burst(1)
            shares.append((cpu_ms(terminal.pid) - cpu_at_start) / (time.monotonic() - started) / 10)
    return shares


def _append_to_newest(path: Path, reply: str) -> None:
    with closing(connect(path)) as db:
        (ref,) = db.execute("SELECT id FROM anvia_memory_sessions WHERE session_id = ?", [NEWEST]).fetchone()
        append(db, ref, ["And then?", reply])
