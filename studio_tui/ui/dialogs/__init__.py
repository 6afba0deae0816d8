"""Panes that open over a screen."""
