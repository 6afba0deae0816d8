"""The Sessions and Traces screens on 50,000 sessions and traces against 50, in a real pty."""

import random
import sqlite3
import statistics
import uuid
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.harness import Bench, Result, command
from sample_data.conversation import Conversation, moment
from sample_data.messages import assistant, usage, user
from sample_data.studio_writing import TableRow, write_studio
from tests.support.terminal import Terminal

MANY, FEW = 50_000, 50
REPEAT = 7
BASELINE = f"the same on {FEW}"
AGENTS = ("support", "billing", "travel", "coder")
# What is on the screen once both the list and its first record are.
SCREENS = {"Sessions": ("S", "run 1 · "), "Traces": ("t", "model.turn.2")}


def run(bench: Bench) -> Iterator[Result]:
    stores = {size: bench.cached(f"studio-{size}.sqlite", partial(_write, size)) for size in (MANY, FEW)}
    for title in SCREENS:
        rounds = [[_open_ms(path, size, title) for size, path in stores.items()] for _ in range(1 + REPEAT)]
        many, few = map(statistics.median, zip(*rounds[1:], strict=True))
        yield Result(f"open {title} on {MANY:,}", many, baseline=few, baseline_name=BASELINE, target=1.5)


def _open_ms(path: Path, size: int, title: str) -> float:
    """From the key to the paint."""
    key, record = SCREENS[title]
    with Terminal(command("--db", path)) as terminal:
        terminal.until(f"Conversations {size:,}", "All users")
        terminal.burst(0.3)
        terminal.send(key)
        return terminal.until(f"{title} {size:,} ─", record)


def _write(size: int, path: Path) -> None:
    chance = random.Random(size)
    sessions = [
        Conversation(
            str(uuid.UUID(int=chance.getrandbits(128))),
            [user(f"Where is order {number}?"), assistant("It is on its way.", tokens=(900, 40))],
            user_id=f"u_{chance.randrange(5000)}",
            agent_id=chance.choice(AGENTS),
            title=f"Order {number}",
            at=moment(minutes=number - size),
        )
        for number in range(size)
    ]
    write_studio(path, sessions, (row for one in sessions for row in _rows(one, chance.random() < 0.05)))
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA journal_mode = WAL")


def _rows(session: Conversation, failed: bool) -> Iterator[TableRow]:
    """A trace of about 9 kB, as a short real one is: its start lies behind overflow pages."""
    name, at, prompt = session.session_id, session.at, f"Where is {session.title}?"
    status, history = "error" if failed else "success", [user("Earlier words. " * 20)] * 6
    entries = [
        {"kind": "message", "role": "user", "text": prompt},
        {"kind": "message", "role": "assistant", "text": "It is on its way.", "durationMs": 900},
    ]
    observations = [
        {
            "id": f"{name}-{turn}",
            "kind": "generation",
            "name": f"model.turn.{turn}",
            "status": status,
            "startedAt": at.isoformat(),
            "durationMs": 450,
            "input": {"chatHistory": history},
            "metadata": {"usage": usage(450, 20)},
        }
        for turn in (1, 2)
    ]
    own = {"session_id": name, "status": status}
    times = {"created_at": at, "updated_at": at}
    yield "session_runs", own | times | {"run_id": f"run-{name}", "transcript_json": entries}
    cells = {
        "id": name[::-1].replace("-", ""),
        "input_json": {"prompt": user(prompt), "history": history},
        "usage_json": usage(900, 40),
        "metadata_json": {"metadata": {"agentId": session.agent_id}, "messages": history},
        "observations_json": observations,
    }
    yield "traces", own | cells | {"started_at": at, "duration_ms": 900}
