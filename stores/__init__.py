"""Reads the databases that agents write, and never changes them."""

from stores.errors import StoreError
from stores.protocols import MemoryInspector

__all__ = ["MemoryInspector", "StoreError"]
