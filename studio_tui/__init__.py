"""A terminal inspector for what AI agents remember."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from studio_tui.core.project.agents import Agent
    from studio_tui.studio import Studio

__all__ = ["Agent", "Studio"]

_HOMES = {"Agent": "studio_tui.core.project.agents", "Studio": "studio_tui.studio"}


def __getattr__(name: str) -> Any:
    """Every command imports this package, so its exports load on first use."""
    from importlib import import_module

    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
