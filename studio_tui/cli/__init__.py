"""The `anvia-studio` command: thin Typer commands, one group a file."""

from studio_tui.cli.entry import main

__all__ = ["main"]
