"""Two conversations are aligned by what they say."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sample_data.conversation import Conversation, Row, moment
from sample_data.messages import assistant, call, checkpoint, image, in_dialect_a, result, tool, user
from sample_data.writing import write_memory
from studio_tui.core.diff import alignment, differing_spans
from tests.support.commands import run

START = user("Where is it?"), assistant("One moment.")


@pytest.fixture
def diff(tmp_path):
    def compare(a, b, *options, **of_b):
        chats = [Conversation("a", a), Conversation("b", b, at=moment(days=1), **of_b)]
        return run("diff", "a", "b", "--db", write_memory(tmp_path / "memory.sqlite", chats), *options)

    return compare


def aligned(done):
    entries = json.loads(done.stdout)["entries"]
    return [(one["kind"], *(one.get(side, {}).get("position") for side in "ab")) for one in entries]


def test_ids_times_usage_dialect_and_the_order_of_keys_do_not_count(diff):
    a = [
        user("Go"),
        assistant(call("a", "find", {"x": 1, "y": 2}), tokens=(5, 1)),
        tool(result("a", "find", "ok")),
    ]
    b = [user("Go"), assistant(call("z", "find", {"y": 2, "x": 1})), tool(result("z", "find", "ok"))]
    done = diff(a, [Row(in_dialect_a(one), position=7 + at) for at, one in enumerate(b)], "--json")
    body = json.loads(done.stdout)
    assert (done.returncode, body["same"], "firstDifference" in body) == (0, True, False)
    assert aligned(done) == [("same", 0, 7), ("same", 1, 8), ("same", 2, 9)]


def test_they_part_and_meet_again(diff):
    end = user("Thanks"), assistant("Welcome.")
    a = [*START, user("Is it late?"), *end]
    done = diff(
        a, [Row(START[0], position=4), START[1], user("Is it lost?"), assistant("No."), *end], "--json"
    )
    body = json.loads(done.stdout)
    assert (done.returncode, body["same"], body["firstDifference"]) == (1, False, {"a": 2, "b": 6})
    assert aligned(done)[2:] == [("changed", 2, 6), ("onlyB", None, 7), ("same", 3, 8), ("same", 4, 9)]
    assert body["entries"][2]["b"]["message"] == user("Is it lost?")


def test_one_that_has_ended_has_no_position_where_they_part(diff):
    assert json.loads(diff(START, [*START, *START], "--json").stdout)["firstDifference"] == {"b": 2}


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (tool(result("a", "find", "no")), tool(result("a", "find", "no", error=True))),
        (user("See", image("A" * 4000)), user("See", image("A" * 3999 + "B"))),
        (assistant(call("a", "find", {"x": 1})), assistant(call("a", "find", {"x": True}))),
        (tool(result("a", "find", {"x": 2.05})), tool(result("a", "find", '{"x": 2}'))),
        ('{"torn', '{"torn too'),
    ],
    ids=["outcome", "bytes", "type", "number", "invalid"],
)
def test_small_differences_count(diff, a, b):
    done = diff([a], [b])
    assert done.returncode == 1 and "~ #0" in done.stdout


def test_a_checkpoint_counts(diff):
    done = diff(START, START, checkpoint=checkpoint("They asked.", 0))
    assert done.returncode == 1 and "+ #0 checkpoint\n+   They asked." in done.stdout


def test_people_see_the_place_in_a_long_text_and_no_control_character(diff):
    same = [user(f"Line {number}") for number in range(9)]
    printed = diff([*same, user(f"{'x ' * 5000}late\x1b[2J")], [*same, user(f"{'x ' * 5000}lost")]).stdout
    assert "7 messages that are the same" in printed and "Line 6" not in printed and "Line 7" in printed
    assert "characters] …" in printed and "late\\u001b[2J" in printed and "lost" in printed
    assert len(printed) < 1500 and "They part at #9" in printed


def test_a_side_may_name_its_source_or_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_memory(tmp_path / "one.sqlite", [Conversation("web:7", START)])
    write_memory(tmp_path / "two.sqlite", [Conversation("web:7", START[:1])])
    run("export", "--db", "one.sqlite", "-o", "one.json")
    both = "--db", "one.sqlite", "--db", "two.sqlite"
    assert run("diff", "web:7", "one.json:web:7", "--db", "one.sqlite").returncode == 0
    assert run("diff", "agent-memory-1:web:7", "agent-memory-2:web:7", *both).returncode == 1
    assert run("diff", "one.sqlite:web:7", "two.sqlite:web:7", cwd=tmp_path).returncode == 1
    ambiguous = run("diff", "web:7", "two.sqlite:web:7", *both)
    assert ambiguous.returncode == 2 and "several conversations match" in ambiguous.stderr
    missing = run("diff", "web:7", "nowhere:web:7", "--db", "one.sqlite")
    assert missing.returncode == 2 and "'nowhere' is not known as a source" in missing.stderr


@pytest.mark.parametrize("exact_pairs", [0, alignment.MAX_EXACT_PAIRS])
@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("abc", max_size=12), st.text("abc", max_size=12))
def test_spans_cover_both_and_the_first_difference_is_the_true_one(exact_pairs, a, b):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(alignment, "MAX_EXACT_PAIRS", exact_pairs)
        spans = list(differing_spans(a, b))
    assert [at for span in spans for at in span.a] == list(range(len(a)))
    assert [at for span in spans for at in span.b] == list(range(len(b)))
    assert all(a[i] == b[j] for span in spans if span.is_same for i, j in zip(span.a, span.b, strict=True))
    first = next((span for span in spans if not span.is_same), None)
    assert a == b if first is None else a[first.a.start :][:1] != b[first.b.start :][:1]


@pytest.mark.parametrize("other", [call("2", "stock"), call("2", "track", {"parcel": 2})])
def test_results_that_answer_other_calls_are_a_difference(diff, other):
    def answered(first, second):
        calls = call("1", "track", {"parcel": 1}), other
        results = (
            result(calls[index]["toolCallId"], calls[index]["toolName"], text)
            for index, text in ((first, "yes"), (second, "no"))
        )
        return [assistant(*calls), tool(*results)]

    assert aligned(diff(answered(0, 1), answered(1, 0), "--json")) == [("same", 0, 0), ("changed", 1, 1)]


def test_the_spelling_of_json_does_not_count(diff):
    def weighed(kilos):
        return [assistant(call("a", "weigh", {"kg": kilos})), tool(result("a", "weigh", {"kg": kilos}))]

    assert diff(weighed(2.0), list(map(in_dialect_a, weighed(2)))).returncode == 0


def test_a_file_without_a_ref_is_explained(tmp_path):
    db = write_memory(tmp_path / "memory.sqlite", [Conversation("a", START)])
    done = run("diff", "a", db, "--db", db)
    assert done.returncode == 2 and f"{db}:REF" in done.stderr
