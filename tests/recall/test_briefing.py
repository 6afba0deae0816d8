import json
import shlex
import sys

import pytest

from sample_data.conversation import Failure, Row, moment
from sample_data.messages import approval, assistant, call, checkpoint, result, summary, tool, user
from sample_data.shop.playground import CANCELLED, Playground
from sample_data.shop.script import MINI
from sample_data.studio_writing import write_studio
from stores import StoreError
from studio_tui.core.project.agents import Agent, Setup
from studio_tui.recall.briefing.extracts import SUMMARY_CHARS, Said, SummaryDraft, final_texts
from studio_tui.recall.briefing.features import Features, features_of
from studio_tui.recall.scope import Scope
from tests.recall.talk import filler, talk

LONG = {"type": "LONG_TERM_MEMORY", "config": {}, "priority": 1}


def short(size, priority=0):
    return {"type": "SHORT_TERM_MEMORY", "config": {"max_messages": size}, "priority": priority}


def one_agent(world, **settings):
    return Setup([Agent("support", memory=str(world.store), **settings)], base=world.folder)


async def brief(world, conversation=None, summarizer=None, **settings):
    recall = await world.open(one_agent(world, **settings), summarizer=summarizer)
    return (await recall.briefing(Scope("ana"), conversation)).body()


async def test_by_default_16_messages_are_short_term_and_the_rest_lasts_across_conversations(world):
    old = talk("old", "I prefer aisle seats. Nice weather.", "Booked as QF-4821 for €90. Enjoy!", *filler(16))
    world.write(old, talk("new", "Hello again"), talk("bos", "I prefer trains.", *filler(20), user_id="bo"))
    assert (await brief(world, "old"))["shortTerm"] == old.messages[2:]
    briefing = await brief(world, "new", instructions=["Be brief."])
    assert (briefing["instructions"], briefing["shortTerm"]) == (["Be brief."], [user("Hello again")])
    assert [(one["sessionId"], one["kind"], one["text"]) for one in briefing["longTerm"]] == [
        (
            "old",
            "extractive",
            "user: I prefer aisle seats.\nuser: Nice weather.\nassistant: Booked as QF-4821 for €90.",
        )
    ]


async def test_the_window_parts_no_call_from_its_result(world):
    world.write(
        talk("a", "Where?", assistant(call("1", "track")), tool(result("1", "track", "Porto")), "In Porto.")
    )
    assert [one["role"] for one in (await brief(world, "a", features=[short(2)]))["shortTerm"]] == [
        "assistant"
    ]
    assert len((await brief(world, "a", features=[short(3)]))["shortTerm"]) == 3


async def test_features_choose_the_blocks_and_their_order_but_recent_is_always_there(world):
    world.write(talk("a", "I prefer tea.", "Fine.", "Bye"))
    both = await brief(world, "a", features=[short(1, priority=5), LONG])
    assert list(both)[1:3] == both["order"] == ["longTerm", "shortTerm"]
    for features, expected in ([short(1)], (1, 0)), ([LONG], (0, 1)), ([], (0, 0)):
        briefing = await brief(world, "a", features=features)
        assert (len(briefing["shortTerm"]), len(briefing["longTerm"]), len(briefing["recent"])) == (
            *expected,
            2,
        )


async def test_anvias_own_summary_is_used_where_there_is_one(world):
    world.write(
        talk(
            "kept",
            "I prefer tea.",
            "Fine.",
            "Order 5512 is late.",
            "Sorry.",
            checkpoint=checkpoint("Likes tea.", 1),
        ),
        talk("deleted", Row(summary("Has a cat.", 4), position=3), user("Hi"), at=moment(hours=-1)),
    )
    assert [
        (one["kind"], one["text"]) for one in (await brief(world, features=[short(1), LONG]))["longTerm"]
    ] == [
        ("anvia", "Likes tea."),
        ("extractive", "user: Order 5512 is late."),
        ("anvia", "Has a cat."),
    ]


async def test_a_checkpoint_whose_row_is_missing_is_not_used(world):
    await world.indexed(talk("a", "I prefer tea.", "Fine.", checkpoint=checkpoint("Likes coffee.", 7)))
    assert ((await brief(world))["longTerm"], await world.texts("coffee")) == ([], [])


def test_an_extract_keeps_what_matters_among_much_chatter():
    kept = ["I never eat pork.", "The order is QF-47816.", "It weighs 12 kilos."]
    chatter = [f"{text} and more of the same." for text in filler(100)]
    (text,) = final_texts(
        [SummaryDraft([Said("user", one, "", n) for n, one in enumerate(kept + chatter)])], []
    )
    assert len(text) <= SUMMARY_CHARS
    assert text.splitlines()[:3] == [f"user: {one}" for one in kept]


async def test_a_cancelled_studio_run_says_so(world):
    session = Playground("Lists", moment(), "ana", MINI)
    session.ask("List them all.")
    session.fail(CANCELLED, said="1. Bra")
    session.ask("Only one, then.")
    session.finish("Brazil.")
    write_studio(world.store, [session.conversation], rows=session.rows)
    recent = (await (await world.open()).briefing(Scope("ana"))).recent
    assert [(run.request, run.outcome) for run in recent] == [
        ("Only one, then.", "Brazil."),
        ("List them all.", "The run was cancelled."),
    ]


def python(code):
    return shlex.join([sys.executable, "-c", code])


async def test_a_summarizer_gets_the_text_but_not_what_is_forgotten(world):
    await world.indexed(talk("a", "I prefer tea; $(date)", "The door code is 4471.", *filler(16)))
    await world.recall.forget(await world.id_of("The door"))
    (found,) = (await brief(world, summarizer=python("import sys; print(sys.stdin.read().upper())")))[
        "longTerm"
    ]
    assert (found["kind"], found["text"]) == ("summarizer", "USER: I PREFER TEA; $(DATE)")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("no-such-program", "cannot be run"),
        (python("exit('no key')"), "status 1 no key"),
        (python(""), "printed nothing"),
        ("a 'b", "quotation"),
        (" ", "blank"),
    ],
)
async def test_a_summarizer_that_fails_says_why(world, command, cause):
    world.write(talk("a", *filler(20)))
    with pytest.raises(StoreError, match=cause):
        await brief(world, summarizer=command)


async def test_only_the_users_own_conversation_can_be_named(world):
    others = talk("welcome", "Bo's", user_id="bo"), talk("acme", "Acme's", tenant="acme")
    world.write(talk("welcome", "Mine"), *others)
    assert (await brief(world, "welcome"))["shortTerm"] == [user("Mine")]
    for other in others:
        with pytest.raises(StoreError, match="no such conversation"):
            await brief(world, other.ref)


async def test_recent_is_one_headline_a_run_for_14_days_also_if_it_is_forgotten(world):
    refund = assistant(call("1", "refund")), tool(approval("1", "refund")), tool(result("1", "refund", "ok"))
    failure = Failure({"name": "Error", "message": "503 overloaded"}, [user("And the kettle?")])
    await world.indexed(talk("a", "Refund me", *refund, assistant("Refunded."), failures=[failure]))
    await world.recall.forget(await world.id_of("Refund me"))
    assert [
        (one["request"], one.get("outcome"), one.get("failure")) for one in (await brief(world))["recent"]
    ] == [
        ("And the kettle?", None, "503 overloaded"),
        ("[forgotten]", "[forgotten]", None),
        ("[forgotten]", "Called refund", None),
    ]
    world.wait(days=13, minutes=1)
    assert (await brief(world))["recent"] == []


async def test_team_is_the_other_agents_for_the_same_user_and_tenant(world, store_writer):
    named = {one: {"metadata": {"agentId": one}} for one in ("support", "billing")}
    world.write(
        talk("a", "mine", **named["support"]),
        talk("b", "billing's", **named["billing"]),
        talk("c", "anyone's", at=moment(hours=-1)),
        talk("d", "Bo's", user_id="bo", **named["billing"]),
        talk("e", "Acme's", tenant="acme", **named["billing"]),
    )
    scouts = store_writer("sqlite-checkpoint")(
        [talk("f", "scout's", at=moment(hours=-1)), talk("g", "x", user_id="bo")]
    )
    memories = {"support": world.store, "billing": world.store, "scout": scouts, "lost": "missing.sqlite"}
    recall = await world.open(Setup([Agent(one, memory=str(path)) for one, path in memories.items()]))
    briefing = await recall.briefing(Scope("ana", agent="support"))
    assert [(one.request, one.shared) for one in briefing.recent] == [("mine", False), ("anyone's", True)]
    assert [(one.request, one.agent) for one in briefing.team] == [
        ("billing's", "billing"),
        ("scout's", "scout"),
    ]
    assert [error.subject for error in briefing.skipped] == ["missing.sqlite"]


async def test_every_layout_gives_headlines(world, write_any_store):
    recall = await world.open(Setup(targets=[write_any_store([talk("a", "One?", "Yes.", "Two?", "No.")])]))
    recent = (await recall.briefing(Scope("ana"))).recent
    assert [(one.request, one.outcome) for one in recent] == [("Two?", "No."), ("One?", "Yes.")]


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps([short(4), LONG]),
        "\ufeff" + json.dumps([LONG, short(4.0)], indent=2).replace("\n", "\r\n"),
        json.dumps({"name": "Support", "features": [short(4), LONG]}),
    ],
)
def test_features_from_a_file(tmp_path, saved):
    (tmp_path / "my features.json").write_bytes(saved.encode())
    assert features_of(Agent("a", features="my features.json"), tmp_path) == Features(
        4, ["shortTerm", "longTerm"]
    )


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"[{},]", "not valid JSON.*line 1"),
        ("[]".encode("utf-16"), "not UTF-8"),
        (b" \n", "the file is empty"),
        (b"```json\n[]\n```", "Markdown code fence"),
        (json.dumps([short(None)]).encode(), "max_messages is null"),
        (b"3", "list of objects"),
        (b'[{"type": "SHORT_MEMORY"}]', "'SHORT_MEMORY' is neither"),
        (json.dumps([short("8")]).encode(), "max_messages is '8'"),
        (json.dumps([short(0)]).encode(), "at least 1"),
        (json.dumps([LONG, LONG]).encode(), "twice"),
        (b'[{"type": "SHORT_TERM_MEMORY", "config": {"maxMessages": 4}}]', "unknown key 'maxMessages'"),
    ],
)
def test_bad_features_name_the_file_and_the_cause(tmp_path, saved, cause):
    (tmp_path / "f.json").write_bytes(saved)
    with pytest.raises(StoreError, match=rf"f\.json.*{cause}"):
        features_of(Agent("a", features="f.json"), tmp_path)


async def test_knowledge_is_for_every_user_of_its_agent_and_follows_the_files(world):
    world.write(talk("a", "Hello"))
    folder = world.folder / "docs é#"
    (folder / "deep").mkdir(parents=True)
    (folder / "deep" / "returns.md").write_bytes("\ufeffReturns:\r\nwithin 30 days.\r\n".encode())
    (folder / "notes.txt").write_bytes("Returns".encode("utf-16"))
    (folder / ".env").write_text("returns secret")
    (folder / "logo.png").write_bytes(b"\x89PNG\0")
    setup = one_agent(world, knowledge=["docs é#"])
    setup.agents.append(Agent("billing", memory=str(world.store)))
    report = await (await world.open(setup)).update()
    assert ([error.cause for error in report.skipped], report.failed) == (["not UTF-8 text"], False)
    assert await world.texts("returns", "anyone", "acme", "support") == ["Returns:\nwithin 30 days."]
    assert await world.texts("returns", agent="billing") == []

    (folder / "deep" / "returns.md").write_text("Returns take 60 days now.")
    assert await world.texts("returns", agent="support") == ["Returns take 60 days now."]
    folder.rename(world.folder / "away")
    assert (await world.recall.update()).failed
    assert await world.texts("returns", agent="support") == ["Returns take 60 days now."]
    folder.mkdir()
    assert await world.texts("returns", agent="support") == []


async def test_forgotten_knowledge_stays_forgotten_when_its_file_is_edited(world):
    world.write(talk("a", "Hello"))
    (world.folder / "k.md").write_text("The staff discount is large.")
    recall = await world.indexed(setup=one_agent(world, knowledge=["k.md"]))
    (hit,) = await recall.search("discount", Scope("bo"))
    await recall.forget(hit.chunk.id)
    (world.folder / "k.md").write_text("Shipping is free. The staff discount is large.")
    assert await world.texts("discount") == []
    assert await world.texts("shipping") == ["Shipping is free. [forgotten]."]


async def test_a_very_long_conversation_is_summed_up_from_its_two_ends(world):
    said = ["I prefer tea.", *["Hm"] * 2500, "Order 5512 is late.", *filler(16)]
    await world.indexed(long := talk("a", *said))
    briefing = await brief(world, "a")
    assert briefing["shortTerm"] == long.messages[-16:]
    assert briefing["longTerm"][0]["text"] == "user: I prefer tea.\nassistant: Order 5512 is late."
    assert len(await world.chunks()) == len(said)
