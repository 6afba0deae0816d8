"""Each rule finds its fault in every variant, and leaves the look-alikes alone."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sample_data.conversation import Conversation, moment
from sample_data.messages import approval, assistant, checkpoint, tool, user
from sample_data.studio_writing import write_studio
from sample_data.writing import write_memory
from stores.cells import make_conversation
from stores.formats.anvia.format import AnviaFormat
from stores.formats.anvia.messages import decode_message
from stores.models.memory import History
from stores.models.record import Record
from studio_tui.core.checks import CheckQuery, Criteria, StoreCheck, check_conversations
from studio_tui.core.checks.history import HistoryCheck
from studio_tui.core.conversation.siblings import sibling_scopes
from studio_tui.core.project.agents import Setup
from studio_tui.core.text.identifiers import identifiers_in
from studio_tui.core.workspace import Workspace
from tests.core.checks import cases
from tests.core.checks.cases import HI, asks, case, gives


async def findings_in(target, provider=None):
    async with Workspace(Setup(targets=[target])) as workspace:
        check = StoreCheck(workspace, CheckQuery(provider=provider))
        findings = [finding async for some in check.steps() for finding in some]
        assert not check.skipped
        return findings


async def verify(write, some, provider=None):
    findings = await findings_in(write([one.conversation for one in some]), provider)
    found = {one.conversation.session_id: [] for one in some}
    names = {write.adapter.ref(one.conversation): one.conversation.session_id for one in some}
    for finding in findings:
        if finding.rule != "unanswered-prompt":  # Many cases end with a prompt. It has tests of its own.
            found[names[finding.ref]].append((finding.rule, finding.position))
    assert found == {one.conversation.session_id: one.expected for one in some}


def in_dialect(dialect, some):
    return some if dialect == "B" else list(filter(None, (one.in_dialect_a() for one in some)))


both_dialects = pytest.mark.parametrize("dialect", "AB")


@both_dialects
@pytest.mark.parametrize("group", ["CALLS", "CONTENT", "RUNS", "FAILURES", "WINDOW", "CHECKPOINTS"])
async def test_rules(store_writer, group, dialect):
    await verify(store_writer("sqlite-checkpoint"), in_dialect(dialect, getattr(cases, group)))


@both_dialects
@pytest.mark.parametrize("group", ["NOT_FOR_POSTGRES", "MEDIA"])
async def test_rules_about_characters_and_sizes(store_writer, group, dialect):
    await verify(store_writer("sqlite-checkpoint"), in_dialect(dialect, getattr(cases, group)))


async def test_every_layout_gives_the_same_findings(write_any_store):
    adapter = write_any_store.adapter
    some = [one for one in cases.CALLS if one.conversation.session_id != "call deleted"]
    some += [] if adapter.is_studio else cases.RUNS
    some += cases.FAILURES if adapter.has_failures and not adapter.is_studio else []
    some += cases.CHECKPOINTS if adapter.has_checkpoint else []
    await verify(write_any_store, list({one.conversation.session_id: one for one in some}.values()))


async def test_studio_sessions_have_no_run_ids_and_are_checked_all_the_same(tmp_path):
    sessions = [
        Conversation("resaved", [*HI, user("Plan"), assistant("Ok.")] * 2),
        Conversation("yes", [user("yes"), assistant("Go on?")] * 5),
        Conversation("stuck", [*HI, user("1"), user("2")]),
        Conversation("recovered", HI),
    ]
    failed = {"status": "error", "transcript_json": [], "error_json": {"name": "Error", "message": "400 bad"}}
    runs = [
        (
            "session_runs",
            failed | {"run_id": f"{name}{n}", "session_id": name, "created_at": at, "updated_at": at},
        )
        for name, at in (("stuck", moment(hours=1)), ("recovered", moment(hours=-1)))
        for n in range(2)
    ]
    findings = await findings_in(write_studio(tmp_path / "studio.sqlite", sessions, rows=runs))
    assert {(one.ref, one.rule, one.position) for one in findings} == {
        ("resaved", "resaved-history", 4),
        ("stuck", "stuck-conversation", None),
    }


async def test_twins_in_one_message_are_an_error_and_in_two_a_warning(tmp_path):
    twins = Conversation("twins", [user("Go"), asks("a"), gives("a"), asks("a", "a"), gives("a", "a")])
    findings = await findings_in(write_memory(tmp_path / "m.sqlite", [twins]))
    assert [(one.rule, one.severity, one.position) for one in findings] == [
        ("duplicate-call-id", "error", 3),
        ("duplicate-call-id", "warning", 3),
    ]


async def test_an_unsigned_call_is_a_warning_because_a_new_prompt_ends_its_turn(tmp_path):
    steps = [user("Go"), asks("a"), gives("a")]
    talks = [Conversation("open", steps), Conversation("answered", [*steps, assistant("Done.")])]
    findings = await findings_in(write_memory(tmp_path / "m.sqlite", talks), "gemini")
    assert {one.session_id: one.severity for one in findings} == {"open": "warning", "answered": "warning"}


async def test_faults_far_apart_in_a_long_conversation(store_writer):
    chatter = [make(f"message {n}") for n in range(1100) for make in (user, assistant)]
    await verify(
        store_writer("sqlite-checkpoint"),
        [
            case("late result", user("Go"), asks("a"), *chatter, gives("a"), finds="displaced-result@2202"),
            case("resaved", *chatter, *cases.run("again", *chatter[:900]), finds="resaved-history@2200"),
            case("kept", *cases.ORDER, *chatter, user("QF-47816?"), checkpoint=checkpoint("S", 1500)),
            case("lost", *cases.ORDER, *chatter, checkpoint=checkpoint("S", 1500), finds="compaction-loss@0"),
        ],
    )


@pytest.mark.parametrize("provider", cases.BY_PROVIDER)
async def test_a_history_is_judged_by_what_its_provider_refuses(store_writer, provider):
    write = store_writer("sqlite-checkpoint")
    await verify(write, cases.BY_PROVIDER[provider], provider)


@pytest.mark.parametrize(
    ("scopes", "lacking"),
    [
        ([("u1", None), (None, None)], [1]),
        ([("u1", "t1"), ("u1", None)], [1]),
        ([("u1", "t1"), (None, "t1"), (None, None)], [1, 2]),
        ([("u1", None), (None, "t1")], [0, 1]),
        ([("default", None), (None, None)], [1]),
        ([("u1", None), ("u2", None)], []),
        ([("u1", "t1"), ("u1", "t2")], []),
        ([("u1", "t1"), ("u2", None)], []),
        ([("u1", "t1"), (None, "t2")], []),
        ([(None, None)], []),
    ],
)
async def test_a_split_scope_is_reported_on_the_half_that_lacks_something(tmp_path, scopes, lacking):
    halves = [Conversation("thread", HI, user_id=user_id, tenant=tenant) for user_id, tenant in scopes]
    target = write_memory(
        tmp_path / "m.sqlite", [*halves, Conversation("other", HI, user_id="u1", tenant="t1")]
    )
    expected = {("split-scope", halves[index].ref) for index in lacking}
    assert {(one.rule, one.ref) for one in await findings_in(target)} == expected
    async with Workspace(Setup(targets=[target])) as workspace:
        singly = await check_conversations(workspace, workspace.source(), [one.ref for one in halves])
    assert {(one.rule, one.ref) for one in singly} == expected


async def test_the_other_half_is_found_among_hundreds_with_the_same_session_id(tmp_path):
    crowd = [Conversation("main", HI, user_id=f"u{n}", at=moment(hours=n)) for n in range(150)]
    other_half = Conversation("main", HI, user_id="u7", tenant="t1", at=moment(days=-1))
    async with Workspace(
        Setup(targets=[write_memory(tmp_path / "m.sqlite", [*crowd, other_half])])
    ) as workspace:
        source = workspace.source()
        (finding,) = await check_conversations(workspace, source, [crowd[7].ref, crowd[8].ref])
        (own,) = await source.reader.conversations([crowd[7].ref])
        assert other_half.ref in [one.ref for one in await sibling_scopes(source, own)]
    assert finding.ref == crowd[7].ref
    assert other_half.ref in finding.message


@pytest.mark.parametrize(
    "identifier",
    [
        "INV-20931",
        "A-77120",
        "ord_8f3k2j9x1",
        "X7K9QP",
        "1Z999AA10123456784",
        "112-1234567-7654321",
        "48213",
        "bo.lee+shop@mail.example.co.uk",
        "550e8400-e29b-41d4-a716-446655440000",
    ],
)
def test_identifiers(identifier):
    for sentence in (f"It is {identifier}.", f"({identifier}), thanks", f"注文は{identifier}です"):
        assert list(identifiers_in(sentence)) == [identifier]


def test_a_short_number_is_an_identifier_only_when_announced():
    assert list(identifiers_in("order 4471, ticket #812, code is 0042, and 3912")) == ["4471", "812", "0042"]


@pytest.mark.parametrize(
    "text",
    [
        "on 2026-08-03 or 03-08-2026 or 3/8/2026 at 10:30",
        "2026-08-03T09:15:02.481Z",
        "in Q3-2026 or mid-2027",
        "$12345 or 12345.67 or 12,345 or 54321 yen",
        "a budget of 250000",
        "order 1500 units",
        "500ml, 1080p, 256GB",
        "the 2024-2025 season, 10000-20000",
        "a 365-day plan, the 100th time",
        "gpt-4o, mp3, COVID-19, SHA256, 1920x1080",
        "@bo at example.com",
        "pi is 3.14159",
    ],
)
def test_dates_prices_and_quantities_are_no_identifiers(text):
    assert list(identifiers_in(text)) == []


ids = st.lists(st.sampled_from("abc"), min_size=1, max_size=2)
histories = st.lists(
    st.one_of(
        st.sampled_from([user("x"), assistant("y"), tool(approval("a", "lookup"))]),
        ids.map(lambda some: asks(*some)),
        ids.map(lambda some: gives(*some)),
    ),
    max_size=12,
)


def naive_pairing(messages):
    waiting, answered, found = [], set(), set()
    turns = [at for at, message in enumerate(messages) if message["role"] != "tool"]
    for at, message in enumerate(messages):
        for part in message["content"] if isinstance(message["content"], list) else ():
            if part["type"] == "tool-call":
                waiting.append((part["toolCallId"], at))
            elif part["type"] == "tool-result":
                calls = [one for one in waiting if one[0] == part["toolCallId"]]
                if not calls:
                    found.add(("duplicate-result" if part["toolCallId"] in answered else "orphan-result", at))
                    continue
                waiting.remove(calls[-1])
                answered.add(part["toolCallId"])
                if any(calls[-1][1] < turn < at for turn in turns):
                    found.add(("displaced-result", at))
    return found | {("unanswered-call", at) for _, at in waiting if turns[-1] > at}


def check_in_steps(messages, step):
    records = [
        Record(at, message["role"], f"run {at // 4 % 3}", 1, None, decode_message(message))
        for at, message in enumerate(messages)
    ]
    conversation = make_conversation("r", "s", None, None, None, None, 0, 0, [], len(records))
    check = HistoryCheck.of_whole(History(conversation, records), Criteria(AnviaFormat()))
    for start in range(0, len(records), step):
        check.read(records[start : start + step])
    return {(one.rule, one.position) for one in check.finish()}


@settings(derandomize=True, max_examples=200, deadline=None)
@given(histories, st.integers(1, 5))
def test_pairing_equals_a_naive_reading_however_the_rows_are_cut(messages, step):
    found = check_in_steps(messages, step)
    assert found == check_in_steps(messages, 100)
    assert {one for one in found if one[0].endswith(("unanswered-call", "-result"))} == naive_pairing(
        messages
    )
