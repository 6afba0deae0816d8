"""The sample data behind `--demo`, and builders for stores. Every person and shop in it is invented."""

from sample_data.clock import NOW

__all__ = ["NOW"]
