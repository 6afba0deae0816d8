"""Compaction, clearing and VACUUM at every moment of a read, and writers that come and go."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count

import pytest

from sample_data.conversation import Conversation
from sample_data.messages import assistant, call, checkpoint, compact, result, summary, tool, user
from sample_data.writing import write_memory
from stores.db.sqlite.lockfree import LockFreeRead
from stores.discovery import store_for
from stores.sql import reader as sql
from tests.support.commands import COMMAND
from tests.support.writer import SESSION_ID, append, connect, live_writer


def run_of(number):
    asked = [user(f"Where is {number}?"), assistant(call(f"c{number}", "track", {"n": number}))]
    return [*asked, tool(result(f"c{number}", "track", "Leeds " * 60)), assistant("In Leeds.", tokens=(2, 1))]


CHATS = [Conversation(name, run_of(1) + run_of(2) + run_of(3), user_id="u") for name in "abc"]
REF = CHATS[1].ref
CHANGES = {
    "deleting compaction": f"""
        DELETE FROM anvia_memory_messages WHERE memory_session_id = '{REF}' AND position < 8;
        INSERT INTO anvia_memory_messages VALUES ('s', '{REF}', 'memory-compaction:r:1', 0, 7, 'system',
            '{compact(summary("Two parcels.", 8))}', '2026-12-02T00:00:00.000Z')""",
    "checkpoint": f"""
        UPDATE anvia_memory_sessions SET compaction_state_json = '{compact(checkpoint("Two parcels.", 7))}'
        WHERE id = '{REF}'""",
    "clearing": f"""
        DELETE FROM anvia_memory_messages WHERE memory_session_id = '{REF}';
        DELETE FROM anvia_memory_sessions WHERE id = '{REF}'""",
    "vacuum": "VACUUM",
}


def change(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(f"PRAGMA synchronous = OFF; {script}")


@pytest.mark.parametrize("script", CHANGES.values(), ids=list(CHANGES))
@pytest.mark.parametrize("shape", ["short", "long", "heavy", "busy"])
@pytest.mark.parametrize("command", [["export", "--format", "json"], ["check", "--json"]], ids=lambda c: c[0])
def test_the_answer_is_that_of_before_or_after_or_an_error(
    cli, tmp_path, monkeypatch, script, shape, command
):
    if shape == "long":
        monkeypatch.setattr("stores.sql.windows._ROWS_A_READ", 6)
    if shape == "heavy":
        monkeypatch.setattr(sql, "_HEAVY_BYTES", 300)
    if shape == "busy":  # as beside a writer, where a read is cut into parts
        parts = LockFreeRead.parts
        monkeypatch.setattr(
            LockFreeRead,
            "parts",
            lambda read, query, span: (
                rows for at in range(0, len(span), 19) for rows in parts(read, query, span[at : at + 19])
            ),
        )
    template, path = write_memory(tmp_path / "template.sqlite", CHATS), tmp_path / "memory.sqlite"
    attempt, reads, due = LockFreeRead._attempt, count(), None

    def overtaken(read, query):
        if next(reads) == due:
            change(path, script)
        return attempt(read, query)

    def answer():
        done = cli(*command, "--db", path)
        if done.status == 2:
            assert "Try again" in done.err
            return None
        return json.loads(done.out)["conversations" if command[0] == "export" else "findings"]

    monkeypatch.setattr(LockFreeRead, "_attempt", overtaken)
    shutil.copy(template, path)
    before, moments = answer(), next(reads)
    change(path, script)
    may_fail = script == "VACUUM" or (command[0] == "export" and shape in ("long", "heavy"))
    allowed = [before, answer(), *([None] if may_fail else [])]
    for due in range(moments):
        shutil.copy(template, path)
        reads = count()
        assert answer() in allowed, due


COMES_AND_GOES = """
import sys; from tests.support.writer import *
for _ in range(400):
    db = connect(sys.argv[1]); db.execute('PRAGMA synchronous = OFF'); append(db); db.close()
    time.sleep(0.002)
"""


async def test_a_wal_writer_that_comes_and_goes_needs_no_busy_timeout(many):
    change(many, "PRAGMA journal_mode = WAL")
    reader, seen = (await store_for(many).inspect()).memories[0], 0
    with subprocess.Popen([sys.executable, "-c", COMES_AND_GOES, many]) as writer:
        while writer.poll() is None:
            for live in await reader.conversations([SESSION_ID]):
                assert seen <= live.message_count == live.metadata["messages"]
                seen = live.message_count
    assert writer.returncode == 0
    assert (await reader.conversations([SESSION_ID]))[0].message_count == 800


async def test_a_stray_wal_is_ignored_until_a_writer_adopts_it(many):
    many.with_name("memory.sqlite-wal").write_bytes(b"left over" * 100)
    reader = (await store_for(many).inspect()).memories[0]
    assert (await reader.page(limit=0)).total == 2000
    assert not many.with_name("memory.sqlite-shm").exists()
    with live_writer(many, pause=0.01) as tally:
        assert many.with_name("memory.sqlite-shm").exists()
        assert (await reader.page(limit=0)).total == 2001
    assert tally.failed == 0


async def test_a_wal_version_changes_once_more_after_the_last_write(many, monkeypatch):
    """A commit shows only after its fsync, which leaves the file's time alone."""
    change(many, "PRAGMA journal_mode = WAL")
    with closing(connect(many)) as db:
        append(db)
        monkeypatch.setattr("stores.db.sqlite.database._WAL_SETTLES_NS", 10**12)
        fresh = await store_for(many).db.version()
        monkeypatch.setattr("stores.db.sqlite.database._WAL_SETTLES_NS", 0)
        assert await store_for(many).db.version() != fresh


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
@pytest.mark.parametrize(
    "command", [["check"], ["search", "Leeds"], ["usage"], ["export"]], ids=lambda c: c[0]
)
def test_a_rollback_file_is_never_locked_or_opened_for_writing(many, tmp_path, command):
    trace = tmp_path / "trace"
    strace = ["strace", "-f", "-y", "--seccomp-bpf", "-e", "trace=fcntl,flock,openat", "-o", trace]
    subprocess.run([*strace, COMMAND, *command, "--db", many], check=True, capture_output=True)
    calls = [line for line in trace.read_text().splitlines() if str(many) in line]
    assert any("F_GETLK" in line for line in calls)
    assert not [
        line for line in calls if any(word in line for word in ("SETLK", "flock(", "O_RDWR", "O_CREAT"))
    ]
