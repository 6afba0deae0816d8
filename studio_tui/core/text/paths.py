"""Paths as people type them."""

import os
from pathlib import Path


def expanded(typed: str | Path) -> Path:
    """With `~` spelled out. That of an unknown user stays as it is, where pathlib would raise."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111
