"""Search and usage while the store changes under them."""

import asyncio
import sqlite3
from contextlib import aclosing, closing

import pytest

from sample_data.conversation import Conversation
from sample_data.messages import assistant, compact, summary, user
from sample_data.writing import write_memory
from stores.formats.anvia import reader as anvia_reader
from stores.sql import searching
from studio_tui.core.running import workers as parallel
from studio_tui.core.search.query import Search
from studio_tui.core.search.searching import search
from studio_tui.core.usage.question import UsageQuestion
from studio_tui.core.usage.report import usage
from tests.support.commands import answer, run
from tests.support.scans import opened, searched, summed
from tests.support.writer import live_writer

SCANS = {
    "search": lambda workspace: search(workspace.sources, Search("needle"), None),
    "usage": lambda workspace: usage(workspace, UsageQuestion(("conversation",))),
}


def stored(conversations, pairs):
    messages = [user("a needle"), assistant("hay " * 50, tokens=(2, 1))] * pairs
    return [Conversation(f"c{number}", messages) for number in range(conversations)]


@pytest.fixture
def many_parts(monkeypatch):
    for module, name in (
        (searching, "PART_ROWS"),
        (searching, "FIRST_ROWS"),
        (anvia_reader, "USAGE_PART_ROWS"),
    ):
        monkeypatch.setattr(module, name, 20)
    monkeypatch.setattr(parallel, "MIN_ITEMS", 10_000)


@pytest.fixture
def change(write_each_database):
    """Runs SQL on the store, as another program would."""

    def run_script(script):
        if write_each_database.server:
            write_each_database.server.sql(script, write_each_database.target)
        else:
            with closing(sqlite3.connect(write_each_database.target)) as db:
                db.executescript(script)

    return run_script


async def interrupted(steps, interruption):
    async with aclosing(steps):
        await anext(steps)
        await asyncio.to_thread(interruption)  # it waits for our reads that are under way
        return [scan async for scan in steps][-1]


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
async def test_both_finish_while_a_writer_runs_flat_out(tmp_path, journal):
    path = write_memory(tmp_path / "memory.sqlite", stored(40, 400))
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA journal_mode = {journal}")
    with live_writer(path) as tally:
        async with opened(path) as workspace:
            found, body = await searched(workspace, "needle"), await summed(workspace, "user")
    assert (len({hit.order for hit in found.hits}), len(found.hits), found.skipped) == (16_000, 16_000, [])
    assert (body["totals"]["totalTokens"], body["skipped"]) == (48_000, [])
    assert tally.appended > 1 and tally.failed == 0


@pytest.mark.parametrize("name", SCANS)
async def test_rows_that_move_during_a_scan_are_reported(write_each_database, many_parts, change, name):
    async with opened(write_each_database(stored(20, 10))) as workspace:
        vacuum = "VACUUM FULL" if write_each_database.server else "VACUUM"
        scan = await interrupted(SCANS[name](workspace), lambda: change(vacuum))
    assert "vacuumed" in scan.skipped[0][1].cause
    assert not scan.tallies if name == "usage" else "total" not in scan.body()


@pytest.mark.parametrize("name", SCANS)
async def test_a_vacuum_that_is_only_in_the_wal_is_reported(tmp_path, many_parts, name):
    path = write_memory(tmp_path / "memory.sqlite", stored(20, 10))
    with closing(sqlite3.connect(path, check_same_thread=False)) as db:
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0")
        async with opened(path) as workspace:
            scan = await interrupted(SCANS[name](workspace), lambda: db.execute("VACUUM"))
    assert "vacuumed" in scan.skipped[0][1].cause


async def test_clearing_during_a_search_loses_no_other_hit(write_each_database, many_parts, change):
    conversations = stored(20, 10)
    clear = f"""
        DELETE FROM anvia_memory_messages WHERE memory_session_id = '{conversations[1].ref}';
        DELETE FROM anvia_memory_sessions WHERE id = '{conversations[1].ref}'"""
    async with opened(write_each_database(conversations)) as workspace:
        results = await interrupted(SCANS["search"](workspace), lambda: change(clear))
    assert sorted(hit.session_id for hit in results.hits) == sorted(
        [f"c{n}" for n in range(20) if n != 1] * 10
    )


async def test_compaction_during_a_scan_marks_usage_incomplete(write_each_database, many_parts, change):
    conversations = stored(20, 10)
    ref = conversations[1].ref
    compaction = f"""
        DELETE FROM anvia_memory_messages WHERE memory_session_id = '{ref}' AND position < 10;
        INSERT INTO anvia_memory_messages VALUES
            ('{ref}', '{ref}', 'r', 0, 9, 'system', '{compact(summary("s", 10))}', '2026-12-02T00:00Z')"""
    async with opened(write_each_database(conversations)) as workspace:
        report = await interrupted(SCANS["usage"](workspace), lambda: change(compaction))
        groups = (await report.groups()).items
    assert [(group.totals.responses, group.totals.incomplete) for group in groups] == [(10, False)] * 19 + [
        (5, True)
    ]


def test_an_export_gives_the_answers_of_its_store(tmp_path):
    export = tmp_path / "export.json"
    assert run("export", "--demo", "--format", "json", "-o", export).returncode == 0
    first = ("--demo", "--source", "agent-memory-1")
    for question in (("search", "order"), ("usage", "--by", "conversation")):
        exported = answer(*question, "--db", export, "--source", "agent-memory-1")
        # The demo's clock is set back, and so is the date of its prices.
        assert exported | {"prices": ""} == answer(*question, *first) | {"prices": ""}
