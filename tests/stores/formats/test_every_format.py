"""One set of tests, run over every other framework's layouts on SQLite and Postgres."""

import asyncio
import json
from contextlib import aclosing
from datetime import timedelta

import pytest

from stores.models.memory import Filter
from studio_tui.core.checks import check_conversations
from studio_tui.core.conversation.following import changes
from studio_tui.core.views.context import ContextQuery, read_context
from studio_tui.core.views.conversation import read_ledger, read_steps
from studio_tui.core.views.status import read_status
from studio_tui.recall.scope import Scope
from studio_tui.recall.service import Recall
from tests.support.commands import run
from tests.support.frameworks.chats import START, Call, Chat, Turn
from tests.support.scans import opened, searched, summed
from tests.support.screens import running

CALLS = [Call("call_1", "weather", {"city": "Zürich"}, "mild"), Call("call_2", "stock", {}, "57 left")]
CRASH = Turn("Export it.", "", [Call("call_3", "export", {}, None)])
TOOLS = Chat(
    "tools", [Turn("Hello", "Hi"), Turn('Is it "warm" in Zürich? 🙂', "It is mild.", CALLS, (30, 4))]
)
CRASHED = Chat("crashed", [CRASH, Turn("Still there?", "Yes.")], "u_bo", START + timedelta(hours=1))


async def listed(workspace):
    return {one.session_id: one for one in (await workspace.source().reader.page()).items}


async def test_an_empty_store_is_recognised(store):
    async with opened(store.target) as workspace:
        assert await listed(workspace) == {}
        assert (await searched(workspace, "anything")).hits == []


async def test_lists_show_what_is_kept_and_invent_nothing(store):
    keeps = store.framework.keeps
    async with opened(store.add([TOOLS, CRASHED])) as workspace:
        reader, found = workspace.source().reader, await listed(workspace)
        assert [(name, one.preview, one.error) for name, one in found.items()] == [
            ("crashed", "Export it.", None),
            ("tools", "Hello", None),
        ]
        tools = found["tools"]
        assert (tools.user_id, tools.anonymous) == (
            ("u_ada", None) if "users" in keeps else ("default", True)
        )
        assert tools.created_at == ("2026-12-01T09:00:00.000Z" if "times" in keeps else "")
        assert tools.message_count == len((await reader.outline(tools.ref)).positions)
        assert await reader.rank(tools.ref) == 1
        assert (await reader.page(Filter(text="TOOL"))).total == 1
        assert (await reader.users()).total == (2 if "users" in keeps else 1)
        assert (await workspace.locate("tools"))[1].ref == tools.ref
        (status,) = (await read_status(workspace)).sources
        assert status.size[:2] == (2, sum(one.message_count for one in found.values()))


async def test_steps_search_and_usage(store):
    async with opened(store.add([TOOLS, CRASHED])) as workspace:
        source, ref = workspace.source(), (await listed(workspace))["tools"].ref
        steps = (await read_steps(source, ref)).items
        assert [step.get("text") or step["toolName"] for step in steps] == [
            *("Hello", "Hi", 'Is it "warm" in Zürich? 🙂'),
            *("weather", "stock", "weather", "stock", "It is mild."),
        ]
        assert "57 left" in steps[6]["result"]
        assert [hit.role for hit in (await searched(workspace, '"WARM" in zürich')).hits] == ["user"]
        assert [hit.session_id for hit in (await searched(workspace, "57 left")).hits] == ["tools"]
        has_usage = "usage" in store.framework.keeps
        assert (await read_ledger(source, ref, workspace.prices)).totals.counters[
            "totalTokens"
        ] == 46 * has_usage
        assert (await summed(workspace))["totals"]["totalTokens"] == 58 * has_usage


async def test_an_unanswered_call_is_an_error_only_where_it_is_sent(store):
    async with opened(store.add([TOOLS, CRASHED])) as workspace:
        source = workspace.source()
        findings = await check_conversations(workspace, source, await source.reader.refs())
        expected = [("crashed", "unanswered-call")] * source.reader.format.sends_unanswered_calls
        assert [(one.session_id, one.rule) for one in findings] == expected


async def test_a_follower_gets_what_is_there(store):
    async with opened(store.add([TOOLS])) as workspace:
        ref = (await listed(workspace))["tools"].ref
        async with aclosing(changes(workspace.source().reader, ref)) as updates, asyncio.timeout(20):
            assert (await anext(updates)).added.records[-1].message.text == "It is mild."


async def test_every_tab_shows_it(store):
    async with running(store.add([TOOLS])) as screen:
        await screen.until("It is mild.")
        assert "no result" not in screen.text and "57 left" in screen.text
        for key in "2345":
            await screen.press(key)
            await screen.until("It is mild.")
        await screen.press("6")
        await screen.until("Session id")


async def test_the_model_gets_an_unanswered_call_only_where_it_is_sent(store):
    async with opened(store.add([CRASHED])) as workspace:
        source, ref = workspace.source(), (await listed(workspace))["crashed"].ref
        body = (await read_context(source, ref, ContextQuery())).body()
        assert ("call_3" in json.dumps(body["messages"])) == source.reader.format.sends_unanswered_calls
        assert "Still there?" in json.dumps(body["messages"])
        assert not any("Compaction may" in note for note in body["notes"])


@pytest.mark.parametrize("options", [(), ("--redact",)], ids=["whole", "redacted"])
async def test_an_export_opens_with_the_same_answers(store, tmp_path, options):
    secret = Chat(
        "secret", [Turn("My password: hunter2-xyz", "I noted hunter2-xyz.")], at=START - timedelta(1)
    )
    db, export = store.add([TOOLS, CRASHED, secret]), tmp_path / "export.json"
    assert run("export", "--db", db, "-o", export, *options).returncode == 0
    assert ("hunter2" in export.read_text()) == (not options)
    async with opened(db) as original, opened(export) as copy:
        refs = [one.ref for name, one in (await listed(original)).items() if name != "secret"]
        stored, exported = [await one.source().reader.histories(refs) for one in (original, copy)]
        assert [one.records for one in exported] == [one.records for one in stored]
        assert (await summed(copy))["totals"] == (await summed(original))["totals"]


async def test_only_a_conversation_with_a_user_is_recalled(store, tmp_path):
    async with (
        opened(store.add([TOOLS, CRASHED])) as workspace,
        Recall(workspace, tmp_path / "index") as recall,
    ):
        workspace.clock = lambda: START + timedelta(hours=2)
        await recall.update()
        has_users = "users" in store.framework.keeps
        assert bool(await recall.search("warm in Zürich", Scope("u_ada"))) == has_users
        assert await recall.search("warm in Zürich", Scope("u_bo")) == []
        assert await recall.search("warm in Zürich", Scope("default")) == []
        assert (
            "Zürich" in json.dumps((await recall.briefing(Scope("u_ada"))).body(), ensure_ascii=False)
        ) == has_users
