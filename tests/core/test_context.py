"""What the model gets next, and where a fact is."""

import json
import re
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sample_data.conversation import Conversation, Failure, Row, moment
from sample_data.messages import approval, assistant, call, checkpoint, image, result, summary, tool, user
from sample_data.studio_writing import write_studio
from sample_data.writing import write_memory
from studio_tui.core.project.agents import Setup
from studio_tui.core.views.context import ContextQuery, read_context
from studio_tui.core.workspace import Workspace
from tests.core.checks.cases import HI, asks, base64, gives
from tests.reference import DOCS
from tests.support import commands
from tests.support.commands import answer, run
from tests.support.node import run_node, with_real_imports

TALK = [
    user("Order QF-47816"),
    assistant("Noted."),
    user("Refund it"),
    asks("a"),
    gives("a"),
    assistant("Done."),
]


async def ask(target, conversation, max_messages=None, find=None, **options):
    async with Workspace(Setup(targets=[target])) as workspace:
        query = ContextQuery(max_messages=max_messages, find=find, **options)
        body = (await read_context(workspace.source(), conversation.ref, query)).body()
        return body["find"] if find else body


async def test_a_checkpoint_gives_its_summary_and_the_rows_after_it(write_each_database):
    state = checkpoint("Has an order.", 1)
    talk = Conversation("talk", TALK, checkpoint=state)
    body = await ask(write_each_database([talk]), talk)
    assert body["messages"] == [state["summary"], *TALK[2:]]
    assert body["positions"] == [None, 2, 3, 4, 5]
    assert (body["summarisedMessages"], body["deletedMessages"]) == (2, 0)


async def test_after_a_deleting_compaction_every_row_is_given(write_each_database):
    talk = Conversation("talk", [Row(summary("Earlier.", 6), position=5), *HI])
    body = await ask(write_each_database([talk]), talk)
    assert body["messages"] == [summary("Earlier.", 6), *HI]
    assert (body["summarisedMessages"], body["deletedMessages"]) == (0, 6)


async def test_a_checkpoint_can_replace_an_older_summary_row(write_each_database):
    state = checkpoint("All of it.", 7)
    talk = Conversation("talk", [Row(summary("Earlier.", 6), position=5), *HI], checkpoint=state)
    body = await ask(write_each_database([talk]), talk)
    assert body["messages"] == [state["summary"]]
    assert (body["summarisedMessages"], body["deletedMessages"]) == (3, 6)


@pytest.mark.parametrize("state", [checkpoint("S", 9), '{"version":'])
async def test_a_broken_checkpoint_is_named_and_hides_no_row(tmp_path, state):
    talk = Conversation("talk", TALK, checkpoint=state)
    body = await ask(write_memory(tmp_path / "m.sqlite", [talk]), talk)
    assert body["messages"] == TALK
    assert "checkpoint" in body["problem"]
    printed = commands.run("context", "talk", "--db", tmp_path / "m.sqlite").stdout
    assert "Runs fail. Without the checkpoint, the model gets" in printed and "The model gets" not in printed


async def test_media_is_given_whole_and_an_invalid_row_apart(tmp_path):
    picture = user("See", image(base64(300_000)))
    talk = Conversation("talk", [picture, "{"])
    body = await ask(write_memory(tmp_path / "m.sqlite", [talk]), talk)
    assert body["messages"] == [picture]
    assert [row["position"] for row in body["invalid"]] == [1]


async def test_the_window_is_that_of_the_latest_response_and_is_never_guessed(tmp_path):
    measured = [user("Hi"), assistant("Yo", tokens=(250, 5), window=1000), *[user("?")] * 70]
    stored, unknown = Conversation("stored", measured), Conversation("unknown", [*measured, assistant("So.")])
    target = write_memory(tmp_path / "m.sqlite", [stored, unknown])
    use = {"position": 1, "model": "gpt-5", "usedTokens": 250, "contextWindow": 1000}
    assert (await ask(target, stored))["window"] == use
    assert "window" not in await ask(target, unknown)


@pytest.mark.parametrize(
    ("count", "positions"),
    [
        (1, [5]),
        (2, [5]),
        (3, [3, 4, 5]),
        (4, [2, 3, 4, 5]),
        (5, [None, 2, 3, 4, 5]),
        (99, [None, 2, 3, 4, 5]),
    ],
)
async def test_a_window_counts_the_summary_and_never_starts_at_a_result(tmp_path, count, positions):
    talk = Conversation("talk", TALK, checkpoint=checkpoint("S", 1))
    body = await ask(write_memory(tmp_path / "m.sqlite", [talk]), talk, count)
    assert (body["positions"], body["leftOut"]) == (positions, 5 - len(positions))


EXCHANGES = [
    [user("Hi")],
    [assistant("Yo")],
    [asks("a"), gives("a")],
    [asks("a", "b"), gives("b"), gives("a")],
    [asks("a"), tool(approval("a", "lookup")), gives("a")],
]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.sampled_from(EXCHANGES), max_size=6), st.integers(1, 8))
async def test_a_window_is_the_most_whole_exchanges_that_fit(tmp_path_factory, exchanges, count):
    talk = Conversation("talk", [message for exchange in exchanges for message in exchange])
    body = await ask(write_memory(tmp_path_factory.mktemp("window") / "m.sqlite", [talk]), talk, count)
    sent = [[message for message in exchange if message != EXCHANGES[-1][1]] for exchange in exchanges]
    tails = ([message for exchange in sent[at:] for message in exchange] for at in range(len(sent) + 1))
    assert body["messages"] == next(tail for tail in tails if len(tail) <= count)


@pytest.mark.parametrize(
    ("fact", "max_messages", "where", "position"),
    [
        ("REFUND", None, "context", 2),
        ("lookup", None, "context", 3),
        ("gist", None, "context", None),
        ("gist", 4, "left-out", None),
        ("refund", 3, "left-out", 2),
        ("qf-47816", None, "summarised", 0),
        ("Rua das", None, "failed-run", None),
        ("gold plan", None, "sibling", 0),
        ("another session", None, "nowhere", None),
        ("toolCallId", None, "nowhere", None),
    ],
)
async def test_where_a_fact_is(tmp_path, fact, max_messages, where, position):
    failure = Failure({"message": "503"}, [user("Ship to Rua das Gaivotas")])
    talk = Conversation("talk", TALK, checkpoint=checkpoint("The gist.", 1), failures=[failure])
    sibling = Conversation("talk", [user("I am on the gold plan. Refund?")], user_id="u_1")
    target = write_memory(
        tmp_path / "m.sqlite", [talk, sibling, Conversation("else", [user("another session")])]
    )
    found = await ask(target, talk, max_messages, fact)
    assert found["where"] == where
    assert next((match.get("position") for match in found["matches"]), None) == position
    assert all(fact.lower() in match["snippet"].lower() for match in found["matches"])


def test_the_command_says_why_the_order_number_was_forgotten():
    body = answer("context", "grinder-return", "--demo", "--find", "QF-47816")
    assert (body["conversation"]["sessionId"], body["source"]["ref"]) == ("grinder-return", "agent-memory-1")
    assert (len(body["messages"]), body["find"]["where"]) == (7, "summarised")
    assert (
        "only in summarised rows (#0)"
        in run("context", "grinder-return", "--demo", "--find", "QF-47816").stdout
    )
    shown = run("context", "grinder-return", "--demo").stdout
    assert "Cleaning did not help" in shown
    assert "QF-47816" not in shown


def test_what_is_nowhere_may_have_been_deleted():
    shown = run("context", "sour-espresso", "--demo", "--find", "zebra").stdout
    assert "8 messages that compaction deleted" in " ".join(shown.split())


@pytest.mark.parametrize("option", [("--find", " "), ("--max-messages", "0")])
def test_a_senseless_option_is_refused_by_name(option):
    done = run("context", "grinder-return", "--demo", *option)
    assert (done.returncode, done.stdout) == (2, "")
    assert option[0] in done.stderr


APPROVED = [
    user("Cancel it"),
    asks("a"),
    tool(approval("a", "lookup", reason="Fine by Ops")),
    gives("a"),
    assistant("Done."),
]


async def test_approval_responses_are_not_sent(write_each_database):
    mixed = tool(approval("b", "lookup"), *gives("b")["content"])
    talk = Conversation("talk", [*APPROVED, asks("b"), mixed])
    target = write_each_database([talk])
    body = await ask(target, talk)
    assert body["positions"] == [0, 1, 3, 4, 5, 6]
    assert body["messages"][-1] == gives("b")
    assert (body["notSent"], body["total"]) == (2, 6)
    assert "Compaction may still run" in body["notes"][0]
    assert (await ask(target, talk, find="fine by ops"))["where"] == "not-sent"


async def test_pages_add_up_to_the_whole(tmp_path):
    talk = Conversation("talk", [*HI, *APPROVED], checkpoint=checkpoint("Greeted.", 1))
    target = write_memory(tmp_path / "m.sqlite", [talk])
    pages = [await ask(target, talk, offset=offset, limit=2) for offset in (0, 2, 4)]
    assert [page["positions"] for page in pages] == [[None, 2], [3, 5], [6]]
    assert [page.get("nextOffset") for page in pages] == [2, 4, None]


async def test_a_checkpoint_of_studio_is_read(tmp_path):
    path = write_studio(tmp_path / "studio.sqlite", [Conversation("talk", TALK)])
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("ALTER TABLE anvia_studio_sessions ADD COLUMN compaction_state_json TEXT")
        db.execute(
            "UPDATE anvia_studio_sessions SET compaction_state_json = ?", [json.dumps(checkpoint("S", 1))]
        )
    assert answer("context", "talk", "--db", path)["positions"] == [None, 2, 3, 4, 5]


async def test_what_takes_the_room_and_what_was_added_since_the_last_response(tmp_path):
    asked = assistant(call("a", "export", {}), tokens=(2000, 9), window=200_000)
    rows = [user("é" * 10), asked, tool(result("a", "export", "x" * 900_000)), user("Well?")]
    talk = Conversation("talk", rows)
    target = write_memory(tmp_path / "m.sqlite", [talk])
    body = await ask(target, talk)
    assert body["size"]["byRole"] == {"tool": 900_000, "user": 25, "assistant": len("export{}")}
    assert body["size"]["byTool"] == {"export": 900_008}
    assert body["size"]["largest"][0] == {"position": 2, "role": "tool", "tool": "export", "bytes": 900_000}
    assert (body["addedSince"]["messages"], body["addedSince"]["bytes"]) == (2, 900_005)
    report = run("context", "talk", "--db", target).stdout
    assert "Added since: 900 kB in 2 messages · largest #2, 900 kB · export" in report
    assert "What takes the room" in report


def exchanges(*input_tokens):
    return [
        one
        for n, tokens in enumerate(input_tokens)
        for one in (user(f"Q{n}"), assistant(f"A{n}", tokens=(tokens, 1)))
    ]


@pytest.mark.parametrize(
    ("tokens", "at", "positions", "is_sure"),
    [
        ((100, 200, 300, 150), 1, [0], True),
        ((100, 200, 300, 150), 5, [0, 1, 2, 3, 4], True),
        ((100, 200, 300, 150), 7, [None, 2, 3, 4, 5, 6], True),
        ((100, 200, 300, 400), 5, [None, 2, 3, 4], False),
    ],
)
async def test_a_past_response_got_the_checkpoint_only_once_that_was_made(
    tmp_path, tokens, at, positions, is_sure
):
    talk = Conversation("talk", exchanges(*tokens), checkpoint=checkpoint("S", 1))
    body = await ask(write_memory(tmp_path / "m.sqlite", [talk]), talk, at=at)
    assert (body["at"], body["positions"], not body["notes"]) == (at, positions, is_sure)


async def test_a_past_response_did_not_get_a_summary_that_was_written_after_it(tmp_path):
    rows = [
        Row(summary("S", 4), position=3, at=moment(hours=1)),
        Row(HI[0], at=moment()),
        HI[1],
        Row(HI[0], at=moment(hours=2)),
        HI[1],
    ]
    talk = Conversation("talk", rows)
    target = write_memory(tmp_path / "m.sqlite", [talk])
    before, after = await ask(target, talk, at=5), await ask(target, talk, at=7)
    assert (before["positions"], after["positions"]) == ([4], [3, 4, 5, 6])
    assert "rows that it replaced" in before["notes"][0]
    assert (await ask(target, talk, at=5, find="Hello"))["where"] == "later"


@pytest.mark.parametrize(
    ("at", "cause"), [("2", "user message"), ("99", "no response"), ("-1", "no response")]
)
def test_at_must_name_a_response(tmp_path, at, cause):
    done = run(
        "context",
        "talk",
        "--at",
        at,
        "--db",
        write_memory(tmp_path / "m.sqlite", [Conversation("talk", TALK)]),
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert "#3" in done.stderr


@pytest.mark.parametrize(
    "options", [(), ("--json",), ("--find", "key"), ("--find", "key", "--json"), ("--at", "3")]
)
def test_redact_masks_messages_summary_user_and_siblings(tmp_path, options):
    key, address = "sk-ant-api03-" + "Zx9Qw8Er7Ty6" * 4, "bo.lee@example.com"
    rows = [*HI, user(f"My key is {key}", image(base64(3000))), assistant(f"Noted, {address}")]
    talk = Conversation(
        "talk", rows, ref="own", user_id=address, checkpoint=checkpoint(f"Has the key {key}", 1)
    )
    sibling = Conversation("talk", [user(f"The key: {key}")], user_id=address, tenant="t")
    done = run(
        "context", "own", "--redact", *options, "--db", write_memory(tmp_path / "m.sqlite", [talk, sibling])
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert not [secret for secret in (key[13:25], address, "AAAAAAAA") if secret in done.stdout]


ECHOING_AGENT = """
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { Agent, AnthropicClient, SqliteMemoryClient } from "@anvia/core";

const server = createServer(async (request, response) => {
  const { model, system, messages } = await json(request);
  console.log(JSON.stringify({ system, messages }));
  const content = [{ type: "text", text: "It is refunded." }];
  const usage = { input_tokens: 1, output_tokens: 1 };
  const reply = { id: "m", role: "assistant", model, content, stop_reason: "end_turn", usage };
  response.writeHead(200, { "content-type": "application/json", connection: "close" });
  response.end(JSON.stringify(reply));
}).unref();
await new Promise((ready) => server.listen(0, "127.0.0.1", ready));
const client = new AnthropicClient({ apiKey: "none", baseUrl: `http://127.0.0.1:${server.address().port}` });
const model = client.completionModel({ modelId: "claude-sonnet-4-5" });
const store = new SqliteMemoryClient({ path: "memory.sqlite" }).memoryStore();
export const agent = new Agent({ id: "support", model, memory: { store } });
"""


def test_the_manuals_regression_test_runs_on_the_real_anvia(tmp_path):
    page = (DOCS / "context.md").read_text()
    options = re.search(r"anvia-studio (context .*) > case.json", page)[1].split()
    (tmp_path / "case.json").write_text(run(*options).stdout)
    (tmp_path / "case.test.mjs").write_text(re.search(r"```js\n(.*?)```", page, re.DOTALL)[1])
    (tmp_path / "agent.mjs").write_text(with_real_imports(ECHOING_AGENT))
    sent = json.loads(re.search(r'\{"system".*', run_node("case.test.mjs", cwd=tmp_path))[0])
    assert "under warranty" in sent["system"]
    assert sent["messages"][-1] == {"role": "user", "content": "Too long. A refund, please."}
    assert not (tmp_path / "memory.sqlite").exists()
