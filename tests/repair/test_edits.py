"""Each fault gets the least change that mends it, and nothing that was said is lost."""

# ruff: noqa: E501 (a table, one case a line)

from base64 import b64encode
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sample_data.conversation import Conversation, Failure, Row, moment
from sample_data.messages import (
    approval,
    assistant,
    call,
    checkpoint,
    file,
    image,
    in_dialect_a,
    reasoning,
    result,
    summary,
    tool,
    user,
)
from sample_data.writing import write_memory
from stores.models.messages import Text
from studio_tui.core.checks import Provider
from studio_tui.core.repair.mends.results import UNKNOWN_OUTCOME
from tests.core.checks import cases
from tests.core.checks.cases import HI, asks, gives
from tests.support.repairs import errors, histories, planned, repair, shell

GO, DONE = user("Go"), assistant("Done.")
PNG = b64encode(b"\x89PNG\r\n\x1a\n" + bytes(16)).decode()
CLAUDE = {"tokens": (900, 10), "model": "anthropic/claude-sonnet-4-5", "window": 200_000}


def unknown(*ids):
    return tool(*(result(id, "lookup", UNKNOWN_OUTCOME, error=True) for id in ids))


@pytest.fixture
def store(tmp_path):
    numbers = count()

    def write(*messages, **options):
        return write_memory(tmp_path / f"{next(numbers)}.sqlite", [Conversation("chat", messages, **options)])

    return write


async def stored(path):
    return [record.message.stored for record in (await histories(path))["chat"].records]


def said(history):
    messages = [one.message for one in history.records if one.message and one.role in ("user", "assistant")]
    return [part.text for one in messages for part in one.parts if type(part) is Text and part.text.strip()]


def is_in_order(some, among):
    rest = iter(among)
    return all(one in rest for one in some)


# fmt: off
EDITS = {
    "a result is added": ([GO, asks("a"), *HI], [GO, asks("a"), unknown("a"), *HI]),
    "parallel results share a message": ([GO, asks("a", "b"), *HI], [GO, asks("a", "b"), unknown("a", "b"), *HI]),
    "in the order of the calls": (
        [GO, asks("a", "b", "c"), gives("b"), DONE],
        [GO, asks("a", "b", "c"), tool(*unknown("a")["content"], *gives("b")["content"], *unknown("c")["content"]), DONE],
    ),
    "after an approval": (
        [GO, asks("a"), tool(approval("a", "lookup")), *HI],
        [GO, asks("a"), tool(approval("a", "lookup")), unknown("a"), *HI],
    ),
    "a row moves": ([GO, asks("a", "b"), *HI, gives("a", "b"), DONE], [GO, asks("a", "b"), gives("a", "b"), *HI, DONE]),
    "a result joins the others": ([GO, asks("a", "b"), gives("b"), *HI, gives("a")], [GO, asks("a", "b"), gives("a", "b"), *HI]),
    "a row is split": (
        [GO, asks("a"), user("And"), asks("b"), gives("a", "b")],
        [GO, asks("a"), gives("a"), user("And"), asks("b"), gives("b")],
    ),
    "an orphan goes": ([GO, gives("a"), DONE], [GO, DONE]),
    "a second result goes": ([GO, asks("a"), gives("a"), gives("a", value="again")], [GO, asks("a"), gives("a")]),
    "the real result replaces the unknown": ([GO, asks("a"), unknown("a"), *HI, gives("a")], [GO, asks("a"), gives("a"), *HI]),
    "blank text goes": ([GO, assistant("", call("a", "lookup")), gives("a")], [GO, asks("a"), gives("a")]),
    "a blank prompt is filled": ([user(" "), DONE], [user("[empty message]"), DONE]),
    "cut arguments are kept": (
        [GO, assistant(call("a", "lookup", '{"id": "Q')), gives("a")],
        [GO, assistant(call("a", "lookup", {"value": '{"id": "Q'})), gives("a")],
    ),
    "arguments as text are parsed": (
        [GO, assistant(call("a", "lookup", '{"id": 1}')), gives("a")],
        [GO, assistant(call("a", "lookup", {"id": 1})), gives("a")],
    ),
    "a media type is corrected": (
        [user("See", image(PNG, "image/jpeg") | {"detail": "low"})], [user("See", image(PNG) | {"detail": "low"})],
    ),
    "a text file is kept as text": (
        [user("See", file("YSxi", "text/csv", "a.csv"))], [user("See", "[Attached file: a.csv, text/csv, 3 bytes]\na,b")],
    ),
    "half a character is replaced": ([GO, assistant("cut \ud83d")], [GO, assistant("cut \ufffd")]),
    "what the loader rejects goes": (
        [GO, user("See", image(f"data:image/png;base64,{PNG}")) | {"id": "m1", "metadata": {"kept": 1}}],
        [GO, user("See", image(PNG)) | {"metadata": {"kept": 1}}],
    ),
    "0.x rows are converted": (
        [*map(in_dialect_a, (user("See", image(PNG)), asks("a"), gives("a"))), GO],
        [user("See", image(PNG)), asks("a"), gives("a"), GO],
    ),
}
# fmt: on


@pytest.mark.parametrize("name", EDITS)
async def test_the_least_change(store, name):
    before, after = EDITS[name]
    path = store(*before)
    plan = await repair(path, provider="anthropic")
    assert await stored(path) == after
    assert (plan.errors_left, await errors(path, "anthropic")) == (0, [])
    assert [one.position for one in (await histories(path))["chat"].records] == list(range(len(after)))


async def test_an_agent_on_0x_gets_a_result_that_it_can_load(store):
    path = store(*map(in_dialect_a, (GO, asks("a"), *HI)))
    await repair(path)
    content = [{"type": "text", "text": UNKNOWN_OUTCOME}]
    added = {"type": "tool_result", "id": "a", "toolName": "lookup", "content": content}
    assert (await stored(path))[1:3] == [in_dialect_a(asks("a")), tool(added)]


async def test_a_call_that_was_not_approved_is_said_to_be_so(store):
    path = store(GO, asks("a"), tool(approval("a", "lookup", False)), *HI)
    await repair(path)
    assert (await stored(path))[3]["content"][0]["output"]["type"] == "execution-denied"


@pytest.mark.parametrize("provider", ["anthropic", "mistral"])
async def test_an_id_is_renamed_in_the_call_its_approval_and_its_result(store, provider):
    path = store(GO, asks("f.x:0"), tool(approval("f.x:0", "lookup")), gives("f.x:0"), DONE)
    await repair(path, provider=provider)
    (id,) = {message["content"][0]["toolCallId"] for message in (await stored(path))[1:4]}
    assert id.isalnum() and len(id) == 9


async def test_twin_calls_keep_their_own_results(store):
    path = store(GO, asks("a", "a"), tool(result("a", "lookup", "first"), result("a", "lookup", "second")))
    await repair(path)
    _, calls, results = await stored(path)
    values = {part["toolCallId"]: part["output"]["value"] for part in results["content"]}
    assert [values[part["toolCallId"]] for part in calls["content"]] == ["first", "second"]


async def test_a_checkpoint_moves_to_before_the_exchange_that_it_cut(store):
    path = store(*HI, GO, asks("a"), gives("a"), DONE, checkpoint=checkpoint("So far", through=3))
    before = await stored(path)
    await repair(path)
    assert (await histories(path))["chat"].checkpoint.stored == checkpoint("So far", through=1)
    assert await stored(path) == before


async def test_a_checkpoint_with_nothing_before_the_exchange_is_removed(store):
    path = store(GO, asks("a"), gives("a"), DONE, checkpoint=checkpoint("So far", through=1))
    await repair(path)
    assert (await histories(path))["chat"].checkpoint is None


async def test_the_summary_of_deleted_rows_outlives_its_broken_checkpoint(store):
    path = store(Row(GO, position=8), DONE, checkpoint=checkpoint("So far", through=3))
    await repair(path)
    assert await stored(path) == [summary("So far", 4), GO, DONE]


async def test_gemini_gets_a_prompt_before_an_opening_call(store):
    path = store(summary("So far", 4), asks("a"), gives("a"), DONE)
    await repair(path, provider="gemini")
    assert [one["role"] for one in await stored(path)] == ["system", "user", "assistant", "tool", "assistant"]


def too_long(*messages):
    error = {"name": "Error", "message": "400 prompt is too long: 412000 tokens > 200000 maximum"}
    return {"failures": [Failure(error, messages)]}


async def test_a_giant_result_keeps_its_start_and_its_end(store):
    rows = GO, assistant(call("a", "lookup"), **CLAUDE), gives("a", value=f"start{'x' * 1_500_000}end")
    path = store(*rows, **too_long(*rows))
    await repair(path)
    value = (await stored(path))[2]["content"][0]["output"]["value"]
    assert (value[:5], value[-3:], "was cut" in value) == ("start", "end", True)
    assert len(value) < 9000 and await errors(path) == []


async def test_a_giant_prompt_is_not_shortened_nor_hidden_by_another_repair(store):
    prompt = user("x" * 200_000)
    plan = await planned(store(GO, gives("z"), assistant("Hi", **CLAUDE), prompt, **too_long(prompt)))
    assert [edit.action for edit in plan.repairs[0].edits] == ["drop"]
    ((finding,),) = [one.findings for one in plan.unrepairable]
    assert (finding.rule, plan.errors_left) == ("prompt-too-long", 1)
    assert "would lose what was said" in plan.unrepairable[0].reason


async def test_nothing_is_guessed_beside_a_row_that_cannot_be_read(store):
    plan = await planned(store(GO, asks("a"), '{"role":"tool","content":[{"ty', *HI))
    assert not plan.repairs and plan.errors_left
    assert "row #2" in plan.unrepairable[0].reason


async def test_a_failure_without_a_cause_in_the_rows_is_listed(store):
    plan = await planned(store(*HI, failures=cases.failing(*["400 invalid tool schema"] * 3)))
    assert not plan.repairs
    assert [one.rule for left in plan.unrepairable for one in left.findings] == ["stuck-conversation"]


async def test_a_waiting_approval_is_left_alone(store):
    plan = await planned(store(GO, asks("a")), provider="anthropic")
    assert (plan.repairs, plan.unrepairable) == ([], [])


async def test_a_warning_is_mended_only_when_its_rule_is_named(store):
    talk = user("One"), assistant("Two"), user("Three"), assistant("Four")
    path = store(*talk, *cases.run("again", *talk), *HI)
    assert not (await planned(path)).repairs
    await repair(path, rules=["resaved-history"])
    assert await stored(path) == [*talk, *HI]


async def test_a_named_rule_leaves_other_errors_and_counts_them(store):
    path = store(GO, gives("z"), DONE, GO, asks("a"), *HI)
    plan = await repair(path, rules=["orphan-result"])
    assert [one.rule for one in await errors(path)] == ["unanswered-call"]
    assert (plan.errors_left, plan.unrepairable) == (1, [])


async def test_converting_one_conversation_leaves_the_verdict_on_the_others(tmp_path):
    old = [in_dialect_a(one) for one in (GO, asks("a"), gives("a"), assistant("Done.", **CLAUDE))]
    upgraded = Conversation("new", [GO, assistant("Hi", **CLAUDE)], at=moment(days=3))
    chats = [Conversation("first", old), Conversation("second", old, at=moment(days=1)), upgraded]
    path = write_memory(tmp_path / "memory.sqlite", chats)
    await repair(path, ref="first")
    assert [one.session_id for one in await errors(path)] == ["second"]


async def assert_repair_holds(path, provider):
    before = await histories(path)
    plan = await repair(path, provider=provider)
    after, listed = await histories(path), {left.findings[0].ref for left in plan.unrepairable}
    assert {one.ref for one in await errors(path, provider)} <= listed
    for name, history in before.items():
        well_formed = [text for text in said(history) if text.isprintable()]
        assert is_in_order(well_formed, said(after[name])), name
    shell(path, plan.script("undo.sql", undo=True))
    for name, undone in (await histories(path)).items():
        assert (undone.records, undone.checkpoint) == (before[name].records, before[name].checkpoint)
    return plan


@pytest.mark.parametrize("provider", [None, *Provider])
@pytest.mark.parametrize("dialect", "AB")
async def test_every_case_of_the_checks_is_repaired_or_listed(tmp_path, provider, dialect):
    some = [*cases.CALLS, *cases.CONTENT, *cases.FAILURES, *cases.CHECKPOINTS, *cases.NOT_FOR_POSTGRES]
    some = some if dialect == "B" else filter(None, (one.in_dialect_a() for one in some))
    chats = {one.conversation.session_id: one.conversation for one in some}
    plan = await assert_repair_holds(write_memory(tmp_path / "memory.sqlite", chats.values()), provider)
    left = {
        one.rule
        for left in plan.unrepairable
        for one in left.findings[:1]
        if "is not known" not in left.reason
    }
    assert plan.repairs and left <= {"stuck-conversation", "prompt-too-long", "refused-row"}


IDS = st.lists(st.sampled_from(["a", "b", "c.d"]), min_size=1, max_size=3)
MESSAGES = st.one_of(
    st.integers(0, 999).map(lambda number: user(f"Prompt {number}")),
    st.integers(0, 999).map(lambda number: assistant(f"Reply {number}")),
    st.sampled_from([user(""), assistant(), tool(approval("a", "lookup"))]),
    IDS.map(lambda ids: asks(*ids)),
    IDS.map(lambda ids: gives(*ids)),
)


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(MESSAGES, max_size=10), st.none() | st.integers(0, 10), st.sampled_from([None, *Provider]))
async def test_any_order_of_messages_can_be_repaired(store, messages, through, provider):
    state = None if through is None else checkpoint("So far", through)
    plan = await assert_repair_holds(store(*messages, GO, checkpoint=state), provider)
    assert [one.reason for one in plan.unrepairable] == []


async def test_media_that_is_too_large_becomes_a_note_and_comes_back_with_the_undoing(store):
    large = image(PNG + "A" * 11 * cases.MB)
    shown = cases.shows("a", {"type": "text", "text": "Here"}, file(large["image"]["data"], "image/png"))
    path = store(user("See", large), asks("a"), shown, DONE)
    plan = await assert_repair_holds(path, "anthropic")
    assert [(edit.action, edit.position) for edit in plan.repairs[0].edits] == [("drop", 0), ("drop", 2)]
    await repair(path, provider="anthropic")
    prompt, _, results, _ = await stored(path)
    assert prompt["content"][1]["text"].startswith("[Attached image: image/png, 8,650,776 bytes.")
    assert results["content"][0]["output"]["value"][0] == {"type": "text", "text": "Here"}


@pytest.mark.parametrize(
    ("provider", "rule", "reply"),
    [
        ("openai", "foreign-item-id", [asks("a"), gives("a")]),
        ("openai", "stranded-reasoning", [assistant(reasoning("Hm", id="rs_1"))]),
        (
            "anthropic",
            "unsigned-reasoning",
            [assistant(reasoning("Hm") | {"details": [{"type": "text", "text": "Hm"}]}, "So")],
        ),
        ("anthropic", "duplicate-call-id", [asks("a"), gives("a"), asks("a"), gives("a")]),
        (None, "nul-character", [assistant("a\0b")]),
    ],
)
async def test_warnings_that_have_a_repair(store, provider, rule, reply):
    path = store(GO, *reply)
    plan = await repair(path, provider=provider, rules=[rule])
    assert [one.severity for one in plan.repairs[0].findings] == ["warning"]
    again = await planned(path, provider=provider, rules=[rule])
    assert (again.repairs, again.unrepairable, again.errors_left) == ([], [], 0)
