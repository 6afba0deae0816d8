"""Reads a file made by `export --format json`."""

from pathlib import Path

from stores.errors import StoreError
from stores.readers.memory import MemoryReader


async def read_export(path: Path, label: str) -> list[MemoryReader]:
    raise StoreError(label, "not a SQLite database", "Give the agent's memory file.")
