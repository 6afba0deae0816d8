import pytest

from stores import StoreError
from studio_tui.core.project.agents import Agent, Setup
from studio_tui.recall.scope import Scope
from tests.recall.talk import talk


async def test_every_layout_keeps_users_and_tenants_apart(world, write_any_store):
    target = write_any_store(
        [
            talk("a", "The code is amber."),
            talk("b", "The code is blue.", user_id="bo"),
            talk("c", "The code is coral.", tenant="acme"),
            talk("d", "The code is dun.", user_id=None),
        ]
    )
    await world.indexed(setup=Setup(targets=[target]))
    assert await world.texts("code") == ["The code is amber."]
    assert await world.texts("code", "bo") == ["The code is blue."]
    assert await world.texts("code", tenant="acme") == ["The code is coral."]
    for who in ("bo", "acme"), ("ana", "other"), ("ana", ""), ("default", None), ("Ana", None):
        assert await world.texts("code", *who) == []


async def test_a_real_user_called_default_is_not_the_anonymous_ones(world):
    await world.indexed(
        talk("a", "My code is red.", user_id="default"), talk("b", "My code is tan.", user_id=None)
    )
    assert await world.texts("code", "default") == ["My code is red."]


@pytest.mark.parametrize("user", ["", "  ", None])
def test_a_blank_user_is_refused(user):
    with pytest.raises(StoreError, match="blank"):
        Scope(user)


async def test_the_tenant_comes_from_metadata_and_then_the_scope_key(world):
    await world.indexed(
        talk("a", "code one", scope_key='["a","ana","acme"]'),
        talk("b", "code two", scope_key='["b","ana",null]', metadata={"tenantId": None}),
        talk("c", "code three", scope_key='["c","ana","acme"]', metadata={"tenantId": 7}),
        talk("d", "code four", metadata='{"tenantId": "ac'),
        talk("e", "code five", metadata="[1]"),
        talk("f", "code six", metadata=r'"{\"tenantId\": 7}"'),
    )
    assert [await world.texts("code", tenant=one) for one in ("acme", None, "7")] == [
        ["code one"],
        ["code two"],
        ["code three"],
    ]


async def test_a_new_tenant_key_holds_at_once(world):
    await world.indexed(talk("a", "The code is amber.", metadata={"org": "acme"}))
    await world.open(Setup(targets=[world.store], tenant_key="org"))
    assert await world.texts("code") == []
    assert await world.texts("code", tenant="acme") == ["The code is amber."]


async def test_a_source_is_known_by_its_path_not_its_place_in_the_list(world, store_writer):
    other = store_writer("sqlite-checkpoint")([talk("b", "The code is blue.")])
    world.write(talk("a", "The code is amber."))
    await world.indexed(setup=Setup(targets=[world.store, other]))
    (world.folder / "link").symlink_to(other)
    await world.open(Setup(targets=[world.folder / "link", world.store]))
    assert await world.texts("code") == ["The code is blue."]


async def test_a_conversation_that_changes_hands_takes_its_chunks_and_what_was_forgotten(world):
    said = "The code is amber.", "The gate opens at dawn."
    await world.indexed(talk("a", *said, scope_key="a"))
    forgotten = await world.recall.forget(await world.id_of("The gate"))
    world.rewrite(talk("a", *said, scope_key="a", user_id="bo"))
    assert await world.texts("code") == []
    assert await world.texts("code gate", "bo") == ["The code is amber."]
    await world.recall.restore(forgotten.id)
    assert (await world.texts("gate", "bo"))[0] == "The gate opens at dawn."


async def test_an_agent_recalls_its_own_conversations_and_those_that_name_none(world):
    world.write(
        talk("a", "code amber", metadata={"agentId": "support"}),
        talk("b", "code blue", metadata={"agentId": "billing"}),
        talk("c", "code coral"),
    )
    await world.indexed(setup=Setup([Agent(one, memory=str(world.store)) for one in ("support", "billing")]))
    assert sorted(await world.texts("code", agent="billing")) == ["code blue", "code coral"]
    with pytest.raises(StoreError, match="There are: support, billing"):
        await world.texts("code", agent="biling")


async def test_an_agent_is_refused_another_agents_source(world, store_writer):
    other = store_writer("sqlite-checkpoint")([talk("b", "The code is blue.")])
    world.write(talk("a", "The code is amber."))
    agents = [Agent("support", memory=str(world.store)), Agent("billing", memory=str(other))]
    recall = await world.indexed(setup=Setup(agents))
    own, theirs = (Scope("ana", agent="support", source=one.ref) for one in recall.workspace.sources[:2])
    assert [hit.text for hit in await recall.search("code", own)] == ["The code is amber."]
    for ask in recall.briefing, recall.keep_current, lambda scope: recall.search("code", scope):
        with pytest.raises(StoreError, match="does not hold the memory of agent support"):
            await ask(theirs)


async def test_a_custom_store_needs_only_its_two_methods(world):
    class Store:
        def __init__(self):
            self.inspector = self

        def list_conversations(self, limit, user_id):
            return [{"ref": "r", "userId": "ana", "updatedAt": "2026-12-01T09:00:00Z", "messageCount": 1}]

        def get_conversation(self, ref):
            return {"messages": [{"role": "user", "content": "The code is amber."}]}

    recall = await world.indexed(setup=Setup([Agent("support", memory=Store())]))
    assert await world.texts("code") == ["The code is amber."]
    assert [run.request for run in (await recall.briefing(Scope("ana"))).recent] == ["The code is amber."]
