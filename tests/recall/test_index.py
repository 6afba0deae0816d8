import asyncio
import resource
import signal
import sqlite3
import stat
import subprocess
import time
from contextlib import closing, suppress
from functools import partial

import pytest

from sample_data.conversation import moment
from stores import StoreError
from studio_tui.core.project.agents import Agent, Setup
from studio_tui.recall import chunking, indexing
from studio_tui.recall.index import file as index
from studio_tui.recall.scope import Scope
from tests.recall.talk import filler, talk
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


@pytest.mark.parametrize("room", [0, 40_000])
async def test_a_full_disk_still_answers_and_gives_nothing_that_was_cleared(world, room):
    await world.indexed(talk("a", "The code is amber."), talk("b", "The code is blue."), *many(30))
    await world.recall.close()
    world.clear("b")
    world.write(*(talk(f"new{n}", f"More about parcel {n}. " * 200) for n in range(30)))
    full = partial(run, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room,) * 2))
    for done in (
        full("recall", "search", "code", "--user", "ana", *world.options),
        full("recall", "search", "--batch", *world.options, input='{"query": "code", "userId": "ana"}'),
    ):
        assert (done.returncode, "amber" in done.stdout, "blue" in done.stdout) == (0, True, False), (
            done.stderr
        )
    assert full("recall", "briefing", "--user", "ana", *world.options).returncode == 0


async def test_a_call_reads_only_the_new_end_of_a_long_conversation(world, monkeypatch):
    said = filler(chunking.LONG)
    recall = await world.indexed(talk("a", *said))
    world.rewrite(talk("a", *said, "The code is amber."))
    with monkeypatch.context() as patched:
        patched.setattr(indexing, "read_documents", lambda *_: pytest.fail("It was read whole."))
        assert await recall.keep_current(Scope("ana")) == []
        assert (await world.texts("code"))[0] == "The code is amber."
    assert len(await world.chunks()) == len(said) + 1


@pytest.mark.parametrize(
    "changed",
    [
        lambda said: [*said[:-1], "The code is amber.", "More."],
        lambda said: [*said[2:], "The code is amber.", "More.", "And more."],
        lambda said: ["The code is amber.", *said[1:]],
    ],
)
async def test_a_long_conversation_that_changed_in_another_way_is_read_whole(world, changed):
    said = filler(chunking.LONG)
    recall = await world.indexed(talk("a", *said))
    world.rewrite(talk("a", *changed(said)))
    await recall.keep_current(Scope("ana"))
    assert {chunk.text for chunk in await world.chunks()} == set(changed(said))


async def test_a_row_rewritten_beside_an_append_is_seen_by_the_next_run(world):
    said = filler(chunking.LONG)
    recall = await world.indexed(talk("a", *said))
    world.rewrite(talk("a", "The code is amber.", *said[1:], "More."))
    await recall.keep_current(Scope("ana"))
    await recall.update()
    assert (await world.texts("code"))[0] == "The code is amber."


async def test_two_servers_that_index_one_long_conversation_in_parts_add_it_once(world, monkeypatch):
    monkeypatch.setattr(indexing, "WRITE_AT_ONCE_IN_CALL", 7)
    world.write(talk("a", *filler(100)))
    servers = [await world.open() for _ in range(2)]
    await asyncio.gather(*(server.keep_current(Scope("ana")) for server in servers))
    assert [chunk.text for chunk in await world.chunks()] == filler(100)[::-1]


async def test_a_store_without_times_that_rewrites_its_rows(world):
    class Store:
        def __init__(self):
            self.inspector, self.said = self, ["The code is amber.", "The gate is open."]

        def list_conversations(self, limit, user_id):
            return [{"ref": "r", "userId": "ana", "updatedAt": "", "messageCount": len(self.said)}]

        def get_conversation(self, ref):
            return {"messages": [{"role": "user", "content": text} for text in self.said]}

    store, scope = Store(), Scope("ana")
    recall = await world.indexed(setup=Setup([Agent("support", memory=store)]))
    await recall.forget(await world.id_of("The gate"))
    store.said = ["The gate is open.", "The door is blue.", "Tea?"]
    await recall.keep_current(scope)
    assert {chunk.text for chunk in await world.chunks()} == {"The door is blue.", "Tea?"}
    assert [run.request for run in (await recall.briefing(scope)).recent] == [
        "Tea?",
        store.said[1],
        "[forgotten]",
    ]
    await recall.erase(scope)
    store.said.append("Coffee?")
    await recall.keep_current(scope)
    assert [chunk.text for chunk in await world.chunks()] == ["Coffee?"]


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
