"""`search` on 1M messages, less the start-up that `sources` shows, against a one-thread LIKE scan."""

from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.harness import Bench, Result, command, peak_mb, percentile, process_ms
from benchmarks.harness.generate import COMMON_WORD, RARE_WORD
from benchmarks.harness.measure import Command
from benchmarks.harness.scans import SCAN_MB, bare_query, keys_during, server_query
from benchmarks.harness.session import FRAME_MS, opened


class TimedSearch(NamedTuple):
    arguments: list[str]
    like: str
    """What the baseline looks for. LIKE is twice as quick when the first letter is rare and ASCII."""
    target: float


BASELINE = "one-thread LIKE scan"
SEARCHES = (
    TimedSearch([RARE_WORD], RARE_WORD, 1),
    TimedSearch(["INV-2291"], "INV-2291", 1),
    TimedSearch([COMMON_WORD], COMMON_WORD, 1),
    TimedSearch([r"INV-\d{4}", "--regex"], "INV-", 1),
    TimedSearch(["дирижабль"], RARE_WORD, 1.5),
    TimedSearch(["飛行船"], RARE_WORD, 1.5),
    TimedSearch(["Überweisung"], RARE_WORD, 1.5),
)
FIRST_HITS_MS = 100
SLOWEST = "cacheCreation"  # a key of the envelope: half of all rows are decoded, and none is a hit


def run(bench: Bench) -> Iterator[Result]:
    large, url = bench.store("large"), bench.postgres("large")
    for arguments, like, target in SEARCHES:
        ours, baseline = _less_start_up(large, arguments, _like(large, like))
        job = f"`search {' '.join(arguments)}`, less start-up"
        yield Result(job, ours, baseline=baseline, baseline_name=BASELINE, target=target)
    scan = f"SELECT count(*) FROM anvia_memory_messages WHERE message::text ILIKE '%{RARE_WORD}%'"
    on_one_thread = server_query(url, scan, max_parallel_workers_per_gather="0")
    ours, baseline = _less_start_up(url, [RARE_WORD], on_one_thread, repeat=3)
    job = f"Postgres: `search {RARE_WORD}`, less start-up"
    yield Result(job, ours, baseline=baseline, baseline_name="one-thread ILIKE scan", target=1)

    payloads = peak_mb(command("search", COMMON_WORD, "--json", "--db", bench.store("payloads")))
    yield Result("`search`, a 10 MB result and 6 MB images: memory", payloads, unit="MB", target=SCAN_MB)
    yield from _on_screen(large)


def _less_start_up(
    store: Path | str, arguments: list[str], baseline: Command | Callable[[], object], repeat: int = 5
) -> tuple[float, float]:
    search, sources = (
        command(*words, "--json", "--db", store) for words in (["search", *arguments], ["sources"])
    )
    ours, start_up, theirs = process_ms(search, sources, baseline, repeat=repeat)
    return ours - start_up, theirs


def _on_screen(store: Path) -> Iterator[Result]:
    with opened(str(store)) as terminal:

        def enter(text: str, then: str = "") -> None:
            for keys in ("f", text):
                terminal.send(keys)
                terminal.burst(0.2)
            terminal.send(f"\r{then}")

        firsts = []
        for _ in range(5):
            enter(COMMON_WORD)
            firsts.append(terminal.until(" · #"))
            terminal.until("hits · + shows more")
            enter(RARE_WORD * 2)
            terminal.until("No hits")
        name = "Search screen: Enter to a common word's first hits"
        yield Result(name, median(firsts), target=FIRST_HITS_MS)
        enter(SLOWEST, then="/")
        times, peak = keys_during(terminal, "x\x7f", seconds=2)
    yield Result("Search screen, during a scan: key to paint, p95", percentile(times, 95), target=FRAME_MS)
    yield Result("Search screen, during a scan: memory, with workers", peak, unit="MB", target=SCAN_MB)


def _like(path: Path, word: str) -> list[str]:
    return bare_query(path, f"SELECT count(*) FROM anvia_memory_messages WHERE message_json LIKE '%{word}%'")
