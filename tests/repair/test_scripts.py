"""A script changes all or nothing, in the real shells, on every adapter's tables."""

import asyncio
import gc
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import asyncpg
import pytest

from sample_data.conversation import Conversation, Row, moment
from sample_data.messages import assistant, call, checkpoint, compact, result, tool, user
from sample_data.writing import write_memory
from stores.times import parse_time
from tests.core.checks.cases import HI, asks, gives
from tests.support.repairs import errors, histories, planned, repair, shell

GO = user("Go")
HOSTILE = (
    "'); DROP TABLE x; -- $repair$ $repair1$ $$ \\' \\\\ :name */ /* \""
    "\n.shell touch pwned\n\\! touch pwned\r"
    "go\n/\nEND;\n\x1b[2J\u202e 語 😀 \U000e0041"
)


def broken(adapter):
    """Between them they add, drop, move and rewrite rows, and move a checkpoint."""
    exact = moment(microseconds=123_456 if adapter.name != "prisma-postgres" else 0)
    chats = [
        Conversation("adds", [Row(GO, position=5), asks("a"), Row(user("Well?"), position=9), HI[1]]),
        Conversation("drops", [GO, Row(gives("z"), at=exact), *HI]),
        Conversation("moves", [GO, asks("a"), *HI, gives("a"), assistant("", "Done.")]),
        Conversation("healthy", HI),
    ]
    cut = Conversation("cut", [*HI, GO, asks("a"), gives("a")], checkpoint=checkpoint("So far", 3))
    return [*chats, cut] if adapter.has_checkpoint else chats


def dump(write):
    """Every cell but the update times."""
    layout = write.adapter.layout
    sessions, messages = layout.tables[:2]
    state = layout.column("compaction_state_json") if layout.has_checkpoint else "NULL"
    return shell(
        write.target, f"SELECT id, {state} FROM {sessions} ORDER BY 1; SELECT * FROM {messages} ORDER BY 1;"
    )


def append(write, chat, position, message):
    layout, time = write.adapter.layout, write.adapter.layout.time(moment(hours=1))
    key = f"00000000-0000-4000-8000-{position:012}"
    values = f"'{key}', '{chat.ref}', 'r', 1, {position}, '{message['role']}', '{compact(message)}', '{time}'"
    assert "rror" not in shell(write.target, f"INSERT INTO {layout.tables[1]} VALUES ({values});").lower()


async def test_a_script_applies_once_and_its_undoing_restores_every_cell(write_memory_store):
    write = write_memory_store
    target = write(chats := broken(write.adapter))
    original, before = dump(write), await histories(target)
    plan = await planned(target, provider="anthropic")
    script, undo = plan.script("a.sql"), plan.script("b.sql", undo=True)
    assert "is not as the repair left it" in shell(target, undo) and dump(write) == original

    assert f"Repaired {len(chats) - 1} conversations." in shell(target, script)
    repaired, after = dump(write), await histories(target)
    assert await errors(target, "anthropic") == []
    assert [one.position for one in after["adds"].records] == [5, 6, 9, 10, 11]
    assert after["healthy"] == before["healthy"]

    again = shell(target, script)
    assert "is repaired already" in again and "Repaired" not in again
    assert (dump(write), await histories(target)) == (repaired, after)

    assert "Restored" in shell(target, undo) and dump(write) == original
    assert "Nothing was changed" in shell(target, undo) and dump(write) == original


@pytest.mark.parametrize("offset", [timedelta(days=-9), timedelta(days=9)], ids=["past", "future"])
async def test_the_update_time_moves_on_in_the_adapters_own_form(write_memory_store, offset):
    write, then = write_memory_store, datetime.now(UTC).replace(microsecond=0) + offset
    target = write([Conversation("chat", [GO, asks("a"), *HI], updated_at=then)])
    plan = await planned(target)
    shell(target, plan.script("a.sql"), env={"PGTZ": "Asia/Tokyo", "TZ": "Asia/Tokyo"})
    now = parse_time((await histories(target))["chat"].conversation.updated_at)
    assert now > then and abs(now - max(then, datetime.now(UTC))) < timedelta(minutes=5)
    if not write.adapter.on_postgres:
        layout = write.adapter.layout
        with closing(sqlite3.connect(target)) as db:
            cells = db.execute(f"SELECT {layout.column('updated_at')} FROM {layout.tables[0]}").fetchall()
        assert cells == [(layout.time(now),)]


async def test_prompts_that_were_saved_since_move_along(write_each_database):
    write, chat = write_each_database, Conversation("chat", [GO, asks("a"), user("Well?")])
    plan = await planned(target := write([chat]))
    append(write, chat, 3, user("Hello?"))
    before = dump(write)
    assert "Repaired" in shell(target, plan.script("a.sql"))
    records = (await histories(target))["chat"].records
    assert [(one.position, one.role) for one in records[2:]] == [(2, "tool"), (3, "user"), (4, "user")]
    assert records[-1].message.text == "Hello?"
    assert "Restored" in shell(target, plan.script("b.sql", undo=True)) and dump(write) == before


@pytest.mark.parametrize("event", ["result", "reply", "compacted", "checkpoint", "edited", "cleared"])
async def test_nothing_changes_anywhere_once_a_conversation_has_moved_on(write_each_database, event):
    write, chat = write_each_database, Conversation("chat", [*HI, GO, asks("a"), user("Well?")])
    others = [Conversation(f"other-{hours}", chat.messages, at=moment(hours=hours)) for hours in (-1, 1)]
    plan = await planned(target := write([chat, *others]))
    layout = write.adapter.layout
    sessions, messages = layout.tables[:2]
    own, state = f"memory_session_id = '{chat.ref}'", layout.column("compaction_state_json")
    if event in ("result", "reply"):
        append(write, chat, 5, gives("a") if event == "result" else HI[1])
    else:
        statements = {
            "compacted": f"DELETE FROM {messages} WHERE {own} AND position = 1",
            "checkpoint": f"UPDATE {sessions} SET {state} = '{compact(checkpoint('So', 1))}'"
            f" WHERE id = '{chat.ref}'",
            "edited": f"UPDATE {messages} SET {layout.column('message_json')} = '{compact(asks('b'))}'"
            f" WHERE {own} AND position = 3",
            "cleared": f"DELETE FROM {sessions} WHERE id = '{chat.ref}'",
        }
        shell(target, f"{statements[event]};")
    before = dump(write), await histories(target)
    printed = shell(target, plan.script("a.sql"))
    assert '"chat"' in printed and "has moved on" in printed and "Repaired" not in printed
    assert (dump(write), await histories(target)) == before


@pytest.mark.parametrize(
    "env", [{}, {"PGCLIENTENCODING": "LATIN1", "PGOPTIONS": "-c standard_conforming_strings=off"}]
)
async def test_stored_text_stays_data(write_each_database, tmp_path, monkeypatch, env):
    monkeypatch.chdir(tmp_path)
    write, step = write_each_database, assistant(HOSTILE, "", call(HOSTILE, HOSTILE, {HOSTILE: HOSTILE}))
    spread_over_lines = '{\n"role": "user",\r\n\t"content": " "\n}'
    rows = [user(HOSTILE), step, Row(tool(result("z", HOSTILE, HOSTILE)), run_id=HOSTILE), spread_over_lines]
    ref = "" if write.adapter.on_postgres else HOSTILE
    target = write([Conversation(HOSTILE, rows, ref=ref)])
    original, plan = dump(write), await planned(target, provider="anthropic")
    script = plan.script(HOSTILE)
    assert not set(script) & set("\r\x1b\u202e\U000e0041")
    assert "Repaired" in shell(target, script, env)
    assert (await histories(target))[HOSTILE].records[1].message.text == HOSTILE
    assert await errors(target, "anthropic") == []
    assert "\x1b" not in shell(target, script, env)
    assert "Restored" in shell(target, plan.script(HOSTILE, undo=True), env)
    assert dump(write) == original and not (tmp_path / "pwned").exists()


async def test_an_applications_own_columns_come_back_with_a_row(write_each_database):
    write = write_each_database
    target, messages = write([Conversation("chat", [GO, gives("z"), *HI])]), write.adapter.layout.tables[1]
    generated = f"GENERATED ALWAYS AS (turn + 1) {'STORED' if write.adapter.on_postgres else 'VIRTUAL'}"
    added = f"ALTER TABLE {messages} ADD note TEXT; ALTER TABLE {messages} ADD next INTEGER {generated};"
    shell(target, f"{added} UPDATE {messages} SET note = 'kept';")
    original, plan = dump(write), await repair(target)
    shell(target, plan.script("b.sql", undo=True))
    assert dump(write) == original and "kept" in original


@pytest.fixture
def stuck_file(tmp_path):
    return write_memory(tmp_path / "memory.sqlite", [Conversation("chat", [GO, asks("a"), *HI])])


@pytest.mark.parametrize("holder", ["BEGIN IMMEDIATE", "BEGIN; SELECT * FROM anvia_memory_messages"])
async def test_a_locked_file_is_not_changed_in_part(stuck_file, holder):
    script, before = (await planned(stuck_file)).script("a.sql"), await histories(stuck_file)
    gc.collect()  # A reader that closes the file later would drop this process's locks on it.
    with closing(sqlite3.connect(stuck_file, isolation_level=None)) as other:
        other.executescript(holder)
        printed = shell(stuck_file, script)
    assert "locked" in printed and "Nothing was changed" in printed
    assert await histories(stuck_file) == before


async def test_a_script_that_was_cut_short_changes_nothing(stuck_file):
    script, before = (await planned(stuck_file)).script("a.sql"), await histories(stuck_file)
    for end in range(0, script.index("INSERT INTO temp"), 400):
        shell(stuck_file, script[:end])
    assert await histories(stuck_file) == before


async def test_a_refusal_leaves_the_agents_connection_as_it_was(stuck_file):
    plan = await planned(stuck_file)
    with closing(sqlite3.connect(stuck_file, isolation_level=None)) as db:
        db.executescript(plan.script("a.sql"))
        for _ in range(2):
            with pytest.raises(sqlite3.IntegrityError, match="is repaired already"):
                db.executescript(plan.script("a.sql"))
            assert not db.in_transaction
        db.executescript(plan.script("b.sql", undo=True))
    assert len((await histories(stuck_file))["chat"].records) == 4


async def test_a_row_that_is_no_utf8_is_listed(stuck_file):
    text = compact(user("Go")).encode().replace(b"Go", b"G\xff").hex()
    shell(
        stuck_file,
        f"UPDATE anvia_memory_messages SET message_json = CAST(X'{text}' AS TEXT) WHERE position = 0;",
    )
    plan = await planned(stuck_file)
    assert not plan.repairs and "not valid UTF-8" in plan.unrepairable[0].reason


LOCKS = {
    "postgres and drizzle": "SELECT pg_advisory_xact_lock(hashtext($1))",
    "prisma": "UPDATE anvia_memory_sessions SET updated_at = now() WHERE scope_key = $1",
}


@pytest.mark.parametrize("lock", LOCKS)
async def test_on_postgres_it_waits_for_an_append_and_holds_up_no_other_conversation(store_writer, lock):
    chat, other = Conversation("chat", [GO, asks("a"), user("Well?")]), Conversation("other", HI)
    url = store_writer("postgres")([chat, other])
    script = (await planned(url)).script("a.sql")
    agent, second = await asyncpg.connect(url), await asyncpg.connect(url)
    insert = "INSERT INTO anvia_memory_messages VALUES (gen_random_uuid(), $1, 'r', 1, 3, 'tool', $2, now())"
    async with agent.transaction():
        await agent.execute(LOCKS[lock], chat.scope_key)
        running = asyncio.create_task(asyncio.to_thread(shell, url, script))
        while not (
            running.done() or await second.fetchval("SELECT count(*) FROM pg_locks WHERE NOT granted")
        ):
            await asyncio.sleep(0.01)
        async with second.transaction():
            await second.execute("SET LOCAL lock_timeout = '1ms'")
            for statement in LOCKS.values():
                await second.execute(statement, other.scope_key)
            await second.execute(insert, other.ref, compact(gives("b")))
        await agent.execute(insert, chat.ref, compact(gives("a")))
    await asyncio.gather(agent.close(), second.close())
    assert "has moved on" in await running
    assert [one.role for one in (await histories(url))["chat"].records] == [
        "user",
        "assistant",
        "user",
        "tool",
    ]


async def test_what_does_not_fit_into_a_script_waits_for_the_next(store_writer, monkeypatch):
    monkeypatch.setattr("stores.formats.anvia.repair.write_back.POSTGRES_CONVERSATIONS", 2)
    url = store_writer("postgres")([Conversation(f"chat-{n}", [GO, asks("a"), *HI]) for n in range(3)])
    first, second = await repair(url), await repair(url)
    assert (len(first.repairs), first.deferred, first.errors_left) == (2, 1, 1)
    assert (len(second.repairs), second.deferred, await errors(url)) == (1, 0, [])
