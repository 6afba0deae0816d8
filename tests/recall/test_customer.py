"""Exporting and erasing a user."""

import shutil

import pytest

from sample_data.conversation import Failure, Row, moment
from sample_data.messages import checkpoint, user
from studio_tui.recall.quoting import quote_briefing
from studio_tui.recall.scope import Scope
from tests.recall.talk import filler, talk
from tests.support.commands import answer, run

WHO = "zqx@example.com"
SAID = ["My zqxwombat is ill.", "Poor thing.", *filler(20)]


def theirs(*more, **options):
    failure = Failure({"message": "zqxfailed"}, [user("zqxprompt")], at=moment())
    return talk("zqxsession", *SAID, *more, user_id=WHO, failures=[failure], **options)


@pytest.fixture
async def customer(world):
    await world.indexed(
        theirs(checkpoint=checkpoint("Has a zqxpet.", 1)),
        talk("t", "My zqxquokka is well.", user_id=WHO, tenant="acme"),
        talk("b", "My parrot is ill."),
    )
    await world.texts("Is my zqxquery ill?", WHO)
    await world.texts("parrot")
    return world


async def test_an_export_has_all_that_the_index_holds_on_them_and_nothing_else(customer):
    await customer.recall.forget(await customer.id_of("My zqxwombat"))
    data = answer("recall", "export", "--user", WHO, *customer.options)
    assert {one["text"] for one in data["chunks"]} == {*SAID, "Has a zqxpet.", "My zqxquokka is well."}
    assert [one["query"] for one in data["queries"]] == ["Is my zqxquery ill?"]
    one_tenant = answer("recall", "export", "--user", WHO, "--tenant", "acme", *customer.options)
    assert (len(one_tenant["chunks"]), one_tenant["queries"]) == (1, [])
    shown = run("recall", "export", "--user", WHO, *customer.options).stdout
    assert [word in shown for word in ("zqxwombat", "zqxpet", "zqxquery", "parrot")] == [
        True,
        True,
        True,
        False,
    ]


async def test_erasing_asks_and_then_leaves_nothing_in_the_bytes_while_a_server_runs(customer):
    await customer.recall.forget(await customer.id_of("My zqxwombat"))
    refused = run("recall", "erase", "--user", WHO, *customer.options, input="")
    assert (refused.returncode, "tenant acme" in refused.stderr) == (2, True)
    erased = answer("recall", "erase", "--user", WHO, "--yes", *customer.options)
    assert erased == {"userId": WHO, "chunks": 24, "vectors": 0, "queries": 1}
    assert b"zqx" not in customer.index_bytes()
    await customer.recall.update(full=True)
    assert b"zqx" not in customer.index_bytes()
    assert await customer.texts("parrot") == ["My parrot is ill."]
    assert "zqx" not in quote_briefing(await customer.recall.briefing(Scope(WHO), "zqxsession"))


async def test_one_tenant_can_be_erased_alone(customer):
    await customer.recall.erase(Scope(WHO, "acme"))
    await customer.recall.update(full=True)
    assert b"zqxquokka" not in customer.index_bytes()
    assert (await customer.texts("zqxwombat", WHO))[0] == SAID[0]


@pytest.mark.parametrize("how", [None, shutil.move, shutil.copy])
async def test_only_what_they_say_afterwards_is_indexed_wherever_the_store_is(customer, how):
    customer.write(talk("unindexed", "My zqxemu is new.", user_id=WHO))
    await customer.recall.erase(Scope(WHO))
    customer.wait(hours=1)
    if how:
        customer.store = how(customer.store, customer.folder / "elsewhere.sqlite")
    later = Row(user("I have a cat now."), at=customer.now)
    customer.rewrite(theirs(later, checkpoint=checkpoint("Has a zqxpet and a cat.", 22, 2)))
    customer.write(talk("new", "And a dog.", user_id=WHO, at=customer.now))
    recall = await customer.indexed()
    assert {one.text for one in (await recall.export(Scope(WHO))).chunks} == {
        "I have a cat now.",
        "And a dog.",
    }
    told = quote_briefing(await recall.briefing(Scope(WHO), "zqxsession")).replace("zqxsession", "")
    assert ("zqx" in told, "I have a cat now." in told) == (False, True)


async def test_a_backup_brings_nothing_back(customer):
    customer.clear("zqxsession")
    await customer.recall.update()
    await customer.recall.erase(Scope(WHO))
    customer.write(theirs())
    await customer.recall.update()
    assert b"zqx" not in customer.index_bytes()


async def test_the_old_copy_of_a_store_is_erased_too(customer):
    customer.store = shutil.copy(customer.store, customer.folder / "copy.sqlite")
    await (await customer.open()).erase(Scope(WHO))
    assert b"zqx" not in customer.index_bytes()


async def test_another_projects_user_with_the_same_id_is_named_and_left(customer, store_writer):
    other = store_writer("sqlite-checkpoint")([talk("x", "Someone else.", user_id=WHO)])
    done = run("recall", "erase", "--user", WHO, "--yes", "--db", other, "--index", customer.index)
    assert (done.returncode, "memory.sqlite" in done.stderr) == (0, True)
    assert (await customer.texts("zqxwombat", WHO))[0] == SAID[0]


async def test_a_conversation_whose_metadata_is_broken_is_theirs_too(world):
    recall = await world.indexed(theirs(metadata='{"tenantId": "ac'), talk("x", "Nobody's.", user_id=None))
    assert len((await recall.export(Scope(WHO))).chunks) == len(SAID)
    await recall.erase(Scope(WHO))
    await recall.update(full=True)
    assert b"zqx" not in world.index_bytes()
    assert [one.text for one in await world.chunks()] == ["Nobody's."]


async def test_erasing_before_any_indexing_is_remembered(world):
    world.write(theirs())
    await (await world.open()).erase(Scope(WHO))
    await world.recall.update()
    assert b"zqx" not in world.index_bytes()
