"""History tables: telling them from an application's own, and keeping up with their rows."""

import pytest

from sample_data.langgraph_writing import human
from stores import StoreError
from stores.discovery import store_for
from tests.support.frameworks.chats import Chat, Turn
from tests.support.scans import opened, searched

pytestmark = pytest.mark.parametrize("store", ["langchain on sqlite", "langchain on postgres"], indirect=True)


def rows(*pairs):
    return [("message_store", (id, session, human(str(id), f"{session}{id}"))) for id, session in pairs]


async def listed(reader):
    return [(one.ref, one.message_count) for one in (await reader.page()).items]


async def test_a_table_goes_by_the_shape_of_its_rows_whatever_its_name(store):
    store.add([Chat("a", [Turn("Hello", "Hi")])])
    store.sql("""
        ALTER TABLE message_store RENAME TO "Bot log";
        ALTER TABLE "Bot log" ADD COLUMN created_at TIMESTAMP DEFAULT '2026-12-01 09:00:00';
        CREATE TABLE notices (id INTEGER PRIMARY KEY, session_id TEXT, message TEXT);
        INSERT INTO notices VALUES (1, 's', '{"type": "warning", "content": "Disk full"}');""")
    async with opened(store.target) as workspace:
        (source,) = workspace.sources
        (history,) = await source.reader.histories(["a"])
        assert {history.conversation.updated_at, history.records[0].created_at} == {
            "2026-12-01T09:00:00.000Z"
        }
    store.sql('DROP TABLE "Bot log"')
    database = store_for(str(store.target))
    with pytest.raises(StoreError, match=r"looked for .*LangGraph.*n8n"):
        await database.inspect()
    await database.close()


async def test_it_keeps_up_with_new_late_deleted_and_reused_ids(store, monkeypatch):
    monkeypatch.setattr("stores.formats.langchain.sessions._TAIL", 3)
    store.insert(rows((1, "a"), (2, "b"), (3, "a"), (4, "c"), (5, "c"), (7, "b")))
    async with opened(store.target) as workspace:
        reader = workspace.source().reader
        assert await listed(reader) == [("b", 2), ("c", 2), ("a", 2)]
        store.insert(rows((6, "b"), (8, "a")))
        assert [one.message.text for one in await reader.records("b", range(9))] == ["b2", "b6", "b7"]
        assert await listed(reader) == [("a", 3), ("b", 3), ("c", 2)]
        store.sql("DELETE FROM message_store WHERE id = 1")
        assert (await reader.outline("a")).conversation.preview == "a3"
        store.sql("DELETE FROM message_store WHERE session_id = 'c'")
        assert await listed(reader) == [("a", 2), ("b", 3)]
        store.sql("DELETE FROM message_store WHERE id = 8")
        store.insert(rows((8, "d")))
        assert await reader.outline("d") and await listed(reader) == [("d", 1), ("b", 3), ("a", 1)]


async def test_long_sessions_that_take_turns(store):
    store.insert(rows(*((id, "ab"[id % 2]) for id in range(5000)), (2**30, None)))
    async with opened(store.target) as workspace:
        (history,) = await workspace.source().reader.histories(["b"])
        assert [(one.position, one.key) for one in history.records] == [
            (n, str(2 * n + 1)) for n in range(2500)
        ]
        assert [(hit.ref, hit.position) for hit in (await searched(workspace, "B4321")).hits] == [("b", 2160)]
