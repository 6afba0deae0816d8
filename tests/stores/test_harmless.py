"""Reading must never hurt the agent, and must never give half of a commit."""

import asyncio
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from sample_data.conversation import Conversation, moment
from sample_data.messages import assistant, user
from sample_data.writing import write_memory
from stores import StoreError
from stores.db.query import Query
from stores.db.sqlite import lockfree
from stores.discovery import store_for
from tests.support.writer import SESSION_ID, append, connect, live_writer

CHATS = 1500


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "memory.sqlite"
    turns = [user("Where is it? " * 20), assistant("On its way. " * 40)] * 3
    chats = (
        Conversation(f"chat-{n}", turns, user_id=f"u{n % 40}", at=moment(minutes=n)) for n in range(CHATS)
    )
    write_memory(path, chats)
    return path


@pytest.fixture
def path(template, tmp_path):
    return shutil.copy(template, tmp_path / "memory.sqlite")


async def reader_of(path):
    return (await store_for(path).inspect()).memories[0]


def files_in(folder):
    return {file.name: (file.read_bytes(), file.stat().st_mtime_ns) for file in folder.iterdir()}


async def read_everything(reader):
    refs = list(await reader.updates())
    histories = await reader.histories(refs)
    await asyncio.gather(reader.users(), reader.page(limit=100), reader.size(), reader.find("chat-7"))
    return histories


def to_wal(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA journal_mode = WAL")


def in_another_process(path, script):
    """Runs `script` with `db` and `append`, and dies without closing anything."""
    start = "import os, sys; from tests.support.writer import *; db = connect(sys.argv[1])"
    subprocess.run([sys.executable, "-c", f"{start}\n{script}\nos._exit(0)", path], check=True)


def test_an_ordinary_reader_does_lose_the_writers_messages(path):
    """So the tests below could fail."""
    with live_writer(path) as tally, closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db:
        db.execute("BEGIN")
        db.execute("SELECT count(*) FROM anvia_memory_messages").fetchall()
        tally.wait_for_failure()
        db.rollback()
    assert tally.failed > 0


@pytest.mark.parametrize(
    ("mode", "synchronous", "pause"), [("delete", "FULL", 0), ("delete", "OFF", 0.001), ("wal", "FULL", 0)]
)
async def test_no_append_fails_and_no_read_is_torn(path, mode, synchronous, pause):
    if mode == "wal":
        to_wal(path)
    with live_writer(path, pause, synchronous) as tally:
        reader = await reader_of(path)
        for _ in range(40):
            (live,) = await reader.conversations([SESSION_ID])
            assert live.metadata == {"messages": live.message_count}
        histories = await read_everything(reader)
        users = await reader.users()
    assert tally.failed == 0
    assert tally.appended > 20
    assert [len(one.records) for one in histories[1:]] == [6] * CHATS
    assert all(record.message for one in histories for record in one.records)
    assert [record.position for record in histories[0].records] == list(range(len(histories[0].records)))
    assert sum(one.conversation_count for one in users.items) == CHATS + 1
    assert [file.name for file in path.parent.iterdir()] == [path.name]


@pytest.mark.parametrize("mode", ["delete", "wal"])
async def test_no_file_is_changed_or_created(path, mode):
    if mode == "wal":
        to_wal(path)
    before, folder_time = files_in(path.parent), path.parent.stat().st_mtime_ns
    assert len(await read_everything(await reader_of(path))) == CHATS
    assert files_in(path.parent) == before
    assert path.parent.stat().st_mtime_ns == folder_time


async def test_rows_that_are_only_in_the_wal_are_read(path):
    to_wal(path)
    reader = await reader_of(path)
    in_another_process(path, "append(db)")
    before = files_in(path.parent)
    assert (await reader.page(limit=1)).items[0].session_id == SESSION_ID
    after = files_in(path.parent)
    assert after.keys() == before.keys()
    assert all(after[name] == before[name] for name in (path.name, f"{path.name}-wal"))


async def test_a_wal_writer_that_comes_and_goes_is_left_no_files(path):
    to_wal(path)
    reader = await reader_of(path)
    script = "import sys; from tests.support.writer import *\nfor _ in range(150):\n"
    script += (
        "    db = connect(sys.argv[1]); db.execute('PRAGMA busy_timeout = 5000'); append(db); db.close()"
    )
    with subprocess.Popen([sys.executable, "-c", script, path]) as writer:
        while writer.poll() is None:
            for live in await reader.conversations([SESSION_ID]):
                assert live.metadata == {"messages": live.message_count}
    assert writer.returncode == 0
    assert (await reader.conversations([SESSION_ID]))[0].message_count == 300


AS_ANOTHER_USER = """
import asyncio, os, sys, stores.db.sqlite.wal
from stores.discovery import store_for
async def count(path):
    return (await (await store_for(path).inspect()).memories[0].page(limit=1)).total
asyncio.run(count(sys.argv[2]))  # loads every module while it still may
if os.getuid() == 0:
    os.setuid(65534)
print(asyncio.run(count(sys.argv[1])))
"""


@pytest.mark.parametrize("layout", ["delete", "wal", "wal with rows", "wal with rows, no -shm"])
def test_a_read_only_folder(template, layout):
    with tempfile.TemporaryDirectory() as scratch:  # pytest's own folder is closed to other users
        folder = Path(scratch)
        path = shutil.copy(template, folder / "memory.sqlite")
        if layout != "delete":
            to_wal(path)
        if "rows" in layout:
            in_another_process(path, "append(db)")
        if "no -shm" in layout:
            Path(f"{path}-shm").unlink()
        for file in folder.iterdir():
            file.chmod(0o444)
        folder.chmod(0o555)
        before = files_in(folder)
        done = subprocess.run(
            [sys.executable, "-c", AS_ANOTHER_USER, path, template], capture_output=True, text=True
        )
        after = files_in(folder)
        folder.chmod(0o755)
    assert (done.stderr, done.stdout) == ("", f"{CHATS + ('rows' in layout)}\n")
    assert after == before


SPILL = """
db.execute("PRAGMA cache_size = 1"); db.execute("BEGIN")
db.execute("UPDATE anvia_memory_messages SET message_json = 'half written'")
"""


async def test_a_crashed_writers_journal_is_reported_and_left_alone(path, monkeypatch):
    monkeypatch.setattr(lockfree, "CRASH_PATIENCE", 0.1)
    reader = await reader_of(path)
    in_another_process(path, SPILL)
    before = files_in(path.parent)
    with pytest.raises(StoreError, match=r"crashed.*memory.sqlite-journal is live.*Start the agent again"):
        await reader.page()
    assert files_in(path.parent) == before

    in_another_process(path, "append(db)")  # the agent is back, and rolls the journal back itself
    assert all(record.message for one in await read_everything(reader) for record in one.records)


@contextmanager
def waiting_writer(path, script):
    """A process that has run `script`, and then does nothing more."""
    start = "import sys; from tests.support.writer import *; db = connect(sys.argv[1])"
    command = [sys.executable, "-c", f"{start}\n{script}\nprint(flush=True); input()", path]
    with subprocess.Popen(command, stdin=-1, stdout=-1) as writer:
        assert writer.stdout.readline()
        yield
        writer.send_signal(signal.SIGKILL)


LEFT_BEHIND = {
    "no journal": "pass",
    "zeroed": "db.execute('PRAGMA journal_mode = PERSIST'); append(db)",
    "emptied": "db.execute('PRAGMA journal_mode = TRUNCATE'); append(db)",
    "never synced": "db.execute('BEGIN'); db.execute('DELETE FROM anvia_memory_sessions')",
}


@pytest.mark.parametrize("left", LEFT_BEHIND)
@pytest.mark.parametrize("journal", ["DELETE", "PERSIST", "MEMORY", "OFF"])
async def test_a_commit_under_way_is_never_read(path, monkeypatch, journal, left):
    reader = await reader_of(path)
    monkeypatch.setattr(lockfree, "PATIENCE", 0.2)
    in_another_process(path, LEFT_BEHIND[left])
    with waiting_writer(path, f"db.execute('PRAGMA journal_mode = {journal}'){SPILL}"):
        with pytest.raises(StoreError, match=r"kept the file busy|left a transaction open"):
            await reader.page()
        if left in ("zeroed", "emptied"):  # as when both were written within one tick of the clock
            os.utime(f"{path}-journal", ns=(0, path.stat().st_mtime_ns))
            with pytest.raises(StoreError):
                await reader.page()


def exclusive(journal):
    return f"db.executescript('PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = {journal}'); append(db)"


@pytest.mark.parametrize("journal", ["DELETE", "TRUNCATE", "PERSIST"])
async def test_an_idle_writer_in_exclusive_locking_mode_is_read(path, journal):
    with waiting_writer(path, exclusive(journal)):
        assert (await (await reader_of(path)).page(limit=0)).total == CHATS + 1
        if sys.platform == "linux":
            os.utime(f"{path}-journal", ns=(0, path.stat().st_mtime_ns))
            assert (await (await reader_of(path)).page(limit=0)).total == CHATS + 1


async def test_no_read_is_torn_beside_a_busy_writer_in_exclusive_locking_mode(path):
    script = (
        f"import sys; from tests.support.writer import *; db = connect(sys.argv[1]); {exclusive('DELETE')}\n"
    )
    script += "print(flush=True)\nfor n in range(300): append(db); time.sleep(0.03 * (n % 20 == 0))"
    with subprocess.Popen([sys.executable, "-c", script, path], stdout=-1) as writer:
        writer.stdout.readline()
        reader, is_done = await reader_of(path), False
        while not is_done:
            is_done = writer.poll() is not None
            (live,) = await reader.conversations([SESSION_ID])
            assert live.metadata == {"messages": live.message_count}
    assert (writer.returncode, live.message_count) == (0, 602)


@pytest.mark.parametrize("journal", ["WAL", "MEMORY", "OFF"])
async def test_exclusive_locking_mode_is_named_where_it_cannot_be_read(path, monkeypatch, journal):
    monkeypatch.setattr(lockfree, "LOCK_PATIENCE", 0.1)
    with waiting_writer(path, exclusive(journal)), pytest.raises(StoreError, match="exclusive locking mode"):
        await reader_of(path)


@pytest.mark.parametrize("turns", range(1, 6))
async def test_a_cancelled_read_of_a_wal_leaves_no_thread_to_outlive_the_loop(path, turns):
    """A scan that a VACUUM ends cancels its other reads, and the command exits at once."""
    to_wal(path)
    in_another_process(path, "append(db)")
    before, read = (
        set(threading.enumerate()),
        asyncio.create_task(store_for(path).db.fetch(Query("SELECT 1"))),
    )
    for _ in range(turns):
        await asyncio.sleep(0)
    read.cancel()
    await asyncio.wait([read])
    assert set(threading.enumerate()) <= before


async def test_an_open_transaction_that_has_not_touched_the_file_does_not_stop_us(path):
    reader = await reader_of(path)
    script = "import sys; from tests.support.writer import *; db = connect(sys.argv[1])\n"
    script += "db.execute('PRAGMA synchronous = OFF'); db.execute('BEGIN')\n"
    script += "db.execute('DELETE FROM anvia_memory_sessions WHERE rowid = 1'); print(flush=True); input()\n"
    script += "db.execute('COMMIT')"
    with subprocess.Popen([sys.executable, "-c", script, path], stdin=-1, stdout=-1) as writer:
        writer.stdout.readline()
        assert (await reader.page(limit=1)).total == CHATS
        writer.communicate(b"\n")
    assert (writer.returncode, (await reader.page(limit=1)).total) == (0, CHATS - 1)


async def test_a_file_that_is_replaced_or_removed_while_open(path):
    store = store_for(path)
    before = await store.inspect()
    other = path.with_name("other.sqlite")
    write_memory(other, [Conversation("new", [user("Hi")])])
    os.replace(other, path)  # noqa: PTH105
    assert [one.session_id for one in (await before.memories[0].page()).items] == ["new"]
    assert (await store.inspect()).incarnation != before.incarnation
    path.unlink()
    with pytest.raises(StoreError, match="no such file"):
        await before.memories[0].page()
    assert not path.exists()


async def test_reads_in_short_gaps_take_turns_and_one_that_fails_passes_its_turn_on(path, monkeypatch):
    db, attempt, reading, most = store_for(path).db, lockfree.LockFreeRead._attempt, set(), []

    def spoiled_at_first(read, query):
        if not read._has_turn:
            return None
        reading.add(read)
        time.sleep(0.002)
        most.append(len(reading))
        reading.remove(read)
        return attempt(read, query)

    def fetch(column):
        return db.fetch_range(lambda part: Query(f"SELECT {column}"), range(1))

    monkeypatch.setattr(lockfree.LockFreeRead, "_attempt", spoiled_at_first)
    failed, *answers = await asyncio.gather(*map(fetch, "x123"), return_exceptions=True)
    assert isinstance(failed, StoreError) and answers == [[(1,)], [(2,)], [(3,)]] and max(most) == 1


async def test_a_vacuum_between_the_parts_of_a_read_is_an_error_not_a_wrong_answer(path):
    db = store_for(path).db
    read = lockfree.LockFreeRead(db.file, lockfree.ReadSchedule({"SELECT 1": 1}))
    parts = read.parts(lambda part: Query("SELECT 1"), range(10))
    next(parts)
    in_another_process(path, "db.execute('VACUUM')")
    with pytest.raises(StoreError, match="vacuumed"):
        next(parts)


@pytest.mark.parametrize("mode", ["delete", "wal"])
async def test_cancelling_stops_the_query(path, mode):
    if mode == "wal":
        to_wal(path)
        in_another_process(path, "append(db)")
    endless = Query("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n")
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(store_for(path).db.fetch(endless), 0.2)
    await asyncio.wait_for(asyncio.get_running_loop().shutdown_default_executor(), 10)


@pytest.mark.parametrize("name", ["a #1 b?mode=rw%20.sqlite", "ünï çödé 記憶.sqlite"])
async def test_any_file_name(template, tmp_path, name):
    shutil.copy(template, tmp_path / name)
    assert (await (await reader_of(tmp_path / name)).page(limit=0)).total == CHATS
    assert [file.name for file in tmp_path.iterdir()] == [name]


async def test_the_version_changes_only_with_the_data(path):
    reader = await reader_of(path)
    before = await reader.version()
    await reader.page(limit=5)
    assert await reader.version() == before
    with closing(connect(path)) as db:
        append(db)
    assert await reader.version() != before


async def test_a_long_conversation_is_listed_and_read_beside_a_writer_that_never_pauses(tmp_path):
    """Passing all of its rows at once takes far longer than the gap between two commits."""
    path = write_memory(tmp_path / "m.sqlite", [Conversation("long", [user("a")], ref="long")])
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("""
            WITH RECURSIVE n(at) AS (SELECT 1 UNION ALL SELECT at + 1 FROM n WHERE at < 99999)
            INSERT INTO anvia_memory_messages SELECT at, 'long', 'run', 1, at, 'user', '{}', '' FROM n""")
    (reader,) = (await store_for(path).inspect()).memories
    with live_writer(path) as tally:
        page, size = await reader.page(), await reader.size()
        records = await reader.records("long", range(50_000, 50_032))
    assert len(records) == 32
    assert {one.ref: one.message_count for one in page.items}["long"] == 100_000
    assert 100_000 < size.messages <= 100_000 + 2 * tally.appended
    assert tally.failed == 0
