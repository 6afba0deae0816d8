"""Whatever is stored, a decoder gives a message or names the cause."""

import copy
import json
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stores.formats.adk.pickled import actions_in
from stores.formats.mastra.jsonb import decode_jsonb
from stores.models.record import Record
from studio_tui.core.conversation.steps import derive_steps
from studio_tui.core.search.texts import record_texts
from studio_tui.render.pieces import unfolded
from studio_tui.render.transcript import lookup_in, record_pieces
from tests.support.frameworks.chats import Call, Chat, Turn
from tests.support.frameworks.registry import FRAMEWORKS
from tests.support.scans import opened

SEEDED = settings(max_examples=150, derandomize=True, deadline=None, database=None)
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=6,
)


def places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@pytest.mark.parametrize(
    "store", [f"{name} on sqlite" for name, one in FRAMEWORKS.items() if one.on_sqlite], indirect=True
)
async def test_whatever_is_changed_in_a_message_every_view_of_it_works(store):
    async with opened(
        store.add([Chat("c", [Turn("Hi", "Done", [Call("1", "find", {"q": 1}, "ok")])])])
    ) as workspace:
        reader = workspace.source().reader
        (history,) = await reader.histories(await reader.refs())

    @SEEDED
    @given(st.sampled_from([record.message.stored for record in history.records]), st.data())
    def check(example, data):
        stored = [copy.deepcopy(example)]
        owner, key = data.draw(st.sampled_from(list(places(stored))))
        owner[key] = data.draw(JSON)
        record = reader.format.fill(Record(0, "unknown"), stored[0])
        assert (record.message is None) != (record.error is None)
        json.dumps([derive_steps([record]), record.body(), list(record_texts(record))])
        for piece in unfolded(record_pieces(0, lookup_in([record])), everything=True):
            assert all(line.cell_len <= 40 for line in piece.lines(40))

    check()


def jsonb(value):
    """From SQLite's description of the format, with every size in four bytes."""
    if value is None or isinstance(value, bool):
        return bytes([{None: 0, True: 1, False: 2}[value]])
    if isinstance(value, list):
        kind, payload = 11, b"".join(map(jsonb, value))
    elif isinstance(value, dict):
        kind, payload = 12, b"".join(jsonb(one) for pair in value.items() for one in pair)
    elif isinstance(value, str):
        kind, payload = 8, json.dumps(value)[1:-1].encode()
    else:
        kind, payload = 3 if isinstance(value, int) else 5, repr(value).encode()
    return bytes([14 << 4 | kind]) + len(payload).to_bytes(4) + payload


@SEEDED
@given(JSON)
def test_jsonb_comes_back_as_it_was(value):
    assert decode_jsonb(jsonb(value)) == value


def test_jsonb_with_short_sizes():
    assert decode_jsonb(b"\x7c\x17a\x4b\x131\x17b") == {"a": [1, "b"]}


@SEEDED
@given(JSON, st.integers(0, 60), st.binary(max_size=3))
def test_damaged_jsonb_is_read_or_refused(value, at, noise):
    whole = jsonb(value)
    try:
        decode_jsonb(whole[:at] + noise + whole[at + 1 :])
    except ValueError as error:
        assert str(error)


def test_jsonb_has_a_limit_on_depth():
    deep = b"\x0b"
    for _ in range(5000):
        deep = b"\xeb" + len(deep).to_bytes(4) + deep
    with pytest.raises(ValueError, match="nested over 200 deep"):
        decode_jsonb(deep)


def test_a_pickle_is_never_run(tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    found = actions_in(pickle.dumps({"route": Touch(), "rewind_before_invocation_id": "turn-1"}))
    assert found["rewind_before_invocation_id"] == "turn-1"
    assert list(tmp_path.iterdir()) == []


@SEEDED
@given(st.integers(0, 120), st.binary(max_size=9))
def test_a_damaged_pickle_is_a_placeholder(at, noise):
    whole = pickle.dumps({"compaction": {"start_timestamp": 1.0, "compacted_content": {"text": "So far"}}})
    assert "bytes" in actions_in(whole[:at] + noise + whole[at + 1 :])["pickled"]
