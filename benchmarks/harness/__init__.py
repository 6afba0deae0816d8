"""What every benchmark uses.

A benchmark is any module in `benchmarks/` with a docstring and `def run(bench: Bench) -> Iterator[Result]`.
"""

from benchmarks.harness.bench import Bench
from benchmarks.harness.measure import command, median_ms, once_ms, peak_mb, percentile, process_ms, tree_mb
from benchmarks.harness.report import Result

__all__ = [
    "Bench",
    "Result",
    "command",
    "median_ms",
    "once_ms",
    "peak_mb",
    "percentile",
    "process_ms",
    "tree_mb",
]
