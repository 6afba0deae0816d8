"""Where the program starts. It imports nothing heavy until Ctrl+C can be caught."""

import gc
import io
import sys


def main() -> None:
    # Start-up makes many objects and no garbage. `command` turns the collector on again.
    gc.disable()
    # Under PYTHONUNBUFFERED, the rest of a write is lost in silence when a pipe or a disk takes only a part.
    if sys.stdout and isinstance(sys.stdout.buffer, io.RawIOBase):
        sys.stdout = io.TextIOWrapper(
            io.BufferedWriter(sys.stdout.buffer),
            sys.stdout.encoding,
            sys.stdout.errors,
            line_buffering=sys.stdout.isatty(),
        )
    try:
        from studio_tui.cli.app import run

        run(sys.argv[1:])
    except KeyboardInterrupt:  # The command has not begun yet.
        sys.exit(130)
