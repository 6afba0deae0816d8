"""What the model gets next, and where a fact is."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sample_data.conversation import Conversation, Failure, Row
from sample_data.messages import approval, assistant, checkpoint, image, summary, tool, user
from sample_data.writing import write_memory
from studio_tui.core.project.agents import Setup
from studio_tui.core.views.context import ContextQuery, read_context
from studio_tui.core.workspace import Workspace
from tests.core.checks.cases import HI, asks, base64, gives
from tests.support import commands
from tests.support.commands import answer, run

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
    tails = (
        [message for exchange in exchanges[at:] for message in exchange] for at in range(len(exchanges) + 1)
    )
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
