import asyncio
import random
import re
from datetime import timedelta

import pytest

from sample_data.conversation import moment
from studio_tui.core.setup import choose_setup
from studio_tui.core.workspace import Workspace
from studio_tui.recall.scope import Scope
from studio_tui.recall.service import Recall
from tests.recall.talk import talk
from tests.support.screens import NOW, SMALL, running

EARLIER = moment(hours=-1)


@pytest.fixture
def demo_index():
    """Made five days ago, when a chunk was forgotten and the agent last recalled."""

    async def make():
        async with (
            Workspace(choose_setup(demo=True), lambda: NOW - timedelta(days=5)) as workspace,
            Recall(workspace) as recall,
        ):
            await recall.update()
            hits = await recall.search("My espresso is sour", Scope("u_sam", agent="support"))
            await recall.search("Is the grinder in stock?", Scope("u_maya"))
            await recall.forget(hits[0].chunk.id)

    asyncio.run(make())


async def test_looking_creates_no_index_and_i_does(world):
    world.write(talk("a", "The [/code] is \x1b[2Jamber."))
    async with running(world.store) as screen:
        await screen.press("R", "3", "4", "5", "d", "U", "enter", "o", "1")
        assert "There is no recall index yet." in screen.text
        assert not world.index.parent.exists()
        await screen.press("i")
        assert "1 active chunk " in screen.text
        assert "The [/code] is \\u001b[2Jamber." in screen.cursor_line("#chunks")


async def test_forget_after_a_confirmation_and_restore(world):
    await world.indexed(talk("a", "The code is amber."))
    async with running(world.store, now=world.now) as screen:
        await screen.press("R", "d")
        assert "Not affected: the agent's database" in screen.text
        await screen.press("n", "d", "escape", "d", "enter", "escape")
        assert await world.texts("code") == ["The code is amber."]
        await screen.press("enter", "d", "y")
        assert await world.texts("code") == []
        assert "0 active chunks" in screen.text
        await screen.press("3")
        assert "45  The code is amber." in screen.cursor_line("#chunks")
        await screen.press("U")
        assert "Nothing is forgotten." in screen.text
        assert await world.texts("code") == ["The code is amber."]


async def test_the_confirmation_shows_what_goes_and_then_the_closest_are_one_key_away(world):
    reply, other = "I will remember that you have epilepsy.", "My epilepsy pills ran out."
    await world.indexed(
        talk("a", "Please remember that I have epilepsy.", reply), talk("b", other, at=EARLIER)
    )
    async with running(world.store, now=world.now, size=SMALL) as screen:
        await screen.press("R", "j", "d")
        assert f"assistant  {reply}" in screen.text
        await screen.press("y")
        assert other in screen.cursor_line("#closest")
        assert await world.texts("epilepsy") == [other]
        await screen.press("d")
        assert await world.texts("epilepsy") == []
        assert "0 active chunks" in screen.text


async def test_the_closest_do_not_open_over_another_screen(world, monkeypatch):
    closest = Recall.closest

    async def leave_meanwhile(recall, chunk):
        screen.app.go("memory")
        while screen.app.current_mode != "memory":
            await asyncio.sleep(0.01)
        return await closest(recall, chunk)

    monkeypatch.setattr(Recall, "closest", leave_meanwhile)
    await world.indexed(talk("a", "The code is amber."), talk("b", "Which code?", at=EARLIER))
    async with running(world.store, now=world.now) as screen:
        await screen.press("R", "d", "y")
        assert (screen.app.current_mode, "closest" in screen.text) == ("memory", False)


async def test_an_empty_answer_says_that_the_user_has_a_tenant(world):
    await world.indexed(talk("a", "Hello there."), talk("b", "My code is blue.", tenant="acme", at=EARLIER))
    async with running(world.store, now=world.now) as screen:
        await screen.press("R", "2")
        await screen.type([*"code", "enter"])
        assert "ana has memory under tenant acme" in " ".join(screen.text_of("#chunks").split())


async def test_filters_by_agent_and_user(world):
    async with running() as screen:
        await screen.press("R", "i", "l", "j")
        assert "returns.md" not in screen.text_of("#users")
        await screen.press("l", "slash")
        await screen.type("keiko")
        await screen.press("enter")
        assert "support · u_keiko" in screen.text
        assert {"u_keiko" in line for line in screen.text_of("#chunks").split("\n")[1:]} == {True}
        await screen.press("slash", "ctrl+u", "enter", "h", "G")
        assert "u_keiko" not in screen.text


async def test_esc_clears_the_filter_of_the_users_as_in_every_rail(world):
    async with running() as screen:
        await screen.press("R", "i", "h", "slash")
        await screen.type("keiko")
        await screen.press("enter")
        assert "Users 1 /keiko" in screen.text and "u_maya" not in screen.text_of("#users")
        await screen.press("escape")
        assert "/keiko" not in screen.text and "u_maya" in screen.text_of("#users")


async def test_indexing_says_what_it_counts_and_a_query_says_how_to_choose_a_user(world):
    world.write(talk("a", "The code is amber."))
    async with running(world.store) as screen:
        await screen.press("R", "i")
        assert "All sources and knowledge files: 1 conversation read" in screen.text
        await screen.press("3", "2")
        assert "h (after Esc, while typing) leads to the Users rail" in screen.text
        await screen.press("escape", "h", "j")
        assert "always for one user" not in screen.text


async def test_esc_stops_indexing_and_i_goes_on(world):
    world.write(*(talk(f"c{n}", f"The code of locker {n} is amber.") for n in range(500)))
    async with running(world.store) as screen:
        await screen.press("R")
        screen.app.simulate_key("i")
        await screen.press("escape")
        assert "Indexing is stopped." in screen.text
        assert "500 active chunks" not in screen.text
        await screen.press("i")
        assert "500 active chunks" in screen.text


async def test_the_query_tab_shows_no_chunk_before_a_query(world):
    await world.indexed(talk("a", "The code is amber."))
    async with running(world.store, now=world.now) as screen:
        await screen.press("R", "2")
        assert "This tries recall for" in screen.text and "amber" not in screen.text


async def test_a_trial_query_keeps_to_the_scope_says_why_and_is_not_activity(world):
    recall = await world.indexed(
        talk("a", "The code is amber."),
        talk("b", "The code is blue.", tenant="acme", updated_at="2026-01-01T00:00:00.000Z"),
    )
    async with running(world.store) as screen:
        await screen.press("R", "slash")
        await screen.type("code")
        await screen.press("enter")
        assert "has “code”" in screen.text
        assert ("amber" in screen.text, "blue" in screen.text) == (True, False)
        await screen.press("o")
        assert screen.app.current_mode == "memory"
    assert (await recall.activity(await recall.select())).total == 0


async def test_a_file_that_is_no_index_is_explained(world):
    world.index.parent.mkdir()
    world.index.write_text("mine")
    async with running() as screen:
        await screen.press("R", "i")
        assert "not a recall index" in screen.text


def test_snapshot_empty(picture, monkeypatch):
    monkeypatch.setenv("ANVIA_STUDIO_INDEX", "/home/me/.local/share/anvia-studio/recall.sqlite")
    assert picture("R", size=SMALL)


@pytest.mark.parametrize(
    ("keys", "options"),
    [
        pytest.param([], {}, id="chunks"),
        pytest.param(["j", "j", "enter"], {"size": SMALL}, id="chunk"),
        pytest.param(["d"], {"size": SMALL}, id="forget"),
        pytest.param(["d", "y"], {"size": SMALL}, id="closest"),
        pytest.param(["slash", "text:Did my order arrive?", "enter"], {}, id="query"),
        pytest.param(["3"], {"size": SMALL}, id="forgotten"),
        pytest.param(["4"], {"size": SMALL}, id="activity"),
        pytest.param(["l", "j", "l", "j", "j", "j", "5", "G"], {}, id="briefing"),
    ],
)
def test_snapshot(picture, demo_index, keys, options):
    assert picture("R", *keys, **options)


async def test_seeded_random_keys_break_nothing():
    keys = "1 2 3 4 5 j k G h l enter escape slash d y n U i r z e R".split()  # noqa: SIM905
    async with running(size=SMALL) as screen:
        await screen.press("R", "i", *random.Random(5).choices(keys, k=80), "escape", "escape", "R", "1")
        assert "active chunk" in screen.text


async def test_an_empty_answer_names_the_user_that_it_is_for(world):
    async with running() as screen:
        await screen.press("R", "i", "2")
        await screen.type([*"xylophone", "enter"])
        assert re.search(
            r"for u_\w+\. h leads to the other users", " ".join(screen.text_of("#chunks").split())
        )


async def test_knowledge_files_are_not_counted_as_conversations(world):
    async with running() as screen:
        await screen.press("R", "i")
        assert "23 conversations and 2 files read" in screen.text
