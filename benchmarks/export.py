"""What redaction adds to an export of 1M messages, whole process."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Result, command, once_ms


def run(bench: Bench) -> Iterator[Result]:
    store = bench.store("large")
    export = command("export", "--format", "json", "--db", store)
    ours, baseline = once_ms(store, [*export, "--redact"], export)
    yield Result(
        "`export --redact`, 1M messages", ours, baseline=baseline, baseline_name="`export`", target=2.5
    )
