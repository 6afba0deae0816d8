"""LangGraph's encodings, and the shapes of LangChain's messages."""

import json
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import msgpack

from sample_data.langgraph_writing import Saver, ai, human, summary, tool
from stores.formats.langchain.messages import decode_message
from stores.formats.langgraph.format import LangGraphFormat
from stores.formats.langgraph.ids import time_of
from stores.formats.langgraph.records import record_of
from stores.formats.langgraph.reducer import reduce, update_of
from stores.formats.langgraph.values import Cell, Unread, as_json, unpack
from stores.models.messages import Media, Reasoning, Text, ToolCall, Unknown

SEEDED = settings(max_examples=300, derandomize=True, deadline=None, database=None)
CALL = {"id": "c1", "name": "find", "args": {"q": "Zürich"}}
MESSAGES = [human("1", "Hi"), ai("2", "Hello", [CALL], (3, 4)), tool("3", CALL, "ok"), summary("4", "So far")]


def extension(code, payload):
    return msgpack.Ext(code, msgpack.encode(payload))


def unpacked(data):
    return unpack(Cell("msgpack", data, len(data)))


def records_in(value):
    messages = reduce([], [update_of(value)])
    return [record_of(LangGraphFormat(), at, message) for at, message in enumerate(messages)]


def test_the_time_in_an_id():
    assert time_of("1ec9414c-232a-6b00-b3c8-9f6bdeced846") == "2022-02-22T19:22:22.000Z"  # from RFC 9562
    assert time_of("checkpoint-7") == ""


def test_classes_are_labels_and_are_never_imported():
    value = {
        None: extension(1, ["antigravity", "fly", [1]]),
        2: b"\0",
        "key": extension(0, ["p", "SecretStr", "s3"]),
    }
    assert as_json(unpacked(msgpack.encode(value))) == {
        "null": {"class": "antigravity.fly", "arguments": [1]},
        "2": "AA==",
        "key": {"class": "p.SecretStr", "value": {"not shown": "it is a secret"}},
    }
    assert "antigravity" not in sys.modules


def test_a_transcript_pointer_is_unsupported():
    (record,) = records_in(unpacked(msgpack.encode(extension(8, ["id", 3]))))
    assert "a pointer to a transcript, which is not supported" in record.message.parts[0].kind


def test_depth_and_claimed_sizes_have_limits():
    nested = msgpack.encode(None)
    for _ in range(3000):
        nested = msgpack.encode(msgpack.Ext(7, nested))
    for data in (nested, b"\x91" * 100_000, b"\xdd\x7f\xff\xff\xff", b"\xdb\xff\xff\xff\xff"):
        assert isinstance(unpacked(data), Unread)
    deep = unpacked(b"\x91" * 300 + b"\xc0")
    records = records_in([human("1", "Fine"), human("2", "Deep", name=deep)])
    assert [record.error and record.error[:25] for record in records] == [None, "JSON nested over 200 deep"]


@SEEDED
@given(st.booleans(), st.lists(st.tuples(st.integers(0, 2000), st.binary(max_size=4)), max_size=3))
def test_damaged_bytes_give_records_or_a_cause(is_js, damages):
    saver = Saver(is_js)
    kind, data = saver.encoded(saver.snapshot([saver.wrapped(message) for message in MESSAGES]))
    for at, noise in damages:
        at %= len(data)
        data = data[:at] + noise + data[at + len(noise) :]
    records = records_in(unpack(Cell(kind, data, len(data))))
    assert damages or [record.role for record in records] == ["user", "assistant", "tool", "user"]
    for record in records:
        assert (record.message is None) != (record.error is None)
        json.dumps(record.body(), allow_nan=False)


@SEEDED
@given(
    st.recursive(
        st.none()
        | st.booleans()
        | st.floats()
        | st.binary(max_size=4)
        | st.sampled_from(["ai", "type", "fields"]),
        lambda inner: (
            st.lists(inner, max_size=4)
            | st.dictionaries(st.none() | st.binary(max_size=1) | st.sampled_from(["type", "content"]), inner)
            | st.builds(extension, st.integers(0, 9), inner)
            | st.builds(extension, st.integers(0, 5), st.tuples(st.just("m"), st.just("AIMessage"), inner))
        ),
        max_leaves=8,
    )
)
def test_any_msgpack_value_becomes_json(value):
    json.dumps([record.body() for record in records_in(unpacked(msgpack.encode(value)))], allow_nan=False)


def test_a_call_that_is_stored_three_times_counts_once():
    blocks = [
        {"type": "thinking", "thinking": "Hm"},
        {"type": "tool_use", "id": "c1", "name": "find", "input": {}},
    ]
    raw = {"id": "c1", "function": {"name": "find", "arguments": "{}"}}
    extra = {"additional_kwargs": {"tool_calls": [raw], "reasoning_content": "Hm"}}
    assert decode_message(ai("1", blocks, [CALL]) | extra).parts == [
        Reasoning("Hm", None, []),
        ToolCall("c1", None, "find", {"q": "Zürich"}, None),
    ]
    assert decode_message({"role": "assistant", "content": None, "tool_calls": [raw]}).parts[0].input == {}


@pytest.mark.parametrize(
    ("block", "part"),
    [
        ("Hi", Text("Hi")),
        ({"type": "reasoning", "summary": [{"text": "a"}, {"text": "b"}]}, Reasoning("a\nb", None, [])),
        (
            {"type": "image", "base64": "AAAA", "mime_type": "image/png"},
            Media("image", "image/png", data="AAAA"),
        ),
        (
            {"type": "image_url", "image_url": "data:image/png;base64,AAAA"},
            Media("image", "image/png", data="AAAA"),
        ),
        (
            {"type": "image_url", "image_url": {"url": "https://a.test"}},
            Media("image", None, url="https://a.test"),
        ),
        (
            {"type": "document", "source": {"type": "text", "data": "Terms"}},
            Media("document", None, text="Terms"),
        ),
        ({"type": "web_search_call"}, Unknown("web_search_call", {"type": "web_search_call"})),
    ],
)
def test_blocks_of_content(block, part):
    assert decode_message(human("1", [block])).parts == [part]


def test_usage_with_the_cache_and_from_before_usage_metadata():
    usage = {
        "input_tokens": 9,
        "output_tokens": 1,
        "input_token_details": {"cache_read": 4, "cache_creation": 2},
    }
    assert list(decode_message(ai("1", "") | {"usage_metadata": usage}).generation.usage.values()) == [
        9,
        1,
        4,
        2,
        10,
    ]
    assert (
        decode_message(ai("1", "", tokens=(3, 4)) | {"usage_metadata": None}).generation.usage["totalTokens"]
        == 7
    )
