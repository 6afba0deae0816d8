"""The message decoder, in both dialects."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sample_data import messages as make
from stores import jsontext
from stores.formats.anvia.format import AnviaFormat
from stores.formats.anvia.generation import decode_generation
from stores.models.messages import JsonValue, Media, Text, ToolCall, ToolResult
from stores.times import iso
from studio_tui.core.conversation.steps import derive_steps
from studio_tui.core.usage.ledger import response_of
from studio_tui.render.pieces import unfolded
from studio_tui.render.records import COLUMNS, record_cells
from studio_tui.render.transcript import lookup_in, record_pieces
from tests.support.screens import NOW

SEEDED = settings(max_examples=300, derandomize=True, deadline=None, database=None)
ANY_TEXT = st.text(st.characters(), max_size=12)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | ANY_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(ANY_TEXT, inner, max_size=3),
    max_leaves=6,
)
MODERN = [
    make.user("Look", make.image("AAAA"), make.file("AAAA", "application/pdf", "a.pdf")),
    make.assistant(
        make.reasoning("Hm", "rs_1"), "Sure", make.call("c1", "find", {"q": 1}), tokens=(9, 2), window=99
    ),
    make.tool(make.result("c1", "find", {"ok": True}), make.result("c2", "find", "boom", error=True)),
    make.summary("Earlier", 4),
]
EXAMPLES = [
    *MODERN,
    *map(make.in_dialect_a, MODERN),
    make.tool(make.approval("c", "t", True), make.denial("c", "t")),
]


def decode(message):
    return AnviaFormat().record(
        0, message if isinstance(message, str) else json.dumps(message), "user", "run", 1
    )


def slots(value):
    """Every place in a JSON value, as its container and key."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


@pytest.mark.parametrize("translate", [dict, make.in_dialect_a])
def test_both_dialects_become_one_model(translate):
    _, thought, results, summary = (decode(translate(one)).message for one in MODERN)
    assert thought.parts[2] == ToolCall("c1", None, "find", {"q": 1}, None)
    assert (thought.generation.model, thought.generation.usage["totalTokens"]) == ("gpt-5", 11)
    assert thought.generation.window[:2] == (9, 99)
    assert [part.outcome for part in results.parts] == ["ok", "error"]
    assert results.parts[0].content in ([JsonValue({"ok": True})], [Text('{"ok":true}')])
    assert summary.compacted_count == 4
    assert decode(translate(MODERN[0])).message.parts[2] == Media(
        "document", "application/pdf", "a.pdf", "AAAA"
    )


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        ('{"role": "user", "content": "cut', "not JSON"),
        ('{"role": "user", "content": "x", "metadata": NaN}', "not JSON"),
        ('{"role": "user", "content": "\\ud83d", "metadata": NaN}', "not JSON"),
        ("[]", "must be an object"),
        ({"role": "developer", "content": "x"}, "unknown role 'developer'"),
        ({"role": "user", "content": [{"type": "audio"}]}, "unknown part type 'audio'"),
        ({"role": "user", "content": [{"type": "text", "text": 1}]}, "'text' must be text"),
        ({"role": "tool", "content": "x"}, "wrong shape"),
        ("[" * 100_000, "nested over 200 deep"),
        ('["\\ud83d",' + "[" * 100_000, "nested over 200 deep"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_invalid_message_keeps_its_text_and_says_why(stored, cause):
    body = decode(stored).body()
    assert cause in body["error"]
    assert "message" not in body
    assert body["raw"] == (stored if isinstance(stored, str) else json.dumps(stored))


@SEEDED
@given(st.sampled_from(EXAMPLES), st.data())
def test_whatever_is_changed_in_a_message_every_view_of_it_works(example, data):
    message = json.loads(json.dumps(example))
    owner, key = data.draw(st.sampled_from(list(slots(message))))
    if data.draw(st.booleans()):
        del owner[key]
    else:
        owner[key] = data.draw(JSON)
    record = decode(message)
    assert (record.message is None) != (record.error is None)
    assert json.loads(json.dumps(record.body())).get(
        "message", json.loads(json.dumps(message))
    ) == json.loads(json.dumps(message))
    json.dumps([derive_steps([record]), response_of(record).body()])
    record_cells(record, NOW, COLUMNS)
    for piece in unfolded(record_pieces(0, lookup_in([record])), everything=True):
        for line in piece.lines(30):
            assert line.cell_len <= 30
            line.plain.encode()


@SEEDED
@given(JSON)
def test_json_survives_a_round_trip(value):
    stored = json.dumps(value)
    assert jsontext.loads(stored) == json.loads(stored)
    assert jsontext.loads(jsontext.pretty(json.loads(stored))) == json.loads(stored)


USAGE = make.assistant("x", tokens=(5, 1))["metadata"]["anvia"]["generation"]


@pytest.mark.parametrize(
    ("change", "valid"),
    [
        ({"inputTokens": 1.5}, True),
        ({"inputTokens": "5"}, False),
        ({"inputTokens": True}, False),
        ({"cachedInputTokens": -1}, False),
        ({"totalTokens": None}, False),
        ({"details": {"a": 1, "b": 2, "total": 3}}, True),
        ({"details": {"a": 1, "total": 3}}, False),
        ({"details": {"a": 1}}, False),
    ],
)
def test_usage_is_valid_or_absent(change, valid):
    assert (decode_generation(USAGE | {"usage": USAGE["usage"] | change}) is not None) == valid


def test_a_malformed_optional_key_is_dropped_alone():
    assert decode_generation(USAGE | {"sources": 3, "contextUsage": {"usedTokens": 1}}).body() == USAGE


def test_large_media_can_be_shed_and_keeps_its_size():
    message = decode(make.user("See", make.image("AAAA" * 1000))).message
    message.shed_media()
    assert message.media[0].size == 3000
    assert "AAAA" not in json.dumps(message.stored)


def test_a_result_in_dialect_a_gets_the_name_of_its_call():
    call, result = (make.in_dialect_a(one) for one in MODERN[1:3])
    del result["content"][0]["toolName"]
    assert isinstance(decode(result).message.parts[0], ToolResult)
    assert derive_steps([decode(call), decode(result)])[3]["toolName"] == "find"


@pytest.mark.parametrize(
    "stored",
    [
        "2026-08-03T09:15:02.481Z",
        "2026-08-03T11:15:02.481999+02:00",
        "2026-08-03 09:15:02.481",
        1785748502481,
    ],
)
def test_every_writers_time(stored):
    assert iso(stored) == "2026-08-03T09:15:02.481Z"
