"""Runs the command as a user would: in a process of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("anvia-studio"))


def run(*arguments, env=None, **options):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ANVIA_STUDIO")}
    command = [COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=environment | (env or {}), **options)


def answer(*arguments, **options):
    """What the command prints with --json."""
    done = run(*arguments, "--json", **options)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)
