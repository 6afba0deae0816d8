"""The Memory screen: rails on the left, the open conversation in its tabs on the right."""

from studio_tui.ui.screens.memory.screen import MemoryScreen

__all__ = ["MemoryScreen"]
