"""A long LangGraph thread beside a short one, and our commands beside LangGraph's own API.

The second needs `langgraph` and `langgraph-checkpoint-sqlite`, here or in the Python at $LANGGRAPH_PYTHON.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from benchmarks.frameworks import TURNS, chats, launch_ms
from benchmarks.harness import Bench, Result, command, process_ms
from tests.support.frameworks.chats import FrameworkStore
from tests.support.frameworks.registry import FRAMEWORKS

CHECKPOINTS, CHECKPOINTS_A_CHAT = 2000, 27
THREADS = 1000
"""LangGraph can list threads only by loading every checkpoint, so a large store would take it minutes."""

_SAVER = """
import sqlite3, sys
from langgraph.checkpoint.sqlite import SqliteSaver
saver = SqliteSaver(sqlite3.connect(sys.argv[1], check_same_thread=False))
"""
_LIST = f"""{_SAVER}
assert len({{one.config["configurable"]["thread_id"] for one in saver.list(None)}}) == {THREADS}
"""
_OPEN = f"""{_SAVER}
assert saver.get({{"configurable": {{"thread_id": "chat-0"}}}})["channel_values"]["messages"][{TURNS}].content
"""
"""This is its fastest way: `get_state` also needs a graph, which takes longer to import."""


def run(bench: Bench) -> Iterator[Result]:
    for name in ("langgraph", "langgraph-delta"):
        long, short = (
            bench.cached(f"{name}-thread-{length}.sqlite", partial(_write_thread, name, length))
            for length in (CHECKPOINTS // CHECKPOINTS_A_CHAT + 1, 1)
        )
        printing = (command("messages", "chat-0", "--limit", "20", "--db", store) for store in (long, short))
        for job, (ours, baseline) in {
            "on the screen": launch_ms(long, short),
            "`messages --limit 20`": process_ms(*printing),
        }.items():
            title = f"{name}: a thread of {CHECKPOINTS:,} checkpoints, {job}"
            yield Result(title, ours, baseline=baseline, baseline_name="a short one", target=1.5)
    yield from _beside_langgraph(bench)


def _beside_langgraph(bench: Bench) -> Iterator[Result]:
    python = os.environ.get("LANGGRAPH_PYTHON", sys.executable)
    if subprocess.run([python, "-c", _SAVER, ":memory:"], capture_output=True).returncode:
        print("Skipped the rows beside LangGraph's own API: LangGraph is not installed.", file=sys.stderr)
        return
    store = bench.cached(f"langgraph-{THREADS}-threads.sqlite", _write_threads)
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copy(store, folder)  # LangGraph's saver writes to the file that it opens.
        for job, arguments, script in (
            (f"listing {THREADS:,} threads", ("conversations", "--limit", "0"), _LIST),
            ("opening a thread", ("messages", "chat-0"), _OPEN),
        ):
            ours, theirs = process_ms(
                command(*arguments, "--json", "--db", store), [python, "-c", script, copy]
            )
            yield Result(f"langgraph: {job}", ours, baseline=theirs, baseline_name="its own API", target=0.5)


def _write_thread(name: str, length: int, path: Path) -> None:
    """One thread with the turns of so many chats. Nothing is summarised, so its messages grow too."""
    joined = list(islice(chats(), length))
    turns = list(chain.from_iterable(chat.turns for chat in joined))
    FrameworkStore(FRAMEWORKS[name], path).create().add([replace(joined[0], turns=turns)])


def _write_threads(path: Path) -> None:
    FrameworkStore(FRAMEWORKS["langgraph"], path).create().add(islice(chats(), THREADS))
