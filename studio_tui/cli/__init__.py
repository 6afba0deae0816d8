"""The `anvia-studio` command: thin Typer commands, one group a file."""

import gc
import os
import sys


def main() -> None:
    # Start-up makes many objects and no garbage. `command` turns the collector on again.
    gc.disable()
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking for them reads every package's metadata
    try:
        from studio_tui.cli.app import run

        run(sys.argv[1:])
    except KeyboardInterrupt:  # before the command has begun
        sys.exit(130)
