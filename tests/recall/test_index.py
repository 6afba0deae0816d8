import asyncio
import os
import resource
import shutil
import signal
import sqlite3
import stat
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from sample_data.conversation import moment
from stores import StoreError
from studio_tui.core.project.agents import Setup
from studio_tui.recall import indexing
from studio_tui.recall.index import file as index
from studio_tui.recall.scope import Scope
from tests.recall.talk import talk
from tests.support.commands import COMMAND, answer, run
from tests.support.writer import live_writer


def many(count, size=10):
    said = [f"Message {n} about parcel delivery and {'refunds ' * 10}" for n in range(size)]
    return [talk(f"s{n}", *said, user_id=f"u{n % 7}") for n in range(count)]


def stored(path, sql):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(sql).fetchone()[0]


async def test_the_file_is_private_and_in_wal_mode(world):
    await world.indexed(talk("a", "Hello there."))
    assert {stat.S_IMODE(path.stat().st_mode) for path in world.index.parent.iterdir()} == {0o600}
    assert stored(world.index, "PRAGMA journal_mode") == "wal"
    await world.recall.close()
    assert list(world.index.parent.iterdir()) == [world.index]


async def test_only_indexing_creates_it(world):
    world.write(talk("a", "Hello there."))
    recall = await world.open()
    assert await world.chunks() == []
    assert (await recall.activity(await recall.select())).body() == {
        "queries": [],
        "total": 0,
        "quiet": False,
    }
    assert len((await recall.briefing(Scope("ana"))).recent) == 1
    with pytest.raises(StoreError, match="recall index` makes it"):
        await world.texts("there")
    assert not world.index.parent.exists()


@pytest.mark.parametrize("name", ["memory.sqlite", "notes.txt", "folder"])
async def test_a_path_that_holds_anything_else_is_refused_and_left_alone(world, name):
    world.write(talk("a", "Hello there."))
    (world.folder / "notes.txt").write_text("mine")
    (world.folder / "folder").mkdir()
    before = {path: path.is_file() and path.read_bytes() for path in world.folder.rglob("*")}
    world.index = world.folder / name
    with pytest.raises(StoreError, match="not a recall index"):
        await world.indexed()
    assert {path: path.is_file() and path.read_bytes() for path in world.folder.rglob("*")} == before


async def test_indexing_is_incremental_and_keeps_ids(world):
    recall = await world.indexed(talk("a", "One.", "Two."), talk("b", "Other."))
    before = {chunk.id for chunk in await world.chunks()}
    assert (await recall.update()).conversations == 0
    world.rewrite(talk("a", "One.", "Two.", "One."))
    world.clear("b")
    report = await recall.update()
    assert report.body() == {
        "conversations": 1,
        "files": 0,
        "added": 1,
        "removed": 1,
        "chunks": 3,
        "skipped": [],
    }
    assert len(before & {chunk.id for chunk in await world.chunks()}) == 2


async def test_postgres_changes_are_seen(world, store_writer, postgres):
    write = store_writer("postgres")
    recall = await world.indexed(setup=Setup(targets=[write([talk("a", "code amber")])]))
    write([talk("b", "code blue")])
    postgres.sql("DELETE FROM anvia_memory_sessions WHERE session_id = 'a'", write.target)
    await recall.keep_current(Scope("ana"))
    assert [chunk.text for chunk in await world.chunks()] == ["code blue"]


async def test_any_window_of_the_list_is_a_slice_of_the_whole(world):
    await world.indexed(*(talk(f"s{n}", *map(str, range(n + 1)), at=moment(hours=n)) for n in range(5)))
    whole = await world.chunks()
    assert [one.created_at for one in whole] == sorted((one.created_at for one in whole), reverse=True)
    for offset in range(17):
        assert await world.chunks(offset=offset, limit=4) == whole[offset : offset + 4]


async def test_progress_is_told_up_to_the_total(world, monkeypatch):
    monkeypatch.setattr(indexing, "WRITE_AT_ONCE", 1)
    world.write(*many(250, 1))
    told = []
    await (await world.open()).update(progress=lambda _, done, total: told.append((done, total)))
    assert told == [(100, 250), (200, 250), (250, 250)]


def test_a_killed_run_resumes_without_loss_or_duplicates(world):
    world.write(*many(1600, 30))
    with subprocess.Popen([COMMAND, "recall", "index", *world.options]) as process:
        while process.poll() is None:
            with suppress(sqlite3.Error):
                if world.index.exists() and stored(world.index, "SELECT count(*) FROM documents"):
                    process.kill()
            time.sleep(0.005)
    assert process.returncode == -signal.SIGKILL
    report = answer("recall", "index", *world.options)
    assert report["added"] < report["chunks"] == 48_000 == stored(world.index, "SELECT count(*) FROM chunks")


def test_a_full_disk_is_explained_and_loses_nothing(world):
    world.write(talk("a", "My vault password is wombat."))
    answer("recall", "index", *world.options)
    answer("recall", "forget", "1-0", "--yes", *world.options)
    world.write(*many(300))
    full = run(
        "recall",
        "index",
        *world.options,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000,) * 2),
    )
    assert (full.returncode, full.stderr.count("\n")) == (2, 1)
    assert "Free some space" in full.stderr
    assert answer("recall", "index", *world.options)["chunks"] == 3000
    assert answer("recall", "show", "1-0", *world.options)["state"] == "forgotten"


async def test_several_processes_build_and_use_one_index_at_once(world):
    world.write(*many(300))
    processes = [
        subprocess.Popen([COMMAND, "recall", "index", *world.options], stdout=subprocess.DEVNULL)
        for _ in range(3)
    ]
    recall = await world.open()
    while any(process.poll() is None for process in processes):
        assert await recall.keep_current(Scope("u1")) == []
        assert await world.texts("parcel", "u1")
        await asyncio.sleep(0.01)
    assert [process.returncode for process in processes] == [0, 0, 0]
    assert stored(world.index, "SELECT count(*) FROM chunks") == len(await world.chunks()) == 3000


async def test_the_agent_is_not_disturbed(world):
    world.write(*many(100))
    with live_writer(world.store) as tally:
        await world.indexed()
        for _ in range(10):
            await world.recall.keep_current(Scope("u1"))
            await world.texts("parcel", "u1")
    assert tally.failed == 0


async def test_quiet_means_three_days_without_recall_while_conversations_go_on(world):
    recall = await world.indexed(talk("a", "Hello there.", at=world.now))

    async def is_quiet():
        return (await recall.activity(await recall.select())).quiet

    assert not await is_quiet()
    world.wait(days=4)
    assert not await is_quiet()
    world.write(talk("b", "Anyone there?", at=world.now))
    await recall.search("anyone", Scope("ana"), log=False)
    assert await is_quiet()
    await world.texts("anyone")
    assert not await is_quiet()


async def test_migrations_run_once_and_a_later_format_is_refused(world, monkeypatch):
    await world.indexed(talk("a", "The code is amber."))
    with monkeypatch.context() as later:
        later.setattr(index, "MIGRATIONS", [*index.MIGRATIONS, "ALTER TABLE queries ADD COLUMN extra"])
        for _ in range(2):
            await world.open()
            assert len(await world.chunks()) == 1
    with pytest.raises(StoreError, match="later release"):
        await world.indexed()


async def test_an_index_of_format_1_still_works(world):
    """The file was written by the first release, from these conversations. Never write it anew."""
    said = (
        talk("a", "I bought a bicycle at Café 東京."),
        talk("b", "My door code is 4471."),
        talk("c", "The gate opens at dawn."),
    )
    world.write(*said)
    world.index.parent.mkdir()
    shutil.copy(Path(__file__).with_name("format-1.sqlite"), world.index)
    with closing(sqlite3.connect(world.index)) as db, db:
        db.execute(
            "UPDATE sources SET identity = ?", (f"{os.path.realpath(world.store)}#anvia_memory_sessions",)
        )
    world.wait(days=50)
    await world.open()
    assert (
        await world.texts("bicycles")
        == await world.texts("cafe 東京")
        == ["I bought a bicycle at Café 東京."]
    )
    world.rewrite(said[0])
    world.write(talk("d", "My door code is 4471. The gate opens at dawn."))
    assert (await world.recall.update()).changes.added == 1
    assert await world.texts("door gate") == []
    assert (await world.recall.chunk("2-0")).state == "erased"
    assert (await world.recall.restore("3-0")).text == "The gate opens at dawn."
