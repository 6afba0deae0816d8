"""`check` and `tools`, whole process, against reading and parsing every row."""

import json
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.harness import Bench, Result, command, peak_mb, percentile, process_ms
from benchmarks.harness.scans import SCAN_MB, keys_during
from benchmarks.harness.session import FRAME_MS
from tests.support.terminal import Terminal

BASELINE = "reading and json.loads of every row"
FINE = (0, 1)


def run(bench: Bench) -> Iterator[Result]:
    large = bench.store("large")
    commands = {name: command(name, "--json", "--db", large) for name in ("check", "tools")}
    *times, baseline = process_ms(*commands.values(), partial(_parse_every_row, large), repeat=3, ok=FINE)
    for name, ours in zip(commands, times, strict=True):
        yield Result(f"`{name}`, 1M messages", ours, baseline=baseline, baseline_name=BASELINE, target=2)
    yield _changed_since(large)
    # Mistral takes none of the generated call ids, so every call is a finding.
    flooded = peak_mb([*commands["check"], "--provider", "mistral"], FINE)
    yield Result("`check`, 1M messages, a finding for every call: memory", flooded, unit="MB", target=SCAN_MB)
    yield from _on_screen("1M messages", large, 50_000)
    yield from _on_screen("a conversation of 100,000 messages", bench.store("long100k"), 200)


def _changed_since(store: Path) -> Result:
    listing = command("conversations", "--json", "--db", store)
    newest = json.loads(subprocess.check_output([*listing, "--limit", "100"]))["conversations"]
    check = command("check", "--json", "--since", newest[-1]["updatedAt"], "--db", store)
    ours, baseline = process_ms(check, listing, ok=FINE)
    name = "`check --since`, 100 conversations of 1M messages"
    return Result(name, ours, baseline=baseline, baseline_name="`conversations`", target=2)


def _on_screen(name: str, store: Path, conversations: int) -> Iterator[Result]:
    """The store may have no findings to move among, so the keys that are timed type a filter."""
    with Terminal(command("tui", "--db", store)) as terminal:
        terminal.until("Transcript", "assistant")
        terminal.send("c/")
        times: list[float] = []
        peak = 0.0
        while f"{conversations:,} conversations checked" not in terminal.text:
            some, most = keys_during(terminal, "x\x7f", seconds=0.01)
            times, peak = times + some, max(peak, most)
    yield Result(f"Checks screen, {name}: key to paint, p95", percentile(times, 95), target=FRAME_MS)
    yield Result(f"Checks screen, {name}: memory, with workers", peak, unit="MB", target=SCAN_MB)


def _parse_every_row(path: Path) -> None:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as db:
        for (stored,) in db.execute("SELECT message_json FROM anvia_memory_messages"):
            json.loads(stored)
