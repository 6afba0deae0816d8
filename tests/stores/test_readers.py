"""One set of reader tests, run over every adapter and layout on SQLite and Postgres."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

from sample_data.conversation import Conversation, Failure, Row, moment
from sample_data.messages import (
    assistant,
    call,
    checkpoint,
    image,
    in_dialect_a,
    reasoning,
    result,
    summary,
    system,
    tool,
    user,
)
from sample_data.writing import write_memory
from stores import StoreError
from stores.discovery import store_for
from stores.models.memory import Filter
from tests.support.layouts import ADAPTERS, POSTGRES_MEMORY, SQLITE_MEMORY, write_postgres

HELLO = [user("Hello"), assistant("Hi")]
EXCHANGE = [
    user("Where is 注文 7? 🙂\n'quoted' \\ \"twice\"", image("aGk=")),
    assistant(reasoning("Look it up."), call("c1", "find", {"order": 7}), tokens=(10, 2), window=100),
    tool(result("c1", "find", {"state": "sent"})),
    assistant("It was sent.", tokens=(20, 4)),
]


def ref(number):
    return f"{number:08x}-0000-4000-8000-000000000000"


def chat(name, hour=0, user_id=None, messages=HELLO, **fields):
    return Conversation(name, messages, user_id=user_id, at=moment(hours=hour), **fields)


def names(conversations):
    return [one.session_id for one in conversations]


@pytest.fixture
async def readers_of():
    stores = []

    async def readers(target):
        stores.append(store_for(target))
        contents = await stores[-1].inspect()
        return contents.readers

    yield readers
    for store in stores:
        await store.close()


class Subject:
    """`await subject(conversations)` writes them, and gives the store's one reader."""

    def __init__(self, write, readers_of):
        self.write, self.adapter, self._readers_of = write, write.adapter, readers_of

    async def __call__(self, *conversations):
        (reader,) = await self._readers_of(self.write(conversations))
        return reader

    def sql(self, statement):
        if self.write.server:
            self.write.server.sql(statement, self.write.target)
            return
        with closing(sqlite3.connect(self.write.target)) as db:
            db.executescript(statement)


@pytest.fixture
def any_store(write_any_store, readers_of):
    return Subject(write_any_store, readers_of)


@pytest.fixture
def memory(write_memory_store, readers_of):
    return Subject(write_memory_store, readers_of)


@pytest.fixture
def each_database(write_each_database, readers_of):
    return Subject(write_each_database, readers_of)


async def test_an_empty_store_is_recognised_and_lists_nothing(any_store):
    reader = await any_store()

    assert reader.kind == any_store.adapter.store_kind
    for page in (await reader.page(), await reader.users()):
        assert (page.items, page.total) == ([], 0)
    assert (await reader.size())[:2] == (0, 0)


async def test_conversations_come_newest_first_in_pages_with_the_true_total(any_store):
    written = [chat(f"s{hour}", hour) for hour in (3, 0, 4, 1, 2)]
    reader = await any_store(*written)

    assert names((await reader.page()).items) == ["s4", "s3", "s2", "s1", "s0"]
    for offset, limit, expected in [(1, 2, ["s3", "s2"]), (4, 9, ["s0"]), (5, 2, []), (0, 0, [])]:
        page = await reader.page(offset=offset, limit=limit)
        assert (names(page.items), page.total) == (expected, 5)
    refs = [any_store.adapter.ref(one) for one in written]
    assert [await reader.rank(one) for one in refs] == [1, 4, 0, 3, 2]
    assert list(await reader.updates()) == [refs[index] for index in (2, 0, 4, 3, 1)]
    assert names(await reader.conversations([refs[1], "gone", refs[0]])) == ["s0", "s3"]
    assert (await reader.size())[:2] == (5, 10)


async def test_ties_go_by_ref_descending(memory):
    reader = await memory(*(chat(f"s{n}", 0, f"u{n}", ref=ref(n)) for n in (2, 11, 1, 9)))

    assert names((await reader.page()).items) == ["s11", "s9", "s2", "s1"]
    assert names((await reader.page(offset=1, limit=2)).items) == ["s9", "s2"]
    assert await reader.rank(ref(2)) == 2
    assert [one.user_id for one in (await reader.users()).items] == ["u11", "u9", "u2", "u1"]


async def test_a_conversation_has_its_fields_with_times_in_utc(memory):
    at = moment(microseconds=481_900)
    written = Conversation("s", EXCHANGE, user_id="u", tenant="acme", at=at)
    reader = await memory(written)

    (found,) = (await reader.page()).items
    assert (found.ref, found.session_id, found.user_id) == (written.ref, "s", "u")
    assert (found.scope_key, found.metadata) == ('["s","u","acme"]', {"tenantId": "acme"})
    assert (found.created_at, found.updated_at) == ("2026-12-01T09:00:00.481Z", "2026-12-01T09:00:03.481Z")
    assert (found.message_count, found.error) == (4, None)
    assert found.preview == "Where is 注文 7? 🙂 'quoted' \\ \"twice\""
    assert await reader.updates() == {written.ref: found.updated_at}


async def test_users_have_exact_counts_and_come_by_latest_interaction(any_store):
    owners = ["ann", None, "Ann", "default", "ann", None]
    reader = await any_store(*(chat(f"s{hour}", hour, owner) for hour, owner in enumerate(owners)))

    users = await reader.users()
    assert [(one.user_id, one.conversation_count, one.last_interaction_at) for one in users.items] == [
        ("default", 3, "2026-12-01T14:00:01.000Z"),
        ("ann", 2, "2026-12-01T13:00:01.000Z"),
        ("Ann", 1, "2026-12-01T11:00:01.000Z"),
    ]
    for arguments, expected in [
        (("", 1, 1), (["ann"], 3)),
        (("", 9, 1), ([], 3)),
        (("AN",), (["ann", "Ann"], 2)),
    ]:
        page = await reader.users(*arguments)
        assert ([one.user_id for one in page.items], page.total) == expected
    merged = (await reader.page(Filter(user="default"))).items
    assert [(one.session_id, bool(one.anonymous)) for one in merged] == [
        ("s5", True),
        ("s3", False),
        ("s1", True),
    ]


async def test_an_empty_user_id_is_not_the_default_user(memory):
    reader = await memory(chat("blank", 1, ""), chat("none", 0))

    assert [one.user_id for one in (await reader.users()).items] == ["", "default"]
    assert names((await reader.page(Filter(user=""))).items) == ["blank"]


async def test_filters_are_literal(any_store):
    sessions = {"100%": "ann", "a_b": "Ann", "axb": "o'hara", "Größe[1]": "ÉMILE", "back\\slash^": "bo"}
    reader = await any_store(*(chat(name, 0, owner) for name, owner in sessions.items()))

    for where, expected in [
        (Filter(user="ann"), {"100%"}),
        (Filter(user="o'hara"), {"axb"}),
        (Filter(session_id="a_b"), {"a_b"}),
        (Filter(text="%"), {"100%"}),
        (Filter(text="A_B"), {"a_b"}),
        (Filter(text="ANN"), {"100%", "a_b"}),
        (Filter(text="émile"), {"Größe[1]"}),
        (Filter(text="GRÖßE["), {"Größe[1]"}),
        (Filter(text="ö.e"), set()),
        (Filter(text="\\slash^"), {"back\\slash^"}),
        (Filter(user="bo", text="ann"), set()),
        (Filter(user="ann\0"), set()),
        (Filter(user="\ud83d"), set()),
    ]:
        page = await reader.page(where)
        assert (set(names(page.items)), page.total) == (expected, len(expected)), where


async def test_filters_find_what_looks_the_same(any_store):
    typed = {
        "Menu\u0308": "MENÜ",
        "Grüße": "gru\u0308sse",
        "don’t": "don't",
        "it's": "it’s",
        "10\u00a0km": "10 km",
        "İSTANBUL": "istanbul",
        "co\u00adop": "coop",
        "мир": "МИР",
    }
    reader = await any_store(*(chat(name, 0, name) for name in (*typed, "мажор", "Grüse", "Menu")))

    for name, text in typed.items():
        assert names((await reader.page(Filter(text=text))).items) == [name]
        assert [one.user_id for one in (await reader.users(text)).items] == [name]
    assert (await reader.page(Filter(text="мр"))).total == 0


async def test_an_agent_in_the_metadata_narrows_a_conversation(memory):
    reader = await memory(
        chat("named", 2, "ann", metadata={"agentId": "billing"}),
        chat("shared", 1, "ann"),
        chat("number", 0, "bo", metadata={"agentId": 7}),
    )
    reader.agents = ["support", "billing"]

    assert [one.agent_ids for one in (await reader.page()).items] == [
        ["billing"],
        reader.agents,
        reader.agents,
    ]
    assert [one.agent_ids for one in (await reader.users()).items] == [["billing", "support"], reader.agents]
    assert names((await reader.page(Filter(agent="support"))).items) == ["shared", "number"]
    assert (await reader.page(Filter(agent="billing"))).total == 3
    assert (await reader.page(Filter(agent="other"))).total == 0


async def test_find_takes_a_ref_then_a_session_id_then_the_start_of_a_ref(memory):
    first, second = ref(0xAB000001), ref(0xAB000002)
    reader = await memory(
        chat("welcome", 0, "ann", ref=first), chat("welcome", 1, "bo", ref=second), chat(first, 2, ref=ref(3))
    )

    for name, expected in [
        (first, [(0, first)]),
        ("welcome", [(1, second), (1, first)]),
        ("ab", [(2, second), (2, first)]),
        ("ab000001", [(2, first)]),
        ("a_", []),
        ("%", []),
        ("nothing", []),
    ]:
        assert [(rank, one.ref) for rank, one in await reader.find(name)] == expected, name


async def test_messages_of_both_dialects_come_back_as_they_were_written(any_store):
    messages = [system("Be brief."), *map(in_dialect_a, EXCHANGE), *EXCHANGE]
    written, other = chat("s", messages=messages), chat("other")
    reader = await any_store(written, other)
    key = any_store.adapter.ref(written)

    short, history = await reader.histories([any_store.adapter.ref(other), "gone", key])

    if not any_store.adapter.has_usage:
        messages = [{"role": one["role"], "content": one["content"]} for one in messages]
    assert [record.message.stored for record in history.records] == messages
    assert [record.position for record in history.records] == list(range(9))
    assert (short.conversation.message_count, history.conversation.message_count) == (2, 9)
    assert await reader.records(key, range(2, 5)) == history.records[2:5]
    assert await reader.records(key, range(-(2**40), 2**40)) == history.records
    assert list((await reader.outline(key)).positions) == list(range(9))
    assert (await reader.outline("gone"), await reader.records("gone", range(9))) == (None, [])


async def test_records_go_by_position_whatever_their_times_and_gaps(memory):
    written = chat(
        "s",
        messages=[
            Row(user("late"), position=12, run_id="b", turn=1, at=moment(seconds=2)),
            Row(summary("Earlier", 8), position=7, run_id="compaction", turn=0, at=moment(seconds=9)),
            Row(user("early"), position=8, run_id="a", turn=3, at=moment(seconds=1)),
        ],
    )
    reader = await memory(written)

    (history,) = await reader.histories([written.ref])
    assert [(one.position, one.role, one.run_id, one.turn, one.created_at) for one in history.records] == [
        (7, "system", "compaction", 0, "2026-12-01T09:00:09.000Z"),
        (8, "user", "a", 3, "2026-12-01T09:00:01.000Z"),
        (12, "user", "b", 1, "2026-12-01T09:00:02.000Z"),
    ]
    outline = await reader.outline(written.ref)
    assert (list(outline.positions), outline.conversation.message_count) == ([7, 8, 12], 3)
    assert outline.conversation.preview == "early"
    assert await reader.stamps(written.ref, range(9, 99)) == [(12, "b", "2026-12-01T09:00:02.000Z")]


async def test_failed_runs_and_checkpoints_are_read_where_the_layout_has_them(memory):
    failures = [
        Failure('"thrown text"', run_id="second", at=moment(hours=2)),
        Failure({"name": "Error", "message": "503"}, [user("Hi")], run_id="first", at=moment(hours=1)),
    ]
    failed = chat("failed", messages=[], failures=failures)
    compacted = chat("compacted", checkpoint=checkpoint("Greetings", through=0, generation=2))
    reader = await memory(failed, compacted)

    outlines = [await reader.outline(one.ref) for one in (failed, compacted)]
    for first, second in (outlines, await reader.histories([failed.ref, compacted.ref])):
        expected = [("first", "503", 1), ("second", "thrown text", 0)] * memory.adapter.has_failures
        assert [(one.run_id, one.reason, len(one.messages)) for one in first.failures] == expected
        assert (first.conversation.message_count, first.checkpoint, second.failures) == (0, None, [])
        kept = second.checkpoint and (second.checkpoint.through, second.checkpoint.generation)
        assert kept == ((0, 2) if memory.adapter.has_checkpoint else None)


async def test_a_bad_cell_marks_only_its_own_item(any_store):
    written = chat("bad", 1, messages=[user("before"), '{"cut', assistant("after")], metadata="{oops")
    reader = await any_store(written, chat("good", 0, "ann"))

    bad, good = (await reader.page()).items
    assert "{oops" in (bad.raw_metadata or bad.metadata)  # jsonb can hold it only as a string
    assert (good.error, (await reader.users()).total) == (None, 2)
    (history,) = await reader.histories([bad.ref])
    assert [record.error is None for record in history.records] == [True, False, True]
    assert "cut" in history.records[1].stored_text


async def test_a_bad_time_is_shown_as_stored(each_database):
    time = "12026-01-01 00:00:00+00" if each_database.adapter.on_postgres else "12026, or so"
    written = chat("bad", messages=[Row(user("Hi"), at=time), assistant("Hello")], updated_at=time)
    reader = await each_database(written, chat("good"))

    found = {one.session_id: one for one in (await reader.page()).items}
    assert (found["bad"].error, found["good"].error) == ("updatedAt is not a time", None)
    (history,) = await reader.histories([written.ref])
    assert [record.body().get("error") for record in history.records] == ["createdAt is not a time", None]
    assert (await reader.users()).total == 1


async def test_a_message_past_a_limit_is_a_placeholder(each_database, monkeypatch):
    monkeypatch.setattr("stores.jsontext.MAX_BYTES", 200_000)
    huge = user("".join(map(ref, range(100_000))))
    written = chat("s", messages=[huge, "[" * 300 + "]" * 300, assistant("fine")])
    reader = await each_database(written)

    large, deep, fine = await reader.records(written.ref, range(3))
    assert (large.stored_text, large.message) == ("", None)
    assert "3,600,0" in large.error
    assert "nested over 200" in deep.error
    assert fine.error is None


async def test_long_and_heavy_conversations_stream_in_small_parts_and_lose_nothing(each_database):
    gapped = [Row(user(f"line {n}"), position=5 + 3 * n) for n in range(2_100)]
    heavy = [user("light"), user("".join(map(ref, range(100_000)))), assistant("light")]
    written = [
        chat("short"),
        chat("long", messages=gapped),
        chat("empty", messages=[]),
        chat("heavy", messages=heavy),
    ]
    reader = await each_database(*written)
    refs = [one.ref for one in written]

    assert max([len(part.records) async for part in reader.stream(refs)]) <= 200
    assert [
        [(one.position, one.message.stored) for one in history.records]
        for history in await reader.histories(refs)
    ] == [[(one.position, one.message) for one in conversation.records()] for conversation in written]


async def test_changes_are_seen_by_a_reader_that_is_already_open(each_database):
    first = chat("first")
    reader = await each_database(first)
    version = await reader.version()
    assert await reader.version() == version

    each_database.write([chat("second", 1)])
    each_database.sql("DELETE FROM anvia_memory_sessions WHERE session_id = 'first'")

    assert await reader.version() != version
    assert names((await reader.page()).items) == ["second"]
    assert (await reader.outline(first.ref), await reader.rank(first.ref)) == (None, None)


async def test_order_holds_when_the_servers_clocks_go_back(store_writer, readers_of):
    write = store_writer("postgres")
    change = moment().replace(month=10, day=25, hour=1)
    before, after = (
        Conversation(name, user_id=name, at=change + timedelta(minutes=minutes))
        for name, minutes in [("before", -10), ("after", 10)]
    )
    target = write([before, after])
    write.server.sql(f"ALTER DATABASE {target.rpartition('/')[2]} SET timezone = 'Europe/Lisbon'")
    (reader,) = await readers_of(target)

    assert [one.user_id for one in (await reader.users()).items] == ["after", "before"]


async def test_studio_lists_only_the_sessions_of_agents_without_memory(store_writer, readers_of):
    subject = Subject(store_writer("studio"), readers_of)
    reader = await subject(
        chat("scouting", 0, " ", agent_id="scout", title="Leads"), chat("helping", 1, "ann")
    )
    assert await reader.stored_agents() == ["scout", "support"]

    reader.agents = ["scout"]

    (found,) = (await reader.page()).items
    assert (found.title, found.user_id, found.agent_ids) == ("Leads", "default", ["scout"])
    assert [one.user_id for one in (await reader.users()).items] == ["default"]
    assert (await reader.find("helping"), (await reader.size())[:2]) == ([], (1, 2))


@pytest.mark.parametrize("newer", [[], ["new"]])
async def test_an_upgraded_studio_file_gives_each_set_of_tables_that_has_sessions(
    newer, tmp_path, readers_of
):
    path = ADAPTERS["studio-runner"].write_file(tmp_path / "studio.sqlite", [chat("old")])
    ADAPTERS["studio"].write_file(path, map(chat, newer))

    listed = [name for reader in await readers_of(path) for name in names((await reader.page()).items)]

    assert listed == [*newer, "old"]


APPLICATION_TABLES = """
    CREATE TABLE sessions (id TEXT PRIMARY KEY, session_id TEXT, user_id TEXT, created_at TEXT);
    CREATE TABLE messages (id TEXT, session_id TEXT REFERENCES sessions (id), run_id TEXT, position INTEGER);
"""


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
async def test_every_set_of_tables_in_a_database_is_a_source(database, store_writer, readers_of):
    subject = Subject(store_writer(database), readers_of)
    target, server = subject.write.target, subject.write.server
    adapters = POSTGRES_MEMORY if server else [SQLITE_MEMORY[index] for index in (0, 2, 3, 5)]
    subject.sql(APPLICATION_TABLES)
    for adapter in adapters:
        written = [
            chat(
                adapter.name,
                ref=ref(1),
                messages=[user(adapter.name)],
                failures=[Failure({"message": adapter.name})],
            )
        ]
        if server:
            write_postgres(server, target, written, adapter.layout)
        else:
            write_memory(target, written, adapter.layout)

    readers = await readers_of(str(target))

    assert len({reader.identity for reader in readers}) == len(adapters)
    for reader in readers:
        outline = await reader.outline(ref(1))
        adapter = ADAPTERS[outline.conversation.session_id]
        assert (reader.kind, outline.conversation.preview) == (adapter.store_kind, adapter.name)
        assert [failure.reason for failure in outline.failures] == [adapter.name] * adapter.has_failures


async def test_the_same_names_in_two_schemas_are_two_sources_even_without_foreign_keys(
    postgres, postgres_url, readers_of
):
    prisma = ADAPTERS["prisma-postgres"].layout
    for schema in ("staging_1", "staging_2"):
        layout = replace(prisma, sessions=f"{schema}.Chat", messages=f"{schema}.Line", errors=None)
        write_postgres(postgres, postgres_url, [chat(schema, ref="c1", messages=[user(schema)])], layout)
        postgres.sql(f'ALTER TABLE {schema}."Line" DROP CONSTRAINT "Line_memorySessionId_fkey"', postgres_url)

    found = [(await reader.outline("c1")).conversation for reader in await readers_of(postgres_url)]

    assert [(one.session_id, one.preview) for one in found] == [("staging_1",) * 2, ("staging_2",) * 2]


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
async def test_application_tables_alone_are_not_memory(database, store_writer, readers_of):
    subject = Subject(store_writer(database), readers_of)
    subject.sql(APPLICATION_TABLES)

    with pytest.raises(StoreError, match="no memory tables"):
        await readers_of(str(subject.write.target))


async def test_positions_with_a_text_include_every_record_that_holds_it(write_any_store):
    said = [user("a"), assistant("Die STRASSE"), user("b"), assistant('die "Straße"'), user("c")]
    store = store_for(write_any_store([Conversation("chat", said, user_id="u")]))
    found = await store.inspect()
    reader = (found.readers)[0]
    (about,) = (await reader.page()).items
    assert set(await reader.positions_with(about.ref, range(5), "straße")) == {1, 3}
    assert set(await reader.positions_with(about.ref, range(2, 5), "straße")) == {3}
    await store.close()
