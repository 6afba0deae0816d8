"""What is particular to LangGraph: rebuilding a thread, and what it leaves behind."""

from datetime import timedelta

import pytest

from sample_data.langgraph_writing import ThreadWriter, ai, human, removal, summary, tool
from stores.models.memory import Failure, Filter
from studio_tui.core.checks import check_conversations
from studio_tui.core.conversation.errors import error_message
from studio_tui.core.views.conversation import read_ledger
from tests.support.commands import answer
from tests.support.frameworks.chats import START, Chat, Turn
from tests.support.frameworks.langgraph import SAVERS, thread_of
from tests.support.scans import opened, searched, summed

CALLS = [{"id": f"call_{name}", "name": name, "args": {}} for name in ("stock", "export")]
ORDINARY = [name for name in SAVERS if "delta" not in name]
DELTA = [name for name in SAVERS if "delta" in name]


def on(names):
    stores = [f"{name} on {'postgres' if SAVERS[name].is_postgres else 'sqlite'}" for name in names]
    return pytest.mark.parametrize("store", stores, indirect=True)


@pytest.fixture
def thread(store):
    """A thread with one turn. `read` saves it."""
    return thread_of(SAVERS[store.framework.name], Chat("t", [Turn("Hello", "Hi")]))


def turn(thread, name, prompt=None):
    thread.now += timedelta(days=1)
    messages = human(f"{name}?", prompt or f"{name}?"), ai(f"{name}!", f"{name}!", tokens=(100, 1))
    thread.prompt(messages[0])
    thread.step(messages[1])
    return messages


async def read(store, *threads):
    for thread in threads:
        store.insert(thread.rows)
        thread.rows = []
    async with opened(store.target) as workspace:
        return await anext(workspace.source().reader.stream_with_past([threads[0].id]))


async def spent(store):
    async with opened(store.target) as workspace:
        return (await summed(workspace))["totals"]["inputTokens"]


def texts(records):
    return [record.message.text for record in records]


def branches(history):
    return [(one.name, one.after, texts(one.records)) for one in history.past.branches]


@on(SAVERS)
async def test_each_message_has_the_time_of_the_checkpoint_that_took_it_in(store, thread):
    for name in "abcdefghijklmnopqrst":
        turn(thread, name, prompt="Yes")
    history = await read(store, thread)
    assert [record.created_at[:10] for record in history.records] == [
        f"2026-12-{day:02}" for day in range(1, 22) for _ in "?!"
    ]
    assert [record.created_at[11:] for record in history.records[:2]] == ["09:00:00.000Z", "09:00:01.000Z"]
    assert history.past.branches == []


@on(SAVERS)
async def test_the_newest_fork_is_current_and_the_other_was_paid_for(store, thread):
    before = thread.head
    turn(thread, "red")
    thread.head = before
    turn(thread, "green")
    history = await read(store, thread)
    assert texts(history.records) == ["Hello", "Hi", "green?", "green!"]
    assert branches(history) == [("abandoned fork", 1, ["red?", "red!"])]
    assert await spent(store) == 210
    async with opened(store.target) as workspace:
        totals = (await read_ledger(workspace.source(), "t", workspace.prices)).totals.body()
    assert (totals["inputTokens"], totals["leftBehind"]["inputTokens"]) == (110, 100)


@on(SAVERS)
async def test_what_a_summary_removed_can_be_looked_at(store, thread):
    kept = turn(thread, "a")
    thread.now += timedelta(days=1)
    thread.step(removal(), summary("s", "Greetings."), *kept, leaves=[summary("s", "Greetings."), *kept])
    history = await read(store, thread)
    assert [record.message.is_summary for record in history.records] == [True, False, False]
    assert [record.created_at[8:10] for record in history.records] == ["03", "02", "02"]
    assert branches(history) == [("removed by a summary", None, ["Hello", "Hi"])]
    assert await spent(store) == 110


@on(SAVERS)
async def test_a_message_can_be_replaced_or_removed_and_its_usage_counts_once(store, thread):
    thread.step(removal(), leaves=[])
    (a, _), (b, reply) = turn(thread, "a"), turn(thread, "b")
    edited = ai("a!", "Corrected")
    thread.step(edited, removal("b!"), leaves=[a, edited, b])
    history = await read(store, thread)
    assert texts(history.records) == ["a?", "Corrected", "b?"]
    assert [(name, said) for name, _, said in branches(history)] == [
        ("removed", ["Hello", "Hi"]),
        ("replaced", ["a!"]),
        ("removed", [reply["content"]]),
    ]
    assert await spent(store) == 210


@on(["langgraph", "langgraph-js"])
@pytest.mark.parametrize("form", ["__overwrite__", "typed"])
async def test_an_overwrite_replaces_the_list(store, thread, form):
    new = [["user", "Only this"], "and this"]
    thread.write({"type": "__overwrite__", "value": new} if form == "typed" else {form: new})
    assert texts((await read(store, thread)).records) == ["Only this", "and this"]


@on(ORDINARY)
async def test_a_result_of_an_unfinished_step_shows_until_a_new_prompt_discards_it(store, thread):
    thread.step(ai("calls", "", CALLS))
    await read(store, thread)
    async with opened(store.target) as workspace:
        source, before = workspace.source(), await workspace.source().reader.updates()
        thread.write([thread.saver.wrapped(tool("result", CALLS[0], "57 left"))])
        history = await read(store, thread)
        assert [bool(record.left_out) for record in history.records] == [False, False, False, True]
        assert await source.reader.updates() != before
        assert not [
            one for one in await check_conversations(workspace, source, ["t"]) if one.severity == "error"
        ]
        turn(thread, "again")
        history = await read(store, thread)
        assert "tool" not in [record.role for record in history.records]
        assert [record.role for record in history.past.branches[0].records] == ["tool"]
        (finding,) = await check_conversations(workspace, source, ["t"])
        assert (finding.rule, len(finding.places)) == ("unanswered-call", 2)


@on(SAVERS)
async def test_a_subgraph_is_a_branch_even_if_it_wrote_last(store, thread):
    inner = ThreadWriter(thread.saver, "t", None, START + timedelta(hours=1), namespace="clerk:1f")
    inner.prompt(human("task", "Count."))
    inner.step(ai("count", "Counted.", tokens=(5, 1)))
    history = await read(store, thread, inner)
    assert texts(history.records) == ["Hello", "Hi"]
    assert branches(history) == [("subgraph clerk", 1, ["Count.", "Counted."])]
    assert await spent(store) == 15


@on(["langgraph", "langgraph-js-postgres"])
async def test_interrupts_and_the_errors_of_nodes(store, thread):
    thread.write("RateLimitError('slow down')", "__error__", -1)
    turn(thread, "a")
    thread.write([{"value": "Refund?"}], "__interrupt__", -3)
    history = await read(store, thread)
    assert [failure.reason for failure in history.failures] == ["RateLimitError('slow down')"]
    assert history.conversation.metadata["__interrupt__"] == [{"value": "Refund?"}]
    async with opened(store.target) as workspace:
        assert [hit.kind for hit in (await searched(workspace, "slow down")).hits] == ["failure"]


@on(["langgraph"])
def test_a_prompt_whose_node_raised_is_not_said_to_have_no_error(store, thread):
    thread.prompt(human("a", "Refund?"))
    thread.write("ValueError('no key')", "__error__", -1)
    store.insert(thread.rows)
    (finding,) = answer("check", "--db", store.target)["findings"]
    assert finding["message"] == "The last prompt never got a reply, and a run has failed since."


@on(["langgraph"])
def test_a_tool_that_raised_is_a_warning_before_the_next_prompt_makes_it_an_error(store, thread):
    thread.prompt(human("a", "Stock?"))
    thread.step(ai("b", "", CALLS[:1]))
    thread.write("ValueError('the database is down')", "__error__", -1)
    store.insert(thread.rows)
    (finding,) = answer("check", "--db", store.target)["findings"]
    assert (finding["fault"], finding["severity"], finding["position"]) == (
        "call-of-failed-run",
        "warning",
        3,
    )


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        (
            repr(ValueError("400 - " + str({"error": {"message": "No 'id'", "code": None}}))),
            "ValueError: 400 - No 'id'",
        ),
        ("400 - {'type': 'error', 'error': {'message': 'Too long'}}", "400 - Too long"),
        *(
            (text, text)
            for text in (
                "KeyboardInterrupt()",
                "E('a', 1)",
                "E('\\d",
                "{'message': open('x')}",
                "{'a': " * 500 + "}",
            )
        ),
    ],
    ids=range(7),
)
def test_an_error_in_pythons_notation_is_shown_as_its_message(stored, shown):
    assert error_message(Failure(None, "", stored)) == shown


@on(["langgraph-delta", "langgraph-postgres"])
async def test_deep_agents_sends_a_summary_and_the_messages_from_its_cutoff(store, thread):
    stored = thread.saver.wrapped(summary("s", "Greetings."))
    thread.other_values["_summarization_event"] = {"cutoff_index": 2, "summary_message": stored}
    turn(thread, "a")
    history = await read(store, thread)
    assert (len(history.records), history.checkpoint.through) == (4, 1)
    sent = str(answer("context", "t", "--db", store.target))
    assert "Greetings." in sent and "a!" in sent and "'Hi'" not in sent


@on(ORDINARY)
async def test_steps_that_were_not_saved_leave_no_writes(store):
    """As with `durability="exit"`: only the last checkpoint of each run."""
    thread = ThreadWriter(SAVERS[store.framework.name], "t", None, START)
    first, second = ai("1", "One", tokens=(1, 1)), ai("2", "Two", tokens=(10, 1))
    for messages in ([first], [first, second], [second]):
        thread.now += timedelta(days=1)
        thread.head = thread.head._replace(step=thread.head.step + 3)
        thread.save([thread.saver.wrapped(message) for message in messages])
    history = await read(store, thread)
    assert [record.created_at for record in history.records] == ["2026-12-03T09:00:00.000Z"]
    assert branches(history) == [("removed", None, ["One"])]
    assert await spent(store) == 11


@on(["langgraph", "langgraph-postgres", "langgraph-delta"])
async def test_the_messages_may_have_another_name_or_be_absent(store):
    saver = SAVERS[store.framework.name]
    named = ThreadWriter(
        saver, "named", None, START, channel="chat_history", other_values={"tags": ["a", "b"]}
    )
    turn(named, "a")
    assert texts((await read(store, named)).records) == ["a?", "a!"]
    counter = ThreadWriter(saver, "counter", None, START, channel="count")
    counter.save([1])
    counter.save([1, 2])
    assert (await read(store, counter)).records == []


@on(DELTA)
async def test_a_delta_channel_says_so_when_its_checkpoints_were_pruned(store, thread):
    await read(store, thread)
    store.sql(f"DELETE FROM checkpoints WHERE checkpoint_id < '{thread.head.id}'")
    assert "earlier messages are lost" in (await read(store, thread)).conversation.error


@on(DELTA)
async def test_a_circle_of_parents_ends(store, thread):
    await read(store, thread)
    store.sql(
        f"UPDATE checkpoints SET parent_checkpoint_id = '{thread.head.id}' WHERE parent_checkpoint_id IS NULL"
    )
    assert texts((await read(store, thread)).records) == ["Hello", "Hi"]


@on(["langgraph", "langgraph-postgres"])
async def test_a_thread_keeps_its_user_and_memories_go_by_namespace(store, thread):
    thread.user = None
    turn(thread, "a")
    for namespace in ("memories.u_ada", "memories.u_adam", "u_ada.facts"):
        thread.remember(namespace, "k", {"text": "Zürich"})
    numbered = thread_of(thread.saver, Chat("n", [Turn("Hello", "Hi")], user=42))
    assert (await read(store, thread, numbered)).conversation.user_id == "u_ada"
    async with opened(store.target) as workspace:
        reader = workspace.source().reader
        assert list(await reader.updates(Filter("42"))) == ["n"]
        own = [(one.kind, one.value["text"]) for one in await reader.memories("u_ada")]
        assert own == [("store memories.u_ada", "Zürich"), ("store u_ada.facts", "Zürich")]
        assert [one.user_id for one in await reader.memories()] == ["u_ada", None, "u_ada"]
    store.sql("DROP TABLE checkpoints")
    async with opened(store.target) as workspace:
        assert len(await workspace.source().reader.memories("u_ada")) == 2


@on(["langgraph", "langgraph-js-postgres"])
async def test_renamed_tables_pair_up_and_a_backup_is_no_set(store, thread):
    tables = ["checkpoints", thread.saver.writes, *["checkpoint_blobs"] * thread.saver.is_postgres]
    await read(store, thread)
    store.sql(
        "".join(f"CREATE TABLE old_{name} AS SELECT * FROM {name};" for name in tables)
        + "CREATE TABLE checkpoints_backup AS SELECT * FROM checkpoints;"
    )
    async with opened(store.target) as workspace:
        found = [source.reader.tables for source in workspace.sources]
    assert sorted((one.checkpoints.name, one.writes.name) for one in found) == [
        ("checkpoints", tables[1]),
        ("old_checkpoints", f"old_{tables[1]}"),
    ]


@on(["langgraph", "langgraph-postgres"])
@pytest.mark.parametrize(
    ("kind", "why"), [("msgpack+aes", "encrypted"), ("pickle", "pickle"), ("avro", "not supported")]
)
async def test_a_value_that_is_not_read_is_a_placeholder_that_says_why(store, thread, kind, why):
    await read(store, thread)
    store.sql(f"UPDATE {'checkpoint_blobs' if store.server else 'checkpoints'} SET type = '{kind}'")
    history = await read(store, thread)
    (record,) = history.records
    assert why in record.message.parts[0].kind
    assert [branch.name for branch in history.past.branches] == ["written by earlier steps"]
    async with opened(store.target) as workspace:
        (finding,) = await check_conversations(workspace, workspace.source(), ["t"])
    assert (finding.rule, finding.severity, why in finding.message) == ("unchecked-row", "warning", True)


@on(["langgraph"])
async def test_a_damaged_or_oversized_checkpoint_marks_only_its_thread(store, thread, monkeypatch):
    other = thread_of(thread.saver, Chat("other", [Turn("Hello" * 1000, "Hi")]))
    await read(store, thread, other)
    store.sql("UPDATE checkpoints SET checkpoint = substr(checkpoint, 1, 50) WHERE thread_id = 't'")
    assert "not msgpack" in (await read(store, thread)).records[0].error
    assert len((await read(store, other)).records) == 2
    monkeypatch.setattr("stores.jsontext.MAX_BYTES", 5000)
    assert (await read(store, other)).records[0].unloaded_size > 5000


@on(["langgraph-js-postgres"])
async def test_the_js_store_joins_a_namespace_with_colons(store, thread):
    thread.remember("memories:ada@example.com", "k", {"text": "Zürich"})
    await read(store, thread)
    store.sql("ALTER TABLE store RENAME COLUMN prefix TO namespace_path")
    (memory,) = answer("memories", "--user", "ada@example.com", "--db", store.target)["memories"]
    assert memory["value"] == {"text": "Zürich"}
