import asyncio
import io
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sample_data.conversation import Conversation, Failure, Row, moment
from sample_data.messages import assistant, call, checkpoint, image, in_dialect_a, result, tool, user
from sample_data.writing import write_memory
from stores import StoreError
from stores.formats.export import jsonfile
from stores.models.memory import EVERYTHING
from studio_tui.core.export.exporting import export
from studio_tui.core.project.agents import Agent, Setup
from studio_tui.core.workspace import Workspace
from studio_tui.render.export import WRITERS
from studio_tui.render.transcript import history_pieces
from tests.support.commands import answer, run
from tests.support.writer import live_writer

VERSION_1 = Path(__file__).with_name("version-1.json")
quick = settings(max_examples=120, derandomize=True, deadline=None, database=None)


async def exported(memory, form="json", redact=False):
    file = io.BytesIO()
    async with Workspace(Setup(agents=[Agent("support", memory=memory)])) as workspace:
        await export(
            workspace.source(), EVERYTHING, WRITERS[form], file.write, exported_at="now", redact=redact
        )
    return file.getvalue()


async def histories(memory):
    async with Workspace(Setup(agents=[Agent("support", memory=memory)])) as workspace:
        reader = workspace.source().reader
        found = await reader.histories(list(await reader.updates()))
    for history in found:
        history.conversation.preview = None
    return found


async def test_every_store_comes_back_the_same(write_any_store, tmp_path):
    adapter = write_any_store.adapter
    messages = [
        user("Look 見て 🎋", image("QUJD" * 2000)),
        assistant(call("c1", "find", {"n": 2**70, "x": 0.1}), tokens=(10, 2)),
        in_dialect_a(tool(result("c1", "find", {"ok": None}))),
        {"role": "narrator", "content": []},
    ]
    failures = [Failure({"message": "503"}, [user("lost")])] if adapter.has_failures else []
    summarised = checkpoint("So far", 1) if adapter.has_checkpoint else None
    target = write_any_store(
        [
            Conversation(
                "full", messages, user_id="u", tenant="acme", failures=failures, checkpoint=summarised
            ),
            Conversation("empty", at=moment(hours=1), metadata={"agentId": "billing"}),
            Conversation("long", [user(f"line {n}") for n in range(1100)], user_id="default"),
        ]
    )
    (file := tmp_path / "export.json").write_bytes(await exported(target))
    before = await histories(target)
    assert len(before) == 3 and await histories(file) == before


async def test_what_is_broken_in_a_store_is_kept_as_it_is(tmp_path):
    messages = [
        user("half \ud83c, NUL \0, DEL \x7f") | {"metadata": {"\udc00": "Infinity"}},
        "{not json",
        Row(user("timeless"), at="yesterday"),
        '{"role":"user","content":"x","metadata":{"huge":-1e999}}',
        '{"role":"user","content":"deep","metadata":' + "[" * 198 + "]" * 198 + "}",
        "[" * 300 + "]" * 300,
    ]
    conversations = [
        Conversation("a", messages, metadata="{bad", checkpoint="{bad", failures=[Failure("{bad", "[bad")]),
        Conversation("b", metadata={"\ud800": [None], "none": None}, updated_at="never"),
    ]
    store = write_memory(tmp_path / "memory.sqlite", conversations)
    (file := tmp_path / "export.json").write_bytes(await exported(store))
    assert await histories(file) == await histories(store)
    assert file.read_bytes().isascii() and b"\x7f" not in file.read_bytes()
    assert await exported(file) == file.read_bytes().replace(b'"sqlite"', b'"export"')


async def test_a_custom_store_is_exported_too(tmp_path):
    class Inspector:
        def list_conversations(self, limit, user_id):
            return [{"ref": 1, "updatedAt": moment(), "messageCount": 1}]

        def get_conversation(self, ref):
            return {"messages": [user("From my own store")]}

    (file := tmp_path / "export.json").write_bytes(await exported(Inspector()))
    assert await histories(file) == await histories(Inspector())


async def test_an_export_finishes_beside_a_busy_writer(tmp_path):
    conversations = [Conversation(f"s{n}", [user("Hi")] * 10) for n in range(500)]
    store = write_memory(tmp_path / "memory.sqlite", conversations)
    with live_writer(store) as tally:
        found = json.loads(await exported(store))["conversations"]
    assert len(found) == 501 and tally.failed == 0


def test_a_version_1_file_opens():
    """Never rewrite this fixture: files like it are attached to bug reports."""
    listed = answer("conversations", "--db", VERSION_1)["conversations"]
    assert [(one["sessionId"], one["userId"], one["messageCount"]) for one in listed] == [
        ("broken", "default", 1),
        ("refund", "u_1", 4),
    ]
    assert (listed[0]["rawMetadata"], listed[0]["anonymous"]) == ("{bad", True)
    assert (listed[1]["scopeKey"], listed[1]["agentIds"]) == ('["refund","u_1","acme"]', ["support"])
    refund = answer("messages", "refund", "--db", VERSION_1)
    assert refund["messages"][0]["content"] == "Refund 注文 \ud83c"
    assert refund["errors"][0]["error"] == {"message": "503"}
    assert refund["checkpoint"]["summarizedThroughPosition"] == 0
    assert answer("ledger", "refund", "--db", VERSION_1)["totals"]["totalTokens"] == 12
    assert answer("messages", "broken", "--db", VERSION_1)["records"][0]["raw"] == "{not json"


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        lambda text: json.dumps(json.loads(text), indent=4, sort_keys=True).encode(),
        lambda text: json.dumps(json.loads(text), ensure_ascii=False).encode(errors="backslashreplace"),
        lambda text: text.replace('"records":', '"later":{"key":1},"records":').encode(),
        lambda text: text.replace("T09:00:04.000Z", "T04:00:04-05:00").encode(),
    ],
    ids=["windows", "sorted", "unescaped", "more-keys", "zones"],
)
async def test_a_file_saved_again_reads_the_same(tmp_path, save):
    (file := tmp_path / "saved.json").write_bytes(save(VERSION_1.read_text()))
    assert await histories(file) == await histories(VERSION_1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:-30], "cut short at line"),
        (lambda text: text.replace('"version":1,"exp', '"version":2,"exp'), "version 2"),
        (lambda text: '{"name": "app"}', "not an export"),
        (lambda text: "{}\n{}\n", "JSON Lines"),
        (lambda text: text.replace('"ref":', '"id":'), "conversations[0].conversation.ref"),
        (lambda text: '{"a":' + "[" * 100_000, "nested too deep"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, change, cause):
    (file := tmp_path / "bad.json").write_text(change(VERSION_1.read_text()))
    done = run("conversations", "--db", file)
    assert done.returncode == 2 and cause in done.stderr and done.stderr.count("\n") == 1


async def test_a_file_that_changes_while_open_is_never_misread(tmp_path):
    (file := tmp_path / "export.json").write_text(VERSION_1.read_text())
    async with Workspace(Setup(targets=[file])) as workspace:
        refs = list(await workspace.source().reader.updates())
        file.write_text(VERSION_1.read_text().replace("Refund", "Changed text"))
        with pytest.raises(StoreError, match="has changed"):
            await workspace.source().reader.histories(refs)
        await workspace.refresh()
        assert (
            (await workspace.source().reader.histories(refs))[1].records[0].message.text.startswith("Changed")
        )


_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


@quick
@given(st.lists(_values, max_size=5), st.integers(3, 40), st.booleans())
def test_the_scanner_agrees_with_json_wherever_its_window_ends(values, window, escaped):
    data = json.dumps({"é": values}, indent=1, ensure_ascii=escaped).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jsonfile, "_WINDOW", window)
        cursor = jsonfile.JsonCursor(io.BytesIO(data))
        found = {key: list(cursor.items()) for key in cursor.keys()}  # noqa: SIM118
    assert [value for value, _ in found["é"]] == values
    assert [json.loads(data[span.start : span.stop]) for _, span in found["é"]] == values


def _places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from _places(value[key])


@st.composite
def damaged(draw):
    if draw(st.booleans()):
        data = VERSION_1.read_bytes()
        at = draw(st.integers(0, len(data)))
        return data[:at] + draw(st.binary(max_size=3)) + data[at + draw(st.integers(0, 9)) :]
    document = json.loads(VERSION_1.read_text())
    owner, key = draw(st.sampled_from(list(_places(document))))
    owner[key] = draw(_values | st.sampled_from(["\ud800", 10**30]))
    return json.dumps(document).encode()


@quick
@given(data=damaged())
def test_a_damaged_file_is_read_or_refused_and_never_crashes(tmp_path_factory, data):
    (file := tmp_path_factory.mktemp("fuzz") / "export.json").write_bytes(data)

    async def use():
        for history in await histories(file):
            assert [piece.lines(80) for piece in history_pieces(history)]
        for form in WRITERS:
            await exported(file, form, redact=True)

    try:
        asyncio.run(use())
    except StoreError as error:
        assert error.subject == str(file) and error.hint
