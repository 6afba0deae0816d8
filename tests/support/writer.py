"""An agent in another process, writing as Anvia's memory adapter does: no busy timeout, and no retry."""

import json
import select
import sqlite3
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

SESSION_ID = "live"


@dataclass
class Tally:
    """Filled in when the writer has stopped."""

    appended: int = 0
    failed: int = 0
    wait_for_failure: Callable[[], object] | None = None
    """Blocks until an append has failed."""


@contextmanager
def live_writer(path, pause=0.0, synchronous="FULL"):
    """Appends a user and an assistant message in each commit to the conversation `live`, flat out."""
    command = [sys.executable, __file__, str(path), str(pause), synchronous]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as writer:
        assert writer.stdout.readline() == "writing\n"
        tally = Tally(wait_for_failure=writer.stdout.readline)
        try:
            yield tally
        finally:
            tally.appended, tally.failed = map(int, writer.communicate("stop\n", timeout=60)[0].split()[-2:])


def append(db: sqlite3.Connection, ref: str = SESSION_ID, texts: Sequence[str] | None = None) -> None:
    """One commit. The session's metadata counts its messages, so that a torn read would show."""
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    db.execute("BEGIN IMMEDIATE")
    last = "SELECT coalesce(max(position) + 1, 0) FROM anvia_memory_messages WHERE memory_session_id = ?"
    (position,) = db.execute(last, [ref]).fetchone()
    db.execute(
        "INSERT INTO anvia_memory_sessions (id, scope_key, session_id, user_id, metadata_json, created_at,"
        " updated_at) VALUES (:ref, json_array(:ref, 'u_live'), :ref, 'u_live', :metadata, :now, :now)"
        " ON CONFLICT (id) DO UPDATE SET metadata_json = :metadata, updated_at = :now",
        {"ref": ref, "metadata": json.dumps({"messages": position + 2}), "now": now},
    )
    run = str(uuid.uuid4())
    for at, role, text in zip(
        (position, position + 1), ("user", "assistant"), texts or (None, None), strict=True
    ):
        message = json.dumps({"role": role, "content": text or f"live {role} message {at}"})
        row = str(uuid.uuid4()), ref, run, 1, at, role, message, now
        db.execute("INSERT INTO anvia_memory_messages VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
    db.execute("COMMIT")


def connect(path: str | Path) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=0, isolation_level=None)


def _write(path, pause, synchronous):
    db = connect(path)
    db.execute(f"PRAGMA synchronous = {synchronous}")
    append(db)
    print("writing", flush=True)
    appended, failed = 1, 0
    while not select.select([sys.stdin], [], [], 0)[0]:
        try:
            append(db)
            appended += 1
        except sqlite3.OperationalError:
            if not failed:
                print("failed", flush=True)
            failed += 1
            db.rollback()
        time.sleep(float(pause))
    print(appended, failed)


if __name__ == "__main__":
    _write(*sys.argv[1:])
