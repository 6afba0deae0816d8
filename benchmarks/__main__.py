"""Run benchmarks, and print a Markdown table of each result beside its target."""

import argparse
import compileall
import importlib
import os
import pkgutil
import sys
from pathlib import Path

from platformdirs import user_cache_path

import benchmarks
from benchmarks.harness import Bench
from benchmarks.harness.report import HEADER


def main() -> int:
    modules = [each.name for each in pkgutil.iter_modules(benchmarks.__path__)]
    known = [name for name in modules if name not in ("__main__", "harness")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(known)}")
    cache = user_cache_path("anvia-studio-benchmarks")
    parser.add_argument("--cache", type=Path, default=cache, help="where generated stores are kept")
    parser.add_argument("--stores", type=Path, help="a folder of ready stores, such as large.sqlite")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"no benchmark named {', '.join(sorted(unknown))}; choose from {', '.join(known)}")

    for package in ("stores", "studio_tui"):  # as an install does; PYTHONDONTWRITEBYTECODE would prevent it
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    os.environ["ANVIA_STUDIO_INDEX"] = str(options.cache / "no-index.sqlite")  # not the user's own
    bench, missed = Bench(options.cache, options.stores), False
    print(HEADER)
    with bench.cleanup:
        for name in options.names or known:
            for result in importlib.import_module(f"benchmarks.{name}").run(bench):
                print(result.row(), flush=True)
                missed |= result.is_missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
