"""One database with a set of tables for each tenant."""

from dataclasses import replace
from urllib.parse import quote

import pytest

from sample_data.conversation import Conversation
from sample_data.messages import user
from stores import StoreError
from studio_tui.core.project.agents import Agent, Setup
from studio_tui.core.workspace import Workspace
from tests.support.commands import answer
from tests.support.layouts import POSTGRES, write_postgres
from tests.support.scans import opened


@pytest.fixture
def url(postgres, postgres_url):
    for schema in ("acme", "globex"):
        names = {name: f"{schema}.{getattr(POSTGRES, name)}" for name in ("sessions", "messages", "errors")}
        chat = Conversation(schema, [user(f"of {schema}")], user_id="u_1")
        write_postgres(postgres, postgres_url, [chat], replace(POSTGRES, **names))
    return postgres_url


def asking(url, parameter):
    return f"{url}{'&' if '?' in url else '?'}{parameter}"


def described(workspace):
    return [
        (source.name.partition(".")[0], source.agent_ids, source.is_ambiguous) for source in workspace.sources
    ]


@pytest.mark.parametrize(
    "parameter",
    [
        "schema=globex",
        *(
            f"options={quote(options)}"
            for options in (
                "-c search_path=globex",
                "-csearch_path=GLOBEX,public",
                "--search-path=empty,globex,acme",
                '-c jit=off -c search_path="$user",\\ "globex"',
            )
        ),
    ],
)
async def test_the_url_chooses_a_schema(url, parameter):
    async with opened(asking(url, parameter)) as workspace:
        assert described(workspace) == [("globex", [], False)]


async def test_a_schema_without_tables_says_which_have_them(url):
    async with opened(asking(url, "schema=public")) as workspace:
        assert "no memory tables in the schema public" in str(workspace.source().state)
        assert "acme, globex" in str(workspace.source().state)


async def test_without_a_choice_every_set_is_listed_and_has_a_name(url):
    async with opened(url) as workspace:
        assert described(workspace) == [("acme", [], True), ("globex", [], True)]
        with pytest.raises(StoreError, match=r"acme\.anvia_memory_sessions"):
            workspace.source("initech")
    for name in ("globex", "globex.anvia_memory_sessions"):
        (found,) = answer("conversations", "--db", url, "--source", name)["conversations"]
        assert found["sessionId"] == "globex"


async def test_agents_choose_their_sets(url):
    agents = [Agent("g", memory=url, source="globex"), Agent("a", memory=asking(url, "schema=acme"))]
    async with Workspace(Setup(agents)) as workspace:
        assert described(workspace) == [("globex", ["g"], False), ("acme", ["a"], False)]
    async with Workspace(Setup([Agent("x", memory=url, source="initech")])) as workspace:
        (source,) = workspace.sources
        assert "globex.anvia_memory_sessions" in str(source.state)
