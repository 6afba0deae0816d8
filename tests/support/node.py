"""Runs scripts on the real Anvia, which is bundled in `../shared/anvia` beside the repository."""

import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

from tests.support.commands import COMMAND

ANVIA = Path(__file__).parents[3] / "shared" / "anvia"
RUNTIME = ANVIA / "runtime.mjs"
OLDEST = 22, 13
"""The first Node.js that has `node:sqlite` without a flag."""


@cache
def _version():
    if not shutil.which("node"):
        return ()
    printed = subprocess.run(["node", "--version"], capture_output=True, text=True, timeout=60).stdout
    return tuple(map(int, re.findall(r"\d+", printed)[:2]))


def require_anvia():
    """Skip the test, and say why, unless Anvia can be run."""
    if not RUNTIME.exists():
        pytest.skip(f"Anvia is not at {RUNTIME}")
    if _version() < OLDEST:
        pytest.skip("Node.js 22.13 or later is not on the PATH")


def with_real_imports(source):
    """A script whose imports of Anvia, the MCP SDK and Zod come from the bundle."""
    return re.sub(r'from "(?:@anvia/|@modelcontextprotocol/|zod)[^"]*"', f'from "{RUNTIME.as_uri()}"', source)


def run_node(script, *arguments, env=None, cwd=None):
    """What a script prints. It may be TypeScript, and finds `anvia-studio` on its PATH."""
    require_anvia()
    path = f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["node", "--no-warnings", "--experimental-strip-types", script, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | {"PATH": path} | (env or {}),
        cwd=cwd,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
