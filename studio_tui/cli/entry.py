"""Where the program starts. It imports nothing heavy until Ctrl+C can be caught."""

import gc
import sys


def main() -> None:
    # Start-up makes many objects and no garbage. `command` turns the collector on again.
    gc.disable()
    try:
        from studio_tui.cli.app import run

        run(sys.argv[1:])
    except KeyboardInterrupt:  # The command has not begun yet.
        sys.exit(130)
