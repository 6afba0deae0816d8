"""`usage`, with its cost, on 1M messages, against a plain json_extract sum."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Result, command, percentile, process_ms
from benchmarks.harness.scans import SCAN_MB, bare_query, keys_during, server_query
from benchmarks.harness.session import FRAME_MS, opened
from stores.models.generation import COUNTERS

BASELINE = "json_extract sum by model"
GROUPINGS = ("model", "day", "user", "conversation")


def _at(path: str) -> str:
    return f"json_extract(message_json, '$.metadata.anvia.generation.{path}')"


_SUMS = ", ".join(f"sum({_at(f'usage.{name}')})" for name in COUNTERS)
PLAIN_SUM = f"""
    SELECT coalesce({_at("modelId")}, {_at("model")}), {_SUMS}
    FROM anvia_memory_messages WHERE role = 'assistant' GROUP BY 1"""
_SERVER_SUMS = ", ".join(
    f"sum((message #>> '{{metadata,anvia,generation,usage,{name}}}')::bigint)" for name in COUNTERS
)
SERVER_SUM = f"SELECT {_SERVER_SUMS} FROM anvia_memory_messages WHERE role = 'assistant'"


def run(bench: Bench) -> Iterator[Result]:
    large = bench.store("large")
    commands = [command("usage", "--by", by, "--json", "--db", large) for by in GROUPINGS]
    *times, baseline = process_ms(*commands, bare_query(large, PLAIN_SUM), repeat=5)
    for by, ours in zip(GROUPINGS, times, strict=True):
        yield Result(f"`usage --by {by}`", ours, baseline=baseline, baseline_name=BASELINE, target=0.75)

    with opened(str(large)) as terminal:
        times, peak = [], 0.0
        for tab in ("u", "2", "3"):  # each starts a scan; the keys that are timed type a filter
            terminal.send(f"{tab}/")
            terminal.burst(0.02, patience=1)
            some, most = keys_during(terminal, "x\x7f", seconds=1)
            times, peak = times + some, max(peak, most)
            terminal.send("\x1b")
            terminal.until("Tokens")
    yield Result("Usage screen, during a scan: key to paint, p95", percentile(times, 95), target=FRAME_MS)
    yield Result("Usage screen, during a scan: memory, with workers", peak, unit="MB", target=SCAN_MB)

    url = bench.postgres("large")
    ours, baseline = process_ms(
        command("usage", "--json", "--db", url), server_query(url, SERVER_SUM), repeat=3
    )
    yield Result("Postgres: `usage`", ours, baseline=baseline, baseline_name="a plain sum", target=1.5)
