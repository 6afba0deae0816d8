"""The time of the sample data's story."""

from datetime import UTC, datetime

NOW = datetime(2026, 12, 18, 16, 45, tzinfo=UTC)
"""Two minutes after the last message. `--demo` starts its clock here, so that the data never ages."""
