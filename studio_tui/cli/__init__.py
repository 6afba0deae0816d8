"""The `anvia-studio` command: thin Typer commands, one group a file."""

import gc
import sys


def main() -> None:
    # Start-up makes many objects and no garbage. `command` turns the collector on again.
    gc.disable()
    try:
        from studio_tui.cli.app import run

        run(sys.argv[1:])
    except KeyboardInterrupt:  # before the command has begun
        sys.exit(130)
