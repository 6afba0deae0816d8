"""Pairing calls with results, placing failed runs, and cutting previews."""

from hypothesis import given, settings
from hypothesis import strategies as st

from sample_data import messages as make
from stores.formats.anvia.messages import decode_message
from stores.models.memory import Failure, Stamp
from stores.models.messages import ToolCall, ToolResult
from stores.models.record import Record
from studio_tui.core.conversation.pairing import window_start
from studio_tui.core.conversation.thread import place_failures
from studio_tui.core.usage.ledger import shorten
from studio_tui.render.pieces import unfolded
from studio_tui.render.transcript import lookup_in, record_pieces

SEEDED = settings(max_examples=200, derandomize=True, deadline=None, database=None)
SHAPES = st.lists(
    st.tuples(
        st.sampled_from(["user", "assistant", "tool"]),
        st.lists(st.sampled_from("ab"), min_size=1, max_size=2),
    ),
    max_size=24,
)


def history(shapes):
    """Each call and result carries a word of its own."""
    made = []
    for at, (role, ids) in enumerate(shapes):
        words = [(id, f"<{role}-{at}-{n}>") for n, id in enumerate(ids)]
        if role == "assistant":
            made.append(make.assistant(*(make.call(id, word) for id, word in words)))
        elif role == "tool":
            made.append(make.tool(*(make.result(id, "tool", word) for id, word in words)))
        else:
            made.append(make.user(*(word for _, word in words)))
    return [decode_message(one) for one in made]


def pairs(messages):
    """The rule, written naively: each result takes the nearest earlier unanswered call with its id."""
    waiting = []
    for index, message in enumerate(messages):
        for part in message.parts:
            if isinstance(part, ToolCall):
                waiting.append((part.id, index))
            elif isinstance(part, ToolResult) and (calls := [one for one in waiting if one[0] == part.id]):
                waiting.remove(calls[-1])
                yield calls[-1][1], index


@SEEDED
@given(SHAPES, st.integers(0, 12))
def test_a_window_is_the_longest_that_separates_no_call_from_its_result(shapes, size):
    messages = history(shapes)
    starts = range(max(0, len(messages) - size), len(messages) + 1)
    whole = (start for start in starts if not any(call < start <= result for call, result in pairs(messages)))
    assert window_start(messages, size) == next(whole)


@SEEDED
@given(SHAPES)
def test_the_transcript_shows_every_call_and_result_exactly_once(shapes):
    records = [Record(at, one.role, None, None, None, one) for at, one in enumerate(history(shapes))]
    pieces = (
        piece for at in range(len(records)) for piece in unfolded(record_pieces(at, lookup_in(records)))
    )
    text = "\n".join(piece.plain for piece in pieces)
    for at, (role, ids) in enumerate(shapes):
        assert [text.count(f"<{role}-{at}-{n}>") for n in range(len(ids))] == [1] * len(ids)


def test_a_failed_run_follows_its_own_rows_or_else_goes_by_time():
    stamps = [Stamp(4, "summary", "09"), Stamp(5, "a", "02"), Stamp(6, "b", "04"), Stamp(7, "c", "06")]
    failures = [
        Failure(run, time, run, []) for run, time in (("x", "01"), ("a", "05"), ("y", "05"), ("z", "10"))
    ]
    placed = place_failures(failures, stamps)
    assert {at: [one.error for one in some] for at, some in placed.items()} == {
        -1: ["x"],
        1: ["a"],
        2: ["y"],
        3: ["z"],
    }


def test_a_preview_is_cut_in_utf16_units_but_not_through_an_emoji():
    assert shorten(" a\xa0\n b ") == "a b"
    assert shorten("x" * 220) == "x" * 220
    assert shorten("x" * 221) == "x" * 217 + "..."
    assert shorten("x " * 500) == ("x " * 500)[:217] + "..."
    assert shorten("🙂" * 111) == "🙂" * 108 + "..."
