"""Tenants never mix: not by metadata, and not by schema."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from stores import StoreError
from studio_tui.core.project.agents import Agent, Setup
from studio_tui.recall.scope import Scope
from tests.recall.talk import talk
from tests.support.commands import run
from tests.support.layouts import POSTGRES, write_postgres
from tests.support.proxy import delayed

KEYS = """tenantId tenant_id TenantID tenant x-tenant-id org orgId ORG_ID organisationId organization_id
    Organization workspace workspace-id teamId team account accountID orgSlug
    TENANTID tenantKey tenant_code customerOrgId slackTeamId activeOrganizationId currentWorkspace"""


async def test_the_usual_keys_in_any_case_style(world):
    keys = KEYS.split()
    await world.indexed(*(talk(key, f"code of {key}", metadata={key: f"t-{key}"}) for key in keys))
    assert await world.texts("code") == []
    assert [await world.texts("code", tenant=f"t-{key}") for key in keys] == [
        [f"code of {key}"] for key in keys
    ]


@pytest.mark.parametrize(
    ("options", "tenant"),
    [
        ({"metadata": {"orgId": 7, "orgName": "Acme", "teamId": "sales"}}, "7"),
        ({"metadata": {"org": {"id": "acme", "name": "Acme"}}}, "acme"),
        ({"metadata": {"context": {"tenant_id": "acme"}}}, "acme"),
        ({"metadata": {"teamId": "sales", "accountId": "a1"}}, '["a1","sales"]'),
        ({"metadata": {"orgId": "acme"}, "scope_key": '["a","ana","acme"]'}, "acme"),
        ({"metadata": {"orgId": "acme"}, "scope_key": '["a","ana","prod"]'}, '["prod","acme"]'),
        ({"metadata": {"context": {"workspaceId": "acme"}}}, "acme"),
        ({"metadata": {"auth": {"claims": {"org_id": "acme"}}}}, "acme"),
        ({"metadata": {"orgIds": ["acme"]}}, '["acme"]'),
        ({"metadata": {"org": "acme", "partnerOrgId": "globex"}}, "acme"),
        ({"metadata": {"assignedTeam": "sales", "ticket": {"team": "sales"}, "steamId": 7}}, None),
        ({"metadata": {"teamSize": 4, "origin": "web", "account": None, "team": True}}, None),
    ],
)
async def test_which_value_is_the_tenant(world, options, tenant):
    await world.indexed(talk("a", "code amber", **options))
    assert [one.tenant for one in await world.chunks()] == [tenant]


async def test_a_named_key_is_the_only_one(world):
    world.write(talk("a", "code amber", metadata={"orgId": "acme"}))
    await world.indexed(setup=Setup(targets=[world.store], tenant_key="tenantId"))
    assert await world.texts("code") == ["code amber"]


@pytest.mark.parametrize("command", ["search code", "search code --tenant globex", "briefing"])
async def test_the_operator_is_told_of_the_users_tenant(world, command):
    await world.indexed(talk("a", "code amber", metadata={"orgId": "acme"}))
    done = run("recall", *command.split(), "--user", "ana", "--json", *world.options)
    assert (done.returncode, "acme" in done.stdout, "under tenant acme" in done.stderr) == (0, False, True)


@pytest.fixture
def schemas(postgres, postgres_url):
    """Each has a user `ana`, in a conversation with the same ref."""
    for schema in "acme", "globex":
        names = {name: f"{schema}.{getattr(POSTGRES, name)}" for name in ("sessions", "messages", "errors")}
        said = talk("a", f"The code of {schema}.", at=datetime.now(UTC))
        write_postgres(postgres, postgres_url, [said], replace(POSTGRES, **names))
    return postgres_url


@pytest.mark.parametrize(
    "command",
    [
        "mcp --user ana",
        "mcp --scope-from-host",
        "recall index",
        "recall list",
        "recall search code --user ana",
        "recall briefing --user ana",
        "recall erase --user ana --yes",
    ],
)
def test_with_several_sets_and_none_chosen_they_are_listed(world, schemas, command):
    done = run(*command.split(), "--db", schemas, "--index", world.index, input="")
    assert (done.returncode, done.stdout, world.index.exists()) == (2, "", False)
    assert "acme.anvia_memory_sessions" in done.stderr and "globex.anvia_memory_sessions" in done.stderr


async def test_a_chosen_set_is_all_that_is_recalled_briefed_and_erased(world, schemas):
    world.now = datetime.now(UTC)
    acme = await world.open(Setup(targets=[f"{schemas}?schema=acme"]))
    await acme.update()
    for setup, source in [
        (Setup(targets=[f"{schemas}?schema=globex"]), None),
        (Setup([Agent("support", memory=schemas)]), "globex.anvia_memory_sessions"),
        (Setup([Agent("support", memory=schemas, source="globex")]), None),
    ]:
        recall, scope = await world.open(setup), Scope("ana", source=source)
        assert await recall.keep_current(scope) == []
        assert [hit.text for hit in await recall.search("code", scope)] == ["The code of globex."]
        briefing = await recall.briefing(scope)
        assert ([run.request for run in briefing.recent], briefing.team) == (["The code of globex."], [])
    await recall.erase(scope)
    await acme.update(full=True)
    assert b"code of globex" not in world.index_bytes()
    assert [hit.text for hit in await acme.search("code", Scope("ana"))] == ["The code of acme."]


async def test_an_unreachable_schema_is_not_answered_from_another(world, schemas):
    with delayed(schemas) as proxy:
        await world.indexed(setup=Setup(targets=[f"{proxy.url}?schema=acme"]))
        await world.recall.workspace.close()
    await world.open(Setup(targets=[f"{proxy.url}?schema=acme"]))
    assert await world.texts("code") == ["The code of acme."]
    await world.open(Setup(targets=[f"{proxy.url}?schema=globex"]))
    with pytest.raises(StoreError):
        await world.texts("code")


async def test_team_is_only_other_configured_agents(world, store_writer):
    stranger = store_writer("sqlite-checkpoint")([talk("c", "elsewhere", metadata={"agentId": "billing"})])
    world.write(talk("a", "mine"), talk("b", "unknown's", metadata={"agentId": "unknown"}))
    recall = await world.open(Setup([Agent("support", memory=str(world.store))], targets=[stranger]))
    briefing = await recall.briefing(Scope("ana", agent="support"))
    assert ([run.request for run in briefing.recent], briefing.team) == (["mine"], [])


def test_a_set_of_tables_that_is_not_indexed_is_not_taken_for_an_empty_one(schemas, tmp_path):
    options = "--db", schemas, "--index", tmp_path / "index.sqlite", "--source"
    run("recall", "index", *options, "acme")
    assert "recall index" in run("recall", "search", "code", "--user", "ana", *options, "globex").stderr
    assert run("recall", "search", "zebra", "--user", "ana", *options, "acme").stderr == ""
