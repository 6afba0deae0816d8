"""Speed beside a baseline taken in the same run. `python -m benchmarks --help` says how to run them."""
