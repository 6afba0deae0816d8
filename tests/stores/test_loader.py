"""Our verdict on a stored message is that of Anvia's own loader."""

import json
import random
import subprocess
from copy import deepcopy

import pytest

from sample_data.messages import (
    answer,
    approval,
    assistant,
    call,
    denial,
    file,
    image,
    in_dialect_a,
    reasoning,
    result,
    summary,
    tool,
    user,
)
from stores.formats.anvia.format import AnviaFormat
from tests.support.node import ANVIA, require_anvia

ITEMS = [
    {"type": "text", "text": "a", "signature": "s"},
    {"type": "summary", "text": "a"},
    {"type": "encrypted", "data": "a"},
    {"type": "redacted", "data": "a"},
]
LINK = {"type": "url", "url": "https://example.com/a.png"}
SHOWN = {"type": "content", "value": [ITEMS[0], file("AAAA", "image/png")]}
TAKEN = [
    user("Hi"),
    summary("Earlier.", 2),
    user("See", image("AAAA") | {"detail": "low"}, {"type": "image", "image": LINK}),
    user(
        file("AAAA" * 600, "application/pdf", "a.pdf"),
        file("", "text/plain") | {"data": {"type": "text", "text": "a"}},
    ),
    assistant("Yo", reasoning("Hmm", "rs_1") | {"details": ITEMS}, tokens=(1, 1)) | {"id": "m1"},
    assistant(call("a", "f") | {"callId": "b", "signature": "s"}, image("AA==")),
    tool(result("a", "f", "x"), result("a", "f", [1], error=True), result("a", "f", "") | {"output": SHOWN}),
    tool(denial("a", "f", "No"), approval("a", "f", reason="Fine"), answer("a", "f", size="L")),
]
OLD = [
    in_dialect_a(one) for one in (user(image("AAAA")), assistant(call("a", "f")), tool(result("a", "f", "x")))
]
VALUES = [
    *(None, True, 0, 1.5, "", " ", "x", "\ud83d", [], {}, [{}], LINK, *ITEMS),
    *(
        "user",
        "assistant",
        "tool",
        "system",
        "text",
        "json",
        "error-text",
        "file",
        "image",
        "data",
        "url",
        "high",
    ),
    *("A", "AA", "AAA=", "A===", "AA=", "=", "====", "AA==AA", "AAAA\n", "AA-_", "AAAA" * 600 + "!"),
    *("data:image/png;base64,AAAA", "text/plain; charset=utf-8", "text/plain\n", "a/b/c", "a /b", "a/b;\nc"),
    *(
        "example.com",
        "http://",
        "https://a b",
        " https://a.b ",
        "gs://a/b",
        "mailto:a",
        "http://a:99999",
        "/a",
    ),
]
KEYS = [
    "id",
    "callId",
    "metadata",
    "signature",
    "mediaType",
    "reason",
    "details",
    "content",
    "extra",
    "\ud83d",
]


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from containers(item)


def changed(message, chance):
    """The message with one value replaced, removed or added."""
    message = deepcopy(message)
    holder = chance.choice([one for one in containers(message) if one])
    key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    match chance.choice(["replace", "replace", "remove", "add"]):
        case "remove":
            del holder[key]
        case "add" if isinstance(holder, dict):
            holder[chance.choice(KEYS)] = chance.choice(VALUES)
        case _:
            holder[key] = chance.choice(VALUES)
    return message


def with_each_text(message):
    """Every text in place of each string that has a grammar of its own."""
    for index, holder in enumerate(containers(message)):
        for key in ("data", "url", "mediaType") if isinstance(holder, dict) else ():
            for value in VALUES if isinstance(holder.get(key), str) else ():
                copy = deepcopy(message)
                list(containers(copy))[index][key] = value
                yield copy


def we_take(message, *, shed=False):
    record = AnviaFormat().record(0, json.dumps(message))
    if record.message and shed:
        record.message.shed_media()
    return record.message is not None and AnviaFormat().rejection(record.message) is None


def test_what_1_x_writes_is_taken_and_what_0_x_writes_is_not():
    assert all(map(we_take, TAKEN))
    assert not any(map(we_take, OLD))


def test_a_rejection_says_where():
    format = AnviaFormat()
    cause = format.rejection(format.decode(assistant("a", call("a", "f") | {"callId": None})))
    assert "content[1].callId" in cause


@pytest.mark.parametrize("seed", [1, 2])
def test_the_real_loader_agrees(seed):
    require_anvia()
    chance = random.Random(seed)
    messages = [*TAKEN, *OLD, *(changed(chance.choice(TAKEN), chance) for _ in range(2000))]
    messages += [one for message in TAKEN[2:4] for one in with_each_text(message)]
    histories = json.dumps({index: [message] for index, message in enumerate(messages)})
    done = subprocess.run(
        ["node", ANVIA / "wire.cjs"], input=histories, capture_output=True, text=True, check=True
    )
    sent = json.loads(done.stdout)
    taken = [
        sent[str(index)]["gemini"] != {"throws": "Anvia cannot load the history"}
        for index in range(len(messages))
    ]
    assert 200 < sum(taken) < len(messages) - 200
    for message, is_taken in zip(messages, taken, strict=True):
        assert we_take(message) == we_take(message, shed=True) == is_taken, message
