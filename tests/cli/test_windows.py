"""Pages of lists, and windows of a conversation."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sample_data.conversation import Conversation
from sample_data.messages import assistant, user
from sample_data.writing import write_memory
from stores.models.memory import Failure
from stores.models.messages import Message, Text
from stores.models.past import Branch
from stores.models.record import Record
from studio_tui.core.setup import choose_setup
from studio_tui.core.views.conversation import MessageWindow, read_messages
from studio_tui.core.views.cutting import cut_branch, cut_to
from studio_tui.core.views.lists import list_conversations
from studio_tui.core.workspace import Workspace
from studio_tui.render.messages import messages_pieces
from studio_tui.render.pieces import unfolded
from tests.support.commands import answer, run


@pytest.fixture
def db(tmp_path):
    call = {"type": "tool-call", "toolCallId": "c" * 90, "toolName": "dump", "input": {"sql": "s" * 9000}}
    rows = [{"id": number, "name": f"row {number}"} for number in range(20_000)]
    result = {"type": "tool-result", "toolCallId": "c" * 90, "toolName": "dump"}
    heavy = [
        user("Dump it"),
        {"role": "assistant", "content": [call]},
        {"role": "tool", "content": [result | {"output": {"type": "json", "value": rows}}]},
        assistant("word " * 50_000, tokens=(5, 2)),
    ]
    long = [user(f"message {number}") for number in range(100)]
    write_memory(
        path := tmp_path / "memory.sqlite", [Conversation("long", long), Conversation("heavy", heavy)]
    )
    return path


def printed(found):
    pieces = unfolded(messages_pieces(found), everything=True)
    return "\n".join(text.plain for piece in pieces for text in piece.lines(120))


@pytest.mark.parametrize(
    ("words", "key"),
    [
        ("users", "users"),
        ("conversations", "conversations"),
        ("traces", "traces"),
        ("steps sour-espresso", "steps"),
    ],
)
def test_the_pages_of_a_list_add_up_to_it(words, key):
    whole = answer(*words.split(), "--demo")
    first = answer(*words.split(), "--demo", "--limit", 2)
    rest = answer(*words.split(), "--demo", "--offset", first["nextOffset"])
    assert first[key] + rest[key] == whole[key]
    assert "nextOffset" not in rest
    past = answer(*words.split(), "--demo", "--offset", "9" * 30)
    assert (past[key], past["total"]) == ([], whole["total"])


@pytest.mark.parametrize(
    ("options", "positions", "following"),
    [
        ("--around 50", range(45, 56), 56),
        ("--around 50 --limit 1", range(50, 51), 51),
        ("--around 0 --limit 4", range(4), 4),
        ("--around 5000 --limit 4", range(96, 100), None),
        ("--limit 3", range(3), 3),
        ("--offset 98", range(98, 100), None),
        ("--offset 500", range(0), None),
    ],
)
def test_a_window_says_where_it_is(db, options, positions, following):
    body = answer("messages", "long", "--db", db, *options.split())
    assert [record["position"] for record in body["records"]] == list(positions)
    assert (len(body["messages"]), body["total"], body.get("nextOffset")) == (len(positions), 100, following)


def test_the_text_says_how_to_get_the_rest(db):
    text = run("messages", "long", "--db", db, "--around", 50, "--limit", 3).stdout
    assert "49 earlier messages: --offset 46 --limit 3" in text
    assert "48 later messages: --offset 52 --limit 3" in text
    assert "see the later messages" in run("messages", "heavy", "--db", db, "--limit", 2).stdout


def test_max_chars_cuts_long_texts_and_long_lists_with_a_mark(db):
    body = answer("messages", "heavy", "--db", db, "--max-chars", 200)
    assert len(json.dumps(body)) < 15_000
    assert (body["cutPositions"], body["messages"][0]) == ([1, 2, 3], user("Dump it"))
    assert body["transcript"][-1]["text"] == "word " * 40 + "… [249,800 more characters]"
    text = run("messages", "heavy", "--db", db, "--max-chars", 200).stdout
    assert len(text) < 8000
    assert all(words in text for words in ("more items]", "7 tokens", "--around 1 --limit 1"))
    assert "no result" not in text


async def test_only_the_window_is_read(db):
    async with Workspace(choose_setup([str(db)])) as workspace:
        source, conversation = await workspace.locate("long")
        reader, asked = source.reader, []
        records, reader.stream = reader.records, None
        reader.records = lambda ref, positions, **more: (
            asked.append(positions) or records(ref, positions, **more)
        )
        await read_messages(source, conversation.ref, MessageWindow(around=50, limit=3))
    assert asked == [range(49, 52)]


def test_a_long_branch_is_cut_to_whole_records_and_says_so():
    records = [Record(at, "user", stored_text="x" * 100) for at in range(50)]
    cut = cut_branch(Branch("fork", 3, records), 1)
    assert (cut.name, cut.after) == ("fork… [46 more messages]", 3)
    assert [record.stored_text for record in cut.records] == ["x… [99 more characters]"] * 4


async def test_pages_of_the_sample_hold_each_message_failure_and_summary_once():
    async with Workspace(choose_setup(demo=True)) as workspace:
        for source in workspace.sources:
            for one in (await list_conversations(source)).items:
                whole = await read_messages(source, one.ref, MessageWindow())
                pages = [
                    await read_messages(source, one.ref, MessageWindow(offset, limit=2))
                    for offset in range(0, whole.total or 1, 2)
                ]
                for key in ("records", "errors"):
                    assert [item for page in pages for item in page.body()[key]] == whole.body()[key]
                for words in ("checkpoint", "that row is missing", "run failed", "run cancelled"):
                    assert "".join(map(printed, pages)).count(words) == printed(whole).count(words)
                assert printed(await read_messages(source, one.ref, MessageWindow(max_chars=1)))
                roomy = await read_messages(source, one.ref, MessageWindow(max_chars=10**9))
                assert roomy.body() == whole.body()


VALUES = st.recursive(
    st.none() | st.integers() | st.text("ab", max_size=5) | st.integers(60, 3000).map("x".__mul__),
    lambda inner: st.lists(inner) | st.dictionaries(st.text("k", max_size=3), inner),
)


def test_the_many_messages_of_a_failed_run_stay_messages():
    said = Message("user", [Text("word " * 100)], user("word " * 100))
    failure = cut_to(Failure(None, "", "No", None, [said] * 50), 20)
    assert [one.text for one in failure.messages] == ["word word word word … [480 more characters]"] * 50


def nested(depth, width):
    return {f"key{number}": nested(depth - 1, width) for number in range(width)} if depth else "v" * 60


@pytest.mark.parametrize(
    "value",
    [nested(3, 16), nested(12, 2), {"k" * 50_000: 1}, {f"{'k' * 5000}{n}": n for n in range(9)}],
    ids=["wide", "deep", "long key", "long keys"],
)
def test_no_shape_escapes_the_cut(value):
    cut = json.dumps(cut_to(Failure(None, "", value, None), 100).error)
    assert len(cut) < 6000 and " more " in cut


@settings(max_examples=100, derandomize=True, deadline=None)
@given(VALUES, st.integers(1, 5000))
def test_nothing_is_cut_without_a_mark_and_the_original_stays(value, room):
    before = json.dumps(value)
    cut = cut_to(Failure(None, "", value, None), room).error
    assert json.dumps(value) == before
    assert cut == value or " more " in json.dumps(cut)
