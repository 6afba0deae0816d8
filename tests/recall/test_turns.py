"""Forgetting takes the rest of a turn, and holds in everything that recall and the briefing give."""

import json

import pytest

from sample_data.conversation import Failure
from sample_data.messages import assistant, call, result, tool, user
from studio_tui.recall.quoting import quote_briefing
from studio_tui.recall.scope import Scope
from tests.recall.talk import filler, talk
from tests.support.commands import answer, run

ASKED, ANSWERED = "Please remember that I have epilepsy.", "I will remember that you have epilepsy."


async def everything_told(world, conversation=None):
    briefing = await world.recall.briefing(Scope("ana"), conversation, may_be_new=True)
    return quote_briefing(briefing) + json.dumps(briefing.body(), ensure_ascii=False)


@pytest.mark.parametrize("forgotten", [0, 1])
@pytest.mark.parametrize(
    ("said", "word"),
    [
        ((ASKED, ANSWERED), "epilepsy"),
        (("Bitte merke dir, dass ich Epilepsie habe.", "Gut, du hast also Epilepsie."), "Epilepsie"),
        (("てんかんがあることを覚えておいてください。", "はい、てんかんですね。"), "てんかん"),
        (("请记住我有癫痫。", "好的，您患有癫痫。"), "癫痫"),
        (("Запомни: у меня эпилепсия.", "Буду помнить о вашей эпилепсии."), "эпилепси"),
        (("My door code is 48213.", "Got it: those digits open your door."), "door"),
        (("I am HIV positive.", "Thanks for telling me about your HIV."), "HIV"),
    ],
)
async def test_the_rest_of_the_turn_goes_and_other_turns_stay(world, said, word, forgotten):
    before, after = ["What are your hours?", "Nine to five."], ["Where is my parcel?", "In Porto."]
    await world.indexed(talk("a", *before, *said, *after))
    chunk = await world.recall.forget(await world.id_of(said[forgotten]))
    assert {one.text for one in await world.chunks()} == {*before, *after}
    assert {one.text for one in await world.chunks(forgotten=True)} == set(said)
    assert word not in await everything_told(world, "a")
    await world.recall.restore(chunk.id)
    assert len(await world.chunks()) == 6


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        (ASKED, "Of course. I will, and thank you for telling me."),
        ("Bitte merke dir, dass ich Epilepsie habe.", "Gern, ich habe es notiert und bin für dich da."),
        ("Je vous signale que je suis épileptique.", "C'est noté, je suis là pour vous."),
        ("てんかんがあることを覚えておいてください。", "はい、承知しました。"),
    ],
)
async def test_a_reply_that_shares_only_grammar_stays(world, prompt, reply):
    await world.indexed(talk("a", prompt, reply))
    await world.recall.forget(await world.id_of(prompt))
    assert [one.text for one in await world.chunks()] == [reply]


async def test_results_and_calls_of_the_turn_go_but_not_what_says_something_else(world):
    saving = (
        assistant(call("1", "save", {"note": "epileptic"})),
        tool(result("1", "save", "Saved: epileptic")),
    )
    await world.indexed(
        talk("a", ASKED, *saving, assistant("Done. Anything else?"), user("Is epilepsy rare?"))
    )
    await world.recall.forget(await world.id_of(ASKED))
    assert [one.text for one in await world.chunks()] == ["Is epilepsy rare?", "Done. Anything else?"]
    assert "epileptic" not in await everything_told(world, "a")


async def test_a_replys_pleasantries_stay_in_other_turns(world):
    polite = "Is there anything else I can help you with today?"
    await world.indexed(
        talk("a", ASKED, f"{ANSWERED} {polite}", "Where is my parcel?", f"In Porto. {polite}")
    )
    await world.recall.forget(await world.id_of(ASKED))
    assert (await world.chunks())[0].text == f"In Porto. {polite}"


async def test_the_run_keeps_its_line_and_no_block_has_the_words(world):
    code = "My door code is 48213."
    failure = Failure({"message": "Could not save 48213"}, [user(code)])
    long = talk("b", f"{'Some words first. ' * 8}{code}", "Fine.", *filler(20))
    await world.indexed(talk("a", code, "Noted.", failures=[failure]), long)
    await world.texts(code)
    await world.recall.forget(await world.id_of(code))
    for conversation in "new", "a", "b":
        assert "482" not in await everything_told(world, conversation)
    recent = (await world.recall.briefing(Scope("ana"))).recent
    assert [(run.request, run.outcome) for run in recent if run.session_id == "a"] == [
        ("[forgotten]", None),
        ("[forgotten]", "Noted."),
    ]
    activity = await world.recall.activity(await world.recall.select())
    assert [one.text for one in activity.queries] == ["[forgotten]"]


async def test_the_command_shows_what_goes_and_then_what_is_closest(world):
    other = "My epilepsy pills ran out."
    await world.indexed(talk("a", ASKED, ANSWERED), talk("b", other))
    chunk = await world.id_of(ASKED)
    assert ANSWERED in run("recall", "forget", chunk, *world.options, input="n\n").stderr
    done = answer("recall", "forget", chunk, "--yes", *world.options)
    assert [[one["text"] for one in done[key]] for key in ("alsoForgotten", "closest")] == [
        [ANSWERED],
        [other],
    ]


@pytest.mark.parametrize("command", ["show", "forget --yes", "restore"])
async def test_a_chunk_must_belong_to_the_source_and_agent_that_are_named(world, store_writer, command):
    other = store_writer("sqlite-checkpoint")([talk("b", "Hello")])
    await world.indexed(talk("a", ASKED, metadata={"agentId": "support"}))
    for wrong in ["--source", "nope"], ["--db", other, "--source", "agent-memory-2"], ["--agent", "nobody"]:
        done = run("recall", *command.split(), "1-0", *world.options, *wrong)
        assert (done.returncode, done.stdout) == (2, "")
    assert await world.texts("epilepsy") == [ASKED]
    assert answer("recall", *command.split(), "1-0", *world.options, "--agent", "support")["id"] == "1-0"
