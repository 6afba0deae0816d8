"""Repairs of LangChain's messages: SQL for a history table, and `update_state` for LangGraph."""

import ast
import json
from dataclasses import replace

import pytest

from sample_data.langgraph_writing import ai, human, tool
from stores.formats.langchain.editor import LangChainEditor
from stores.formats.langchain.messages import decode_message
from stores.models.messages import Text
from tests.support.commands import answer, run
from tests.support.frameworks.chats import Call, Chat, Turn
from tests.support.frameworks.langgraph import SAVERS, thread_of

CALL = {"id": "c1", "name": "export", "args": {}}
AWKWARD = 'it\'s "c1"\n; -- \\ $$ Zürich'
CRASHED = Chat(
    AWKWARD, [Turn("Export it.", "", [Call(AWKWARD, "export", {}, None)]), Turn("Still there?", "Yes.")]
)
HEALTHY = Chat("healthy", [Turn("Hello", "Hi")])
HISTORY_TABLES = ["langchain on sqlite", "langchain on postgres", "n8n on postgres"]


def on(*stores):
    return pytest.mark.parametrize("store", stores, indirect=True)


def stored(store, ref):
    return [record["message"] for record in answer("messages", ref, "--db", store.target)["records"]]


def scripts(store, folder):
    files = folder / "repair", folder / "undo"
    answer("repair", "--db", store.target, "-o", files[0], "--undo", files[1])
    return [file.read_text() for file in files]


@on(*HISTORY_TABLES)
def test_sql_adds_a_result_in_the_middle_and_can_be_undone(store, tmp_path):
    store.add([CRASHED, HEALTHY])
    before, healthy = stored(store, AWKWARD), stored(store, "healthy")
    repair, undo = scripts(store, tmp_path)
    store.sql(repair)
    after = stored(store, AWKWARD)
    assert [one["type"] for one in after] == ["human", "ai", "tool", "human", "ai"]
    assert (after[:2] + after[3:], stored(store, "healthy")) == (before, healthy)
    assert ("data" in after[2]) == ("data" in before[0])
    assert answer("check", "--db", store.target)["findings"] == []
    store.sql(undo)
    assert stored(store, AWKWARD) == before


@on("langchain on sqlite", "langchain on postgres")
def test_sql_drops_a_row_unless_the_conversation_has_moved_on(store, tmp_path):
    messages = [human("1", "Hi"), tool("2", CALL, "stray"), ai("3", "Hello")]
    store.insert(("message_store", (-9 + at, "s", one)) for at, one in enumerate(messages))
    repair, undo = scripts(store, tmp_path)
    store.insert([("message_store", (0, "s", human("4", "More")))])
    with pytest.raises(Exception, match="has moved on"):
        store.sql(repair)
    store.sql("DELETE FROM message_store WHERE id = 0")
    store.sql(repair)
    assert stored(store, "s") == [messages[0], messages[2]]
    store.sql(undo)
    assert stored(store, "s") == messages


@on("langgraph on sqlite", "langgraph-delta-postgres on postgres")
def test_python_that_keeps_the_messages_of_the_state(store, tmp_path):
    store.add([CRASHED, HEALTHY])
    before = ["prompt", "call", "next prompt", "reply"]
    results = []
    for script in scripts(store, tmp_path):
        (threads,) = (node for node in ast.parse(script).body if isinstance(node, ast.Assign))
        ((config, channel, edit),) = eval(ast.unparse(threads.value), {"ToolMessage": dict})
        assert (config["thread_id"], config["user_id"], channel) == (AWKWARD, "u_ada", "messages")
        assert "as_node=START" in script and "graph.update_state(config, None, END)" in script
        results.append(edit(before))
    added = results[0].pop(2)
    assert (added["tool_call_id"], added["status"]) == (AWKWARD, "error")
    assert results == [before, before]


@on("langgraph-js on sqlite")
def test_a_thread_of_js_gets_js(store, tmp_path):
    store.add([CRASHED])
    repair, _ = scripts(store, tmp_path)
    assert "graph.updateState(" in repair and f'"tool_call_id": {json.dumps(AWKWARD)}' in repair


@on("langgraph on sqlite")
def test_a_paused_thread_is_left_alone(store):
    thread = thread_of(SAVERS["langgraph"], CRASHED)
    thread.write([{"value": "Refund?"}], "__interrupt__", -3)
    store.insert(thread.rows)
    done = run("repair", "--db", store.target, "--json")
    assert done.returncode == 1 and "Resume it first" in done.stdout


def test_an_edit_changes_every_copy_of_a_call_and_keeps_the_rest():
    blocks = [{"type": "tool_use", "id": "c1", "name": "export", "input": {}}, {"type": "text", "text": " "}]
    raw = {"id": "c1", "function": {"name": "export", "arguments": "{}"}}
    extra = {"additional_kwargs": {"tool_calls": [raw], "reasoning_content": "Hm"}}
    message, editor = decode_message(ai("1", blocks, [CALL]) | extra), LangChainEditor()
    renamed = editor.splice(message, 2, 3, [replace(message.parts[2], id="c2", input={"a": 1})])
    assert "c1" not in json.dumps(renamed) and json.dumps(renamed).count('"c2"') == 3
    assert renamed["additional_kwargs"]["tool_calls"][0]["function"]["arguments"] == '{"a":1}'
    assert editor.splice(message, 1, 2, []) == message.stored | {"content": blocks[:1]}
    prompt = decode_message({"type": "human", "data": human("1", "Long")})
    assert editor.splice(prompt, 0, 1, [Text("Short")])["data"] == human("1", "Short")
