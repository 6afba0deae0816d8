"""Which sources there are, from options, a configuration file and Python."""

from pathlib import Path

import pytest

from sample_data.conversation import Conversation
from sample_data.messages import user
from sample_data.studio_writing import write_studio
from sample_data.writing import write_memory
from stores import StoreError
from stores.models.memory import Filter
from studio_tui.core.setup import choose_setup
from studio_tui.core.workspace import Workspace

AGENTS = """
[studio]
db = ".anvia-studio/studio.sqlite"
[[agents]]
id = "support"
name = "Support"
memory = "data/anvia-memory.sqlite"
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    (tmp_path / ".anvia-studio").mkdir()
    chats = [
        Conversation("anyones", [user("Hi")], ref="aa-1"),
        Conversation("named", metadata={"agentId": "billing"}, ref="aa-2"),
    ]
    write_memory(tmp_path / "data/anvia-memory.sqlite", chats)
    sessions = [Conversation(f"of-{agent}", [user("Hi")], agent_id=agent) for agent in ("support", "scout")]
    write_studio(tmp_path / ".anvia-studio/studio.sqlite", sessions)
    monkeypatch.chdir(tmp_path)
    return tmp_path


async def opened(config=None, *targets):
    if config is not None:
        with open("anvia-studio.toml", "w", encoding="utf-8", newline="") as file:  # noqa: PTH123
            file.write(config)
    workspace = Workspace(choose_setup(targets))
    await workspace.refresh()
    return workspace


def summary(workspace):
    return [(one.ref, one.label, one.agent_ids, one.available) for one in workspace.sources]


async def test_with_no_options_the_usual_places_are_found():
    assert summary(await opened()) == [
        ("agent-memory-1", "Agent memory", [], True),
        ("studio-sessions", "Studio sessions", ["support", "scout"], True),
    ]


async def test_with_nothing_there_it_says_what_was_tried(monkeypatch, project):
    monkeypatch.chdir(project / "data")
    with pytest.raises(StoreError, match=r"data/anvia-memory.sqlite, .anvia-studio/\*.sqlite.*--demo"):
        await opened()


async def test_an_agents_own_memory_wins_over_studio_sessions():
    assert summary(await opened(AGENTS)) == [("agent-memory-1", "Support memory", ["support"], True)]
    workspace = await opened(AGENTS + '[[agents]]\nid = "scout"')
    assert summary(workspace)[1] == ("studio-sessions", "Studio sessions", ["scout"], True)
    assert [one.agent_ids for one in (await workspace.sources[1].reader.page()).items] == [["scout"]]


@pytest.mark.parametrize(
    "spelling", ["file:./data/../data/anvia-memory.sqlite?x=1", "link.sqlite", "env:MEMORY"]
)
async def test_one_store_however_it_is_spelled_is_shared(project, monkeypatch, spelling):
    (project / "link.sqlite").symlink_to("data/anvia-memory.sqlite")
    monkeypatch.setenv("MEMORY", f"sqlite://{project}/data/anvia-memory.sqlite")
    workspace = await opened(f'{AGENTS}[[agents]]\nid = "billing"\nmemory = "{spelling}"')
    assert summary(workspace) == [("agent-memory-1", "Shared agent memory", ["support", "billing"], True)]
    reader = workspace.source().reader
    agents = {one.session_id: one.agent_ids for one in (await reader.page()).items}
    assert agents == {"anyones": ["support", "billing"], "named": ["billing"]}
    assert (await reader.page(Filter(agent="support"))).total == 1


@pytest.mark.parametrize(
    ("memory", "reason"),
    [("gone.sqlite", "no such file"), ("redis://u:hunter2@h", "unknown scheme"), ("env:UNSET", "not set")],
)
async def test_an_unavailable_store_is_listed_and_never_replaced(memory, reason):
    workspace = await opened(f'{AGENTS}[[agents]]\nid = "scout"\nmemory = "{memory}"')
    assert summary(workspace) == [
        ("agent-memory-1", "Support memory", ["support"], True),
        ("agent-memory-2", "scout memory", ["scout"], False),
    ]
    assert reason in workspace.sources[1].body()["reason"]
    assert "hunter2" not in str(workspace.sources[1].body())


async def test_an_agent_without_any_durable_store(project):
    (project / ".anvia-studio/studio.sqlite").unlink()
    (source,) = (await opened('[[agents]]\nid = "scout"')).sources
    assert "only inside the Node.js process" in source.body()["reason"]


async def test_db_shows_just_that_store_with_the_names_from_a_file_that_is_there():
    config = AGENTS + '[[agents]]\nid = "scout"'
    assert summary(await opened(config, "data/anvia-memory.sqlite")) == [
        ("agent-memory-1", "Support memory", ["support"], True)
    ]
    assert summary(await opened(config, ".anvia-studio/studio.sqlite")) == [
        ("studio-sessions", "Studio sessions", ["support", "scout"], True)
    ]


async def test_paths_are_relative_to_the_file(project, monkeypatch):
    await opened(AGENTS)
    monkeypatch.chdir(project / "data")
    async with Workspace(choose_setup(config=project / "anvia-studio.toml")) as workspace:
        assert workspace.source().available


async def test_a_file_as_windows_saves_it():
    assert summary(await opened("\ufeff" + AGENTS.replace("\n", "\r\n"))) == summary(await opened(AGENTS))


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("[[agents]]\nid = 3", "agents[0].id is wrong. Expected text in quotes."),
        ("[[agents]]\nname = 'x'", "agents[0].id is missing"),
        ("[[agents]]\nid = 'a'\nmemroy = 'x'", "unknown key agents[0].memroy. Did you mean memory?"),
        ("[agents]\nid = 'a'", "Expected tables written as [[agents]]"),
        ("[[agents]]\nid = 'a'\nknowledge = 'docs'", "agents[0].knowledge is wrong. Expected a list."),
        ("[[agents]]\nid = 'a'\nfeatures = 3", "agents[0].features is wrong. Expected a list of tables, or"),
        ("[[agents]]\nid = 'a'\n[[agents]]\nid = 'a'", "two agents have the id 'a'"),
        ("[studio]\ndb = ['postgres://u:hunter2@h']", "studio.db is wrong. Expected text"),
        ("db = postgres://u:hunter2@h", "not valid TOML: Invalid value (at line 1, column 6)"),
    ],
)
async def test_a_mistake_names_the_key_and_what_was_expected(config, message):
    with pytest.raises(StoreError) as raised:
        await opened(config)
    assert message in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_a_configuration_in_the_home_of_an_unknown_user_is_a_missing_file():
    with pytest.raises(StoreError, match="no such file"):
        choose_setup(config=Path("~nobody-of-this-name/anvia-studio.toml"))


async def test_a_ref_beats_a_session_id_which_beats_a_prefix(project):
    write_memory(
        project / "data/anvia-memory.sqlite", [Conversation("aa-1", ref="zz"), Conversation("z", ref="yy")]
    )
    workspace = await opened()
    assert [(await workspace.locate(name))[1].ref for name in ("aa-1", "z", "y")] == ["aa-1", "yy", "yy"]
    with pytest.raises(StoreError, match=r"(?s)several conversations match.*aa-2"):
        await workspace.locate("aa-")
    with pytest.raises(StoreError, match="no such conversation"):
        await workspace.locate("")


@pytest.mark.parametrize("agents", ["", '[[agents]]\nid = "support"'])
async def test_studios_store_is_found_where_its_own_readme_keeps_it(project, monkeypatch, agents):
    (project / "other/.anvia").mkdir(parents=True)
    monkeypatch.chdir(folder := project / "other")
    (folder / "anvia-studio.toml").write_text(agents)
    write_studio(folder / ".anvia/studio.sqlite", [])
    async with Workspace(choose_setup()) as workspace:
        assert [(one.ref, one.available) for one in workspace.sources] == [("studio-sessions", True)]
