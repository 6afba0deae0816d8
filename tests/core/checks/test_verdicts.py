"""Which provider a history is judged for, how sure a finding is, and what a stored error leads to."""

import json
from dataclasses import replace

import pytest

from sample_data.conversation import Conversation, Failure, Row, moment
from sample_data.messages import assistant, call, image, in_dialect_a, result, system, tool, user
from sample_data.writing import write_memory
from stores.cells import make_conversation
from stores.formats.anvia.format import AnviaFormat
from stores.models.memory import History
from studio_tui.core.checks import RULE_NAMES, Criteria, Fault, Place, Provider, check_history, pairing
from studio_tui.core.checks.history import HistoryCheck
from studio_tui.core.checks.providers import UNKNOWN_PROVIDER, profile_of
from studio_tui.core.checks.rules import call_fields, resaved, runs
from tests.core.checks.cases import HI, MB, asks, failing, gives, png
from tests.core.checks.test_rules import findings_in
from tests.reference import DOCS

CLAUDE = "anthropic/claude-sonnet-4-5"
COLON = user("Go"), asks("functions.f:0"), gives("functions.f:0")


def reply(model=CLAUDE, tokens=10, **options):
    return assistant("Done.", tokens=(tokens, 1), model=model, **options)


def refusal(message):
    body = {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
    return f"400 {json.dumps(body)}"


@pytest.fixture
def check(tmp_path_factory):
    """Gives "severity rule@position" for each finding in a conversation."""

    async def check(*messages, provider=None, beside=(), **options):
        talk = Conversation("talk", messages, **options)
        path = write_memory(tmp_path_factory.mktemp("store") / "m.sqlite", [talk, *beside])
        check.findings = [one for one in await findings_in(path, provider) if one.ref == talk.ref]
        return [f"{one.severity} {one.rule}@{one.position}" for one in check.findings]

    return check


def in_memory(*messages, format=None):
    format = format or AnviaFormat()
    records = [format.record(at, json.dumps(one), run_id=f"r{at}") for at, one in enumerate(messages)]
    return History(make_conversation("r", "s", None, None, None, None, None, None, [], len(records)), records)


async def test_the_provider_is_that_of_the_latest_response_unless_one_is_named(check):
    assert await check(*COLON, reply()) == ["error unportable-call-id@1"]
    assert check.findings[0].provider == "anthropic"
    assert await check(*COLON, reply(), provider="gemini") == ["warning unsigned-call@1"]
    assert await check(*COLON, reply(), user("More"), reply("acme/m")) == []
    chatter = [make(f"message {n}") for n in range(300) for make in (user, assistant)]
    assert await check(*COLON, *chatter, user("More"), reply()) == ["error unportable-call-id@1"]


async def test_the_id_of_a_response_tells_openais_two_apis_apart(check):
    rows = user("Go"), asks("a"), user("Hurry"), gives("a")
    assert await check(*rows, reply("openai/gpt-5") | {"id": "resp_1"}) == ["warning displaced-result@3"]
    assert await check(*rows, reply("openai/gpt-5") | {"id": "chatcmpl-1"}) == ["error displaced-result@3"]


async def test_an_id_that_the_stored_provider_has_answered_is_one_that_it_takes(check):
    rows = user("Go"), asks("call_1"), gives("call_1"), reply("mistral/large")
    assert await check(*rows) == []
    assert await check(*rows, provider="mistral") == ["error unportable-call-id@1"]


@pytest.mark.parametrize(
    ("provider", "size", "found"),
    [
        ("anthropic", 3.7, []),
        ("anthropic", 4, ["warning oversized-media@0"]),
        ("anthropic", 7.6, ["error oversized-media@0"]),
        ("gemini", 22, []),
    ],
)
async def test_an_images_limit_is_on_its_base64(check, provider, size, found):
    assert await check(user(image(png(int(size * MB)))), HI[1], provider=provider) == found
    assert all("Bedrock" in one.message for one in check.findings if one.severity == "warning")


OLD = [in_dialect_a(one) for one in (user("Go"), asks("a"), gives("a"), reply())]


async def test_rows_of_0_x_are_a_fault_only_where_1_x_is_seen_to_run(check):
    newer, older = (Conversation("other", HI, at=moment(hours=hours)) for hours in (1, -1))
    assert await check(*OLD) == []
    assert await check(*OLD, provider="anthropic") == []
    assert await check(*OLD, *HI) == ["error invalid-row@1"]
    assert [place.position for place in check.findings[0].places] == [1, 2]
    assert await check(*OLD, beside=[newer]) == ["error invalid-row@1"]
    assert await check(*OLD, beside=[older]) == ["warning invalid-row@1"]
    assert "error invalid-row@1" in await check(*OLD, failures=failing("TypeError"))


async def test_a_last_call_is_unanswered_once_a_new_prompt_has_failed(check):
    rows, typed = (user("Go"), asks("a")), user("Hello?")
    assert await check(*rows, failures=failing("400", prompt=typed)) == [
        "error unanswered-call@1",
        "warning lost-input@None",
    ]
    assert "first" in check.findings[1].fix
    assert await check(*rows, failures=failing("400", prompt=rows[0], at=moment(days=-1))) == []
    assert await check(*rows, failures=failing("503", prompt=gives("a"))) == []
    own_run = [Row(one, run_id="r") for one in rows]
    assert await check(*own_run, failures=failing("503", prompt=rows[0], run_id="r")) == [
        "warning unanswered-call@1"
    ]


@pytest.mark.parametrize(
    ("error", "position"),
    [
        ("The call toolu_2 is odd.", 3),
        ("messages.2.content.0: odd", 4),
        ("Invalid 'input[3].arguments': odd", 3),
        ("Invalid 'messages[3].content': odd", 4),
        ("GenerateContentRequest.contents[1].parts: odd", 3),
        ("messages.99: odd", None),
        ("The call toolu_22 is odd.", None),
    ],
)
async def test_an_error_names_its_row_by_a_call_id_or_an_index(check, error, position):
    approved = {"type": "tool-approval-response", "interactionId": "i", "approved": True}
    approval = tool(approved | {"toolCallId": "toolu_0", "toolName": "lookup"})
    rows = system("Be kind"), HI[0], approval, asks("toolu_1", "toolu_2"), gives("toolu_1", "toolu_2"), HI[1]
    once = await check(*rows, failures=failing(refusal(error)))
    assert once == ([f"error refused-row@{position}"] if position else [])
    assert await check(*rows, failures=failing(*[refusal(error)] * 2)) == [
        f"error stuck-conversation@{position}"
    ]
    assert error in check.findings[0].message
    assert "invalid_request_error" not in check.findings[0].message


async def test_stuck_is_an_error_only_while_its_cause_may_be_there(check):
    known = failing(*[refusal("messages.1: `tool_use` ids were found without `tool_result` blocks")] * 2)
    assert await check(HI[0], asks("a"), HI[0], failures=known) == [
        "error unanswered-call@1",
        "error stuck-conversation@1",
    ]
    assert await check(HI[0], asks("a"), gives("a"), failures=known) == ["warning stuck-conversation@1"]
    unknown = failing("400 odd", "400 odd")
    assert await check(*HI, failures=unknown) == ["error stuck-conversation@None"]
    assert await check(*HI, failures=unknown, updated_at=moment(hours=1)) == [
        "warning stuck-conversation@None"
    ]


async def test_a_doubt_ends_when_the_provider_has_refused_just_that(check):
    rows = HI[0], asks("a"), gives("a"), asks("a"), gives("a"), reply()
    assert await check(*rows) == ["warning duplicate-call-id@3"]
    refused = failing(refusal("`tool_use` ids must be unique"))
    assert await check(*rows, failures=refused) == ["error duplicate-call-id@3"]


@pytest.mark.parametrize(
    "error",
    [
        refusal("prompt is too long: 240511 tokens > 200000 maximum"),
        "400 This model's maximum context length is 128000 tokens. Your messages resulted in 240511.",
        "400 Your input exceeds the context window of this model.",
        "400 The input token count (1240511) exceeds the maximum number of tokens allowed (131072).",
    ],
)
async def test_a_prompt_that_is_too_long_leads_to_the_largest_row_since_the_last_response(check, error):
    asked = assistant(call("a", "f"), call("b", "f"), tokens=(2000, 9), model=CLAUDE, window=200_000)

    def rows(size):
        return user("x" * 950_000), HI[1], HI[0], asked, gives("a"), gives("b", value="x" * size)

    failures = failing(error, error)
    assert await check(*rows(900_000), failures=failures) == [
        "error prompt-too-long@5",
        "error stuck-conversation@None",
    ]
    assert check.findings[0].places == (Place(5, 0),)
    assert await check(*rows(20_000), failures=failures, updated_at=moment(hours=1)) == [
        "warning stuck-conversation@None"
    ]
    assert await check(*rows(100), failures=failures[:1]) == []


async def test_pressure_is_measured_against_the_most_input(check):
    full = reply("openai/gpt-5", 271_900, window=400_000)
    assert await check(HI[0], full) == []
    full["metadata"]["anvia"]["generation"]["contextUsage"]["model"]["context"]["maxInputTokens"] = 272_000
    assert await check(HI[0], full) == ["warning context-pressure@1"]
    assert "272,000" in check.findings[0].message


def test_a_last_prompt_is_unanswered_once_no_run_can_still_be_working_on_it():
    history = in_memory(*HI, user("And?"))
    history.records[-1].created_at = moment().isoformat()
    for minutes, rules in ((1, []), (60, ["unanswered-prompt"])):
        criteria = Criteria(AnviaFormat(), now=moment(minutes=minutes))
        assert [one.rule for one in check_history(history, criteria)] == rules


def step(number, arguments=None, value="not found"):
    return assistant(call(f"c{number}", "find", arguments)), tool(result(f"c{number}", "find", value))


@pytest.mark.parametrize(
    ("steps", "is_loop"),
    [
        ([step(n) for n in range(3)], True),
        ([step(n, {"a": 1, "b": 2} if n % 2 else {"b": 2, "a": 1}) for n in range(3)], True),
        ([step(n, {"try": n % 2}) for n in range(5)], True),
        ([step(n, value=f"busy at {n}") for n in range(10)], True),
        ([step(n) for n in range(2)], False),
        ([step(n, {"page": n}) for n in range(12)], False),
        ([step(n, value=f"{n}0% done") for n in range(5)], False),
        ([(user(f"Again {n}"), *step(n)) for n in range(5)], False),
    ],
)
async def test_the_same_call_again_and_again_is_a_loop(check, steps, is_loop):
    found = await check(HI[0], *(one for some in steps for one in some), HI[1])
    assert found == (["warning repeated-call@1"] if is_loop else [])


async def test_a_user_who_asks_the_same_things_again_has_not_resaved_them(check):
    def visit(number, **usage):
        plain = user("Thanks"), assistant("Welcome.", **usage), user("Bye"), assistant("Bye.", **usage)
        return user("Where is it?"), *step(number), assistant("Late."), *plain

    assert await check(*visit(1), *visit(2), *visit(3)) == []
    assert await check(*visit(1, tokens=(100, 1))[4:], *visit(1, tokens=(200, 1))[4:]) == []
    assert "warning resaved-history@8" in await check(*visit(1), *visit(1))


def test_a_finding_has_every_place_of_its_fault_in_one_row():
    history = in_memory(
        HI[0], assistant("So:", call("a", "f"), call("b", "f"), call("c", "f")), gives("b"), *HI
    )
    (finding,) = check_history(history, Criteria(AnviaFormat()))
    assert finding.fault is Fault.UNANSWERED_CALL
    assert finding.places == (Place(1, 1, call_id="a"), Place(1, 3, call_id="c"))


def test_an_unanswered_call_is_no_fault_where_the_framework_drops_it():
    dropping = AnviaFormat()
    dropping.sends_unanswered_calls = False
    assert check_history(in_memory(HI[0], asks("a"), *HI), Criteria(dropping)) == []


async def test_ids_stay_the_same_as_a_conversation_grows(check):
    start = user("a\0b"), asks("a"), user("Well?"), reply(tokens=950, window=1000)
    lost = Failure({"message": "503"}, [user("Lost")], at=moment())
    await check(*start, failures=[lost])
    before = {one.rule: one.id for one in check.findings}
    await check(
        *start,
        user("More"),
        reply(tokens=990, window=1000),
        failures=[lost, replace(lost, at=moment(hours=1))],
    )
    assert {one.rule: one.id for one in check.findings} == before
    assert len(set(before.values())) == 4


def test_what_a_check_keeps_does_not_grow_with_the_conversation(monkeypatch):
    for module in (pairing, call_fields, resaved, runs):
        monkeypatch.setattr(module, "REMEMBERED", 300)
    rows = [one for n in range(2000) for one in (user(f"Q{n}"), *step(n), assistant(f"A{n}"))]
    history = in_memory(*rows)
    check = HistoryCheck.of_whole(history, Criteria(AnviaFormat()))
    for start in range(0, len(rows), 200):
        check.read(history.records[start : start + 200])
    holders = [check.checked.pairing, *check._row_rules]
    kept = [
        len(value) for one in holders for value in vars(one).values() if isinstance(value, list | dict | set)
    ]
    assert max(kept) <= 500
    assert check.finish() == []


def test_the_manual_has_every_rule_and_the_table_of_refusals():
    page = (DOCS / "checks.md").read_text()
    assert [name for name in RULE_NAMES if f"`{name}`" not in page] == []
    rows = [
        [cell.strip(" `") for cell in line.split("|")] for line in page.splitlines() if line.count("|") == 10
    ]
    profiles = [*map(profile_of, Provider), UNKNOWN_PROVIDER]
    for column, profile in enumerate(profiles, 4):
        marks = {
            fault: ("!" if refusal.doubt else "✗") + "?" * refusal.unless_answered
            for fault, refusal in profile.refusals.items()
        }
        assert {row[2]: row[column] for row in rows[2:] if row[column]} == marks
