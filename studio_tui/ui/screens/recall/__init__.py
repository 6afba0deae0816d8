"""Memory across conversations."""

from studio_tui.ui.screens.recall.screen import RecallScreen

__all__ = ["RecallScreen"]
