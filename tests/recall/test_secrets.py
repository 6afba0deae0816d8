"""What must never enter the index, the query log or a briefing."""

import base64
import json
import random

import pytest

from sample_data.conversation import Failure
from sample_data.messages import assistant, call, checkpoint, result, tool, user
from studio_tui.recall.passages import NOTHING, NOTHING_YET
from studio_tui.recall.quoting import quote_briefing
from studio_tui.recall.scope import Scope
from tests.recall.talk import filler, talk

KEY = "sk-proj-" + "zq7Xw0mbat" * 4
DEPLOY = f"Deploy with OPENAI_API_KEY={KEY}"
PEM = "-----BEGIN PRIVATE KEY-----\n" + f"{'zq7Xw0mbat' * 6}\n" * 30 + "-----END PRIVATE KEY-----"


@pytest.mark.parametrize(
    "conversation",
    [
        talk("a", DEPLOY, f"Deployed with {KEY}."),
        talk("a", f"{'Deploy it, please. ' * 8}{KEY}"),
        talk("a", f"Deploy with this:\n{PEM}"),
        talk("a", "Deploy with password=zq7Xw0mb", "I deployed, and zq7Xw0mb worked."),
        talk(
            "a",
            "Deploy",
            assistant(call("1", "deploy", {"apiKey": "zq7Xw0mb"})),
            tool(result("1", "deploy", "ok")),
        ),
        talk("a", "Deploy", assistant(call("1", "env")), tool(result("1", "env", {"password": "zq7Xw0mb"}))),
        talk("a", "Deploy", failures=[Failure({"message": f"Bad key {KEY}"}, [user(DEPLOY)])]),
        talk("a", "Deploy", "Fine.", *filler(17), checkpoint=checkpoint(DEPLOY, 1)),
        talk("a", DEPLOY, *filler(20)),
        talk("a", "Deploy", assistant(call("1", "ps")), tool(result("1", "ps", ["--password", "zq7"]))),
        talk(
            "a",
            "Deploy",
            assistant(call("1", "ps")),
            tool(result("1", "ps", {"Name": "DB_PASSWORD", "Value": "zq7x"})),
        ),
        talk("a", "Deploy with \x1b[1mAPI_KEY\x1b[0m=zq7\x1b[31mXw0mb\x1b[0m"),
    ],
)
async def test_a_secret_is_masked_everywhere(world, conversation):
    recall = await world.indexed(conversation)
    assert await world.texts(DEPLOY.replace("with OPENAI_API_KEY=", "")) or await world.texts("deploy")
    briefing = await recall.briefing(Scope("ana"), "a")
    assert "zq7" not in quote_briefing(briefing) + json.dumps(briefing.body())
    assert b"zq7" not in world.index_bytes()


async def test_forgetting_a_secret_masks_it_where_nothing_gave_it_away(world):
    await world.indexed(talk("a", "My PIN is 4411."), talk("b", "Saved 4411, not 44110."))
    await world.recall.forget(await world.id_of("My PIN is [secret]"))
    assert [one.text for one in await world.chunks()] == ["Saved [forgotten], not 44110."]


async def test_media_and_signatures_are_no_secrets_but_metadata_may_hold_one(world):
    noise = base64.b64encode(random.Random(1).randbytes(90)).decode()
    picture = {"type": "image", "image": {"type": "data", "data": noise}, "mediaType": "image/png"}
    said = [
        {"role": "user", "content": [picture]},
        {"role": "assistant", "content": [{"type": "text", "text": "A cat.", "signature": noise}]},
    ]
    await world.indexed(talk("a", *said, user("Thanks") | {"metadata": {"apiKey": "zq7Xw0mbat"}}))
    briefing = await world.recall.briefing(Scope("ana"), "a")
    assert briefing.body()["shortTerm"] == [*said, {"role": "user", "content": "Thanks"}]


async def test_addresses_and_phone_numbers_stay(world):
    said = "Write to zoe@example.com or ring +44 20 7946 0958, at 4 Alder Row. My door code is 48213."
    await world.indexed(talk("a", said))
    assert await world.texts("door code") == [said]
    assert (await world.recall.briefing(Scope("ana"), "a")).body()["shortTerm"] == [user(said)]


@pytest.mark.parametrize("told", [NOTHING, NOTHING_YET, {"content": [{"type": "text", "text": NOTHING}]}])
async def test_our_own_empty_answer_is_not_indexed(world, told):
    await world.indexed(talk("a", "Hello", assistant(call("1", "recall")), tool(result("1", "recall", told))))
    assert [one.text for one in await world.chunks()] == ["Hello"]
