"""What is particular to OpenAI Agents, Mastra, ADK and Agno."""

import json

import pytest

from studio_tui.core.conversation.following import Follower
from studio_tui.core.views.conversation import MessageWindow, read_ledger, read_messages
from studio_tui.core.views.memories import list_memories
from studio_tui.recall.scope import Scope
from studio_tui.recall.service import Recall
from tests.support.commands import answer, run
from tests.support.frameworks import adk, agno, mastra, openai_agents
from tests.support.frameworks.chats import START, Call, Chat, FrameworkStore, Turn
from tests.support.scans import opened, summed
from tests.support.screens import SMALL, make_app, running

GIFT = Chat(
    "gift",
    [Turn("A present?", "A kettle."), Turn("Red paper.", "Red it is."), Turn("Green.", "Green it is.")],
)
ADK_STORES = [
    "adk-cli on sqlite",
    "adk-v1 on sqlite",
    "adk-v1 on postgres",
    "adk-v0 on sqlite",
    "adk-v0 on postgres",
]
AGNO_STORES = ["agno-2 on sqlite", "agno-3 on sqlite", "agno-3 on postgres"]
MASTRA_STORES = ["mastra on sqlite", "mastra on postgres"]


def on(*stores):
    return pytest.mark.parametrize("store", stores, indirect=True, ids=lambda name: name.replace(" on ", "-"))


def texts(records):
    return [record.message.text for record in records]


async def whole(workspace, name):
    source, conversation = await workspace.locate(name)
    return (await read_messages(source, conversation.ref, MessageWindow())).history


async def memories(workspace, user=None):
    return [
        (one.kind, one.user_id, one.value) for one in (await list_memories(workspace.source(), user)).items
    ]


def write_branch(store):
    store.add([GIFT])
    id = next(openai_agents.ids)
    store.sql(
        "INSERT INTO message_structure SELECT session_id, message_id, 'blue', sequence_number, 1"
        " FROM message_structure WHERE user_turn_number = 1"
    )
    store.insert(
        [
            (
                "agent_messages",
                (id, "gift", {"role": "user", "content": "Blue paper."}, "2026-12-01 10:00:00"),
            ),
            ("message_structure", ("gift", id, "blue", id, 2)),
            ("turn_usage", ("gift", "blue", 2, 100, 0, 100, {"cached_tokens": 64}, "2026-12-01 10:00:00")),
        ]
    )
    return str(store.target)


@on("openai-agents-advanced on sqlite")
async def test_a_branch_is_shown_where_it_left_and_its_usage_counts(store, tmp_path):
    async with opened(write_branch(store)) as workspace:
        history = await whole(workspace, "gift")
        (branch,) = history.past.branches
        assert (len(history.records), branch.name, branch.after, texts(branch.records)) == (
            6,
            "branch blue",
            1,
            ["Blue paper."],
        )
        totals = (await summed(workspace))["totals"]
        assert (totals["totalTokens"], totals["cachedInputTokens"], totals["withoutUsage"]) == (136, 64, 0)
        assert (
            await read_ledger(workspace.source(), "gift", workspace.prices)
        ).totals.body() | totals == totals
    assert run("export", "--db", store.target, "-o", tmp_path / "e.json").returncode == 0
    for target in (store.target, tmp_path / "e.json"):
        assert "Blue paper." in run("messages", "gift", "--db", target).stdout
        assert answer("usage", "--db", target)["totals"] == totals
    async with running(store.target) as screen:
        await screen.until("branch blue · 1 message left behind")


@on("openai-agents-advanced on sqlite")
def test_snapshot_of_a_branch(store, picture):
    assert picture("l", app=make_app(write_branch(store)), size=SMALL)


@on("openai-agents-advanced on sqlite")
def test_a_branch_is_in_every_export_and_is_no_part_of_the_context(store):
    exported = run("export", "--format", "markdown", "--db", write_branch(store)).stdout
    assert "Blue paper." in exported.partition("## Left behind after #1 · `branch blue`")[2]
    assert run("export", "--format", "csv", "--db", store.target).stdout.endswith(
        ",100,0,100,64,,(branch blue)\n"
    )
    assert (
        answer("context", "gift", "--find", "blue paper", "--db", store.target)["find"]["where"]
        == "left-behind"
    )


@on("openai-agents-advanced on sqlite")
async def test_usage_that_is_saved_after_its_reply_replaces_nothing(store):
    store.add([Chat("c", [Turn("Hi", "Hello")])])
    store.sql("CREATE TABLE later AS SELECT * FROM turn_usage; DELETE FROM turn_usage")
    async with running(store.target) as screen:
        follower = Follower(
            screen.app.workspace.source().reader, await whole(screen.app.workspace, "c"), True
        )
        await follower.look()
        await screen.press("F")
        store.sql("INSERT INTO turn_usage SELECT * FROM later")
        await screen.until("12 tokens")
        assert "replaced" not in screen.text
        assert (await follower.look()).bodies() == []


@on("openai-agents on sqlite")
def test_the_reasoning_before_a_dropped_call_is_dropped_too(store):
    store.add([Chat("c", [Turn("Hi", "Hello")])])
    thought = {"type": "reasoning", "id": "rs_1", "summary": [{"text": "Hm."}]}
    call = {"type": "function_call", "call_id": "1", "name": "refund", "arguments": "{}"}
    items = [
        thought,
        thought,
        call,
        {"role": "user", "content": "No."},
        thought,
        {"role": "assistant", "content": "Fine."},
    ]
    store.insert(("agent_messages", (next(openai_agents.ids), "c", item, None)) for item in items)
    assert answer("context", "c", "--db", store.target)["positions"] == [0, 1, 5, 6, 7]


@on("openai-agents on sqlite", "openai-agents on postgres")
async def test_renamed_tables_and_rows_that_cannot_be_read(store):
    store.add([Chat("c", [Turn("Hi", "Hello")])])
    odd = [{"__enc__": 1, "payload": "gAAA"}, "{cut", {"type": "compaction", "encrypted_content": "gAAA"}]
    store.insert(("agent_messages", (next(openai_agents.ids), "c", item, None)) for item in odd)
    store.sql("ALTER TABLE agent_sessions RENAME TO chats; ALTER TABLE agent_messages RENAME TO lines")
    shown = run("messages", "c", "--db", store.target).stdout
    assert all(words in shown for words in ("encrypted by the application", "not JSON", "encrypted summary"))
    findings = answer("check", "--db", store.target)["findings"]
    assert [(one["rule"], one["severity"]) for one in findings] == [
        ("unchecked-row", "warning"),
        ("invalid-row", "warning"),
    ]


@on(*MASTRA_STORES)
async def test_mastra_observations_memories_and_traced_usage(store):
    store.add([GIFT])
    observed, now = mastra.stamp(GIFT.time(0, 1)), mastra.stamp(GIFT.updated_at)
    spent = {"model": "gpt-5", "usage": {"inputTokens": 7, "outputTokens": 1}}
    store.insert(
        [
            ("mastra_observational_memory", ("thread:gift", "u_ada", "Old notes", 0, observed, observed)),
            (
                "mastra_observational_memory",
                ("thread:gift", "u_ada", "Wants a kettle", 1, observed, observed),
            ),
            ("mastra_resources", ("u_ada", "Lives in Oslo", now)),
            ("mastra_resources", ("u_bo", "Lives in Lyon", now)),
            ("mastra_ai_spans", ("gift", "model_generation", spent, now)),
            ("mastra_ai_spans", ("gift", "model_step", spent, now)),
        ]
    )
    async with opened(store.target) as workspace:
        checkpoint = (await whole(workspace, "gift")).checkpoint
        assert (checkpoint.summary.text, checkpoint.through) == ("Wants a kettle", 1)
        assert await memories(workspace, "u_ada") == [
            ("working memory", "u_ada", "Lives in Oslo"),
            ("observations", "u_ada", "Wants a kettle"),
        ]
        assert (await summed(workspace))["groups"]["gpt-5"]["totalTokens"] == 8


@on(*MASTRA_STORES)
async def test_a_traced_turn_and_its_reply_are_one_response(store, tmp_path):
    store.add([GIFT])
    spent = {"model": "gpt-5", "usage": {"inputTokens": 7, "outputTokens": 1}}
    store.insert(
        ("mastra_ai_spans", ("gift", "model_generation", spent, mastra.stamp(GIFT.time(turn))))
        for turn in (0, 1, 1, 2)
    )
    assert run("export", "--db", store.target, "-o", tmp_path / "e.json").returncode == 0
    for target in (store.target, tmp_path / "e.json"):
        async with opened(target) as workspace:
            ledger = await read_ledger(workspace.source(), "gift", workspace.prices)
            assert [one.position for one in ledger.responses.items] == [1, 3, 5, None]
            for totals in (ledger.totals.body(), (await summed(workspace))["totals"]):
                assert (totals["totalTokens"], totals["withoutUsage"]) == (32, 0)


def write_memories(store):
    store.add([GIFT])
    now = mastra.stamp(START)
    store.insert(
        ("mastra_resources", (user, f"# Customer\n- Lives in {town}", now))
        for user, town in (("u_ada", "Oslo"), ("u_bo", "Lyon"))
    )
    return str(store.target)


@on("mastra on sqlite")
async def test_a_long_memory_gets_the_room_that_it_needs(store):
    store.add([GIFT])
    facts = "\n".join(f"- Fact {number}" for number in range(15))
    store.insert([("mastra_resources", ("u_ada", facts, mastra.stamp(START)))])
    async with running(str(store.target), size=SMALL) as screen:
        await screen.press("M")
        assert "- Fact 0" in screen.text and "- Fact 14" in screen.text


@on("mastra on sqlite")
async def test_memories_are_shown_for_the_selected_user(store):
    async with running(write_memories(store)) as screen:
        await screen.until("Green it is.")
        await screen.press("M")
        await screen.until("Lives in Oslo")
        assert "Lyon" not in screen.text
    assert answer("memories", "--db", store.target)["total"] == 2
    assert "Lives in Lyon" in run("memories", "--user", "u_bo", "--db", store.target).stdout


@on("mastra on sqlite")
def test_snapshot_of_memories(store, picture):
    assert picture("M", app=make_app(write_memories(store)), size=SMALL)


@on("mastra on sqlite")
async def test_mastra_metadata_in_binary_json(store):
    store.add([GIFT, Chat("bad", [])])
    store.sql("UPDATE mastra_threads SET metadata = CASE id WHEN 'gift' THEN x'4c17611762' ELSE x'4c17' END")
    async with opened(store.target) as workspace:
        assert (await whole(workspace, "gift")).conversation.metadata == {"a": "b"}
        assert "cut short" in (await whole(workspace, "bad")).conversation.metadata


@on(*ADK_STORES)
async def test_adk_rewinds_and_summaries(store):
    layout = store.framework.name.removeprefix("adk-")
    covered = {"start_timestamp": GIFT.time(0).timestamp(), "end_timestamp": GIFT.time(0, 1).timestamp()}
    summary = {"compaction": covered | {"compacted_content": {"parts": [{"text": "Wants a kettle"}]}}}
    usage = {"prompt_token_count": 100, "candidates_token_count": 1, "thoughts_token_count": 2}
    store.add([GIFT])
    store.insert(
        [
            adk.event_row(
                layout, GIFT, 0, 30, {"author": "user", "actions": summary, "usage_metadata": usage}
            ),
            adk.event_row(
                layout, GIFT, 1, 30, {"author": "user", "actions": {"rewind_before_invocation_id": "turn-1"}}
            ),
        ]
    )
    async with opened(store.target) as workspace:
        records = (await whole(workspace, "gift")).records
        assert [record.left_out for record in records] == [
            *("summarised in #2", "summarised in #2", None),
            *("rewound", "rewound", "a rewind", None, None),
        ]
        assert records[2].message.text == "Wants a kettle"
        assert (await summed(workspace))["totals"]["totalTokens"] == 36 + 103
    assert answer("context", "gift", "--db", store.target)["positions"] == [2, 6, 7]


@on("adk-v1 on sqlite")
async def test_a_rewound_turn_is_recalled_no_more(store, tmp_path):
    async with opened(store.add([GIFT])) as workspace, Recall(workspace, tmp_path / "index") as recall:
        await recall.update()
        assert await recall.search("red paper", Scope("u_ada"))
        rewind = {"author": "user", "actions": {"rewind_before_invocation_id": "turn-1"}}
        store.insert([adk.event_row("v1", GIFT, 1, 30, rewind)])
        assert await recall.search("red paper", Scope("u_ada")) == []
        assert await recall.search("kettle", Scope("u_ada"))
        assert "Red" not in json.dumps((await recall.briefing(Scope("u_ada"))).body())


@on(*ADK_STORES)
async def test_adk_sessions_of_one_id_stay_apart_and_have_their_own_state(store):
    time = adk.stamp(store.framework.name.removeprefix("adk-"), START)
    chats = [
        Chat(id, [Turn(f"I am {user}", "Hi")], user)
        for user, id in (("a/b", "c"), ("a", "b/c"), ("50%2F", "c"))
    ]
    store.add(chats)
    store.insert(
        [
            ("user_states", (adk.APP, "a", {"town": "Oslo"}, time)),
            ("user_states", (adk.APP, "a/b", {"town": "Lyon"}, time)),
            ("app_states", (adk.APP, {"currency": "EUR"}, time)),
        ]
    )
    async with opened(store.target) as workspace:
        reader = workspace.source().reader
        histories = await reader.histories(await reader.refs())
        assert {one.conversation.user_id: one.records[0].message.text for one in histories} == {
            chat.user: f"I am {chat.user}" for chat in chats
        }
        assert await memories(workspace, "a") == [("user state", "a", "Oslo"), ("app state", None, "EUR")]


@on(*AGNO_STORES)
async def test_agno_counts_each_response_once(store):
    version, runs = int(store.framework.name[-1]), agno.runs_of(GIFT)
    runs[0]["metrics"] = {
        "details": {"model": [{"input_tokens": 10}], "session_summary_model": [{"input_tokens": 100}]}
    }
    runs[1]["status"] = "REGENERATED"
    runs[2]["messages"][1:1] = [message | {"from_history": True} for message in runs[0]["messages"][1:]]
    copied = [runs[0] | {"run_id": "copy", "forked_from_session_id": "gift"}]
    store.insert(agno.rows_of(version, GIFT, runs, {"summary": "Wants a kettle"}))
    store.insert(agno.rows_of(version, Chat("fork", []), copied))
    store.insert([("agno_memories", ("m", json.dumps("Lives in Oslo"), "u_ada", ["home"], 1, 1))])
    async with opened(store.target) as workspace:
        history = await whole(workspace, "gift")
        assert texts(history.records) == [
            "Wants a kettle",
            "Be brief.",
            "A present?",
            "A kettle.",
            "Green.",
            "Green it is.",
        ]
        (branch,) = history.past.branches
        assert (branch.name, branch.after, texts(branch.records)) == (
            "regenerated",
            3,
            ["Red paper.", "Red it is."],
        )
        assert (await summed(workspace))["totals"]["totalTokens"] == 36 + 100
        assert await memories(workspace, "u_ada") == [("memory", "u_ada", "Lives in Oslo")]


@on(*AGNO_STORES)
async def test_an_agno_workflow_has_the_messages_of_its_steps(store):
    first, second, member = agno.runs_of(GIFT)
    steps = [one | {"parent_run_id": "w1"} for one in (first, second)]
    steps.append(member | {"parent_run_id": second["run_id"]})
    about = {"workflow_id": "shop", "status": "COMPLETED", "created_at": first["created_at"]}
    runs = [
        about | {"run_id": "w1", "input": "A present?", "content": "Red it is.", "step_executor_runs": steps},
        about | {"run_id": "w2", "input": "Total?", "content": "12 EUR"},
    ]
    store.insert(agno.rows_of(int(store.framework.name[-1]), GIFT, runs))
    async with opened(store.target) as workspace:
        history = await whole(workspace, "gift")
        assert texts(history.records)[1:] == [
            "A present?",
            "A kettle.",
            "Red paper.",
            "Red it is.",
            "Total?",
            "12 EUR",
        ]
        assert [branch.name for branch in history.past.branches] == ["team member"]
        assert (await summed(workspace))["totals"]["totalTokens"] == 36


@on("agno-2 on sqlite")
async def test_an_upgraded_agno_store_has_runs_in_both_places(store):
    store.add([Chat("gift", GIFT.turns[:2])])
    store.sql(
        "CREATE TABLE agno_runs (run_id TEXT, session_id TEXT, run_index INT, run_data JSON, created_at INT)"
    )
    newer = agno.runs_of(
        Chat(
            "gift",
            [Turn("A present?", "A teapot."), GIFT.turns[1], Turn("Pay.", "", [Call("1", "pay", {}, None)])],
        )
    )
    store.insert(("agno_runs", (newer[at]["run_id"], "gift", at, newer[at], 0)) for at in (2, 0))
    async with opened(store.target) as workspace:
        records = (await whole(workspace, "gift")).records
    assert texts(records)[1:] == ["A present?", "A teapot.", "Red paper.", "Red it is.", "Pay.", ""]
    assert [record.left_out for record in records[-3:]] == [None, "paused run", "paused run"]


def test_one_database_may_hold_several_and_the_usual_file_is_found(tmp_path, monkeypatch):
    for framework in (mastra.MASTRA, agno.VERSIONS[3], adk.LAYOUTS["cli"], openai_agents.ADVANCED):
        store = FrameworkStore(framework, tmp_path / "mastra.db").create()
        store.sql("DROP INDEX IF EXISTS by_session")
        store.add([GIFT])
    monkeypatch.chdir(tmp_path)
    assert [source["format"] for source in answer("sources")["sources"]] == [
        "openai-agents",
        "mastra",
        "adk",
        "agno",
    ]
    assert answer("search", "kettle")["total"] == 4
    assert "another: agent-memory-2, agent-memory-3, agent-memory-4." in run("conversations").stderr
    assert run("conversations", "--source", "agent-memory-2").stderr == ""
    assert answer("memories")["source"]["format"] == "mastra"
    assert [path.name for path in tmp_path.iterdir()] == ["mastra.db"]
