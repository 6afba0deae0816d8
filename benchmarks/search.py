"""`search` on 1M messages, whole process and on the screen, against a one-thread LIKE scan."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.harness import Bench, Result, command, peak_mb, percentile, process_ms
from benchmarks.harness.generate import COMMON_WORD, RARE_WORD
from benchmarks.harness.scans import bare_query, keys_during, server_query
from benchmarks.harness.session import FRAME_MS, opened

BASELINE = "one-thread LIKE scan"
# LIKE is twice as quick when a word's first letter is rare, so the baseline is taken for each word.
RARE_WORDS = (RARE_WORD, "INV-2291")
OTHERS = {
    "a common word, the newest 100": [COMMON_WORD],
    "a rare Cyrillic word": ["дирижабль"],
    "a pattern with plain text in it": [r"INV-\d{4}", "--regex"],
}
SLOWEST = "cacheCreation"  # a key of the envelope: half of all rows are decoded, and none is a hit


def run(bench: Bench) -> Iterator[Result]:
    large = bench.store("large")

    def search(*words: str) -> list[str]:
        return command("search", *words, "--json", "--db", large)

    for word in RARE_WORDS:
        ours, baseline = process_ms(search(word), _like(large, word))
        yield Result(f"`search {word}`", ours, baseline=baseline, baseline_name=BASELINE, target=1.25)
    *times, baseline = process_ms(
        *(search(*words) for words in OTHERS.values()), _like(large, RARE_WORD), repeat=3
    )
    for name, ours in zip(OTHERS, times, strict=True):
        yield Result(f"`search`, {name}", ours, baseline=baseline, baseline_name=BASELINE)
    for word in (RARE_WORD, SLOWEST):
        yield Result(f"`search {word}`: memory", peak_mb(search(word)), unit="MB", target=200)
    payloads = command("search", COMMON_WORD, "--json", "--db", bench.store("payloads"))
    yield Result("`search`, a 10 MB result and 6 MB images: memory", peak_mb(payloads), unit="MB", target=200)
    yield from _on_screen(large, baseline)

    url = bench.postgres("large")
    scan = f"SELECT count(*) FROM anvia_memory_messages WHERE message::text ILIKE '%{RARE_WORD}%'"
    ours, baseline = process_ms(
        command("search", RARE_WORD, "--json", "--db", url), server_query(url, scan), repeat=3
    )
    yield Result(f"Postgres: `search {RARE_WORD}`", ours, baseline=baseline, baseline_name="ILIKE scan")


def _on_screen(store: Path, baseline: float) -> Iterator[Result]:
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
        yield Result(name, median(firsts), baseline=baseline, baseline_name=BASELINE, target=0.2)
        enter(SLOWEST, then="/")
        times, peak = keys_during(terminal, "x\x7f", seconds=2)
    yield Result("Search screen, during a scan: key to paint, p95", percentile(times, 95), target=FRAME_MS)
    yield Result("Search screen, during a scan: memory, with workers", peak, unit="MB", target=200)


def _like(path: Path, word: str) -> list[str]:
    return bare_query(path, f"SELECT count(*) FROM anvia_memory_messages WHERE message_json LIKE '%{word}%'")
