"""What was forgotten follows a store to any address, and the index keeps no old copy for ever."""

import shutil

import pytest

from sample_data.conversation import Row
from sample_data.messages import summary, user
from studio_tui.core.project.agents import Agent, Setup
from studio_tui.recall.scope import Scope
from tests.recall.talk import talk
from tests.support.proxy import delayed

SECRET = "My locker is the zqxwombat one."
SAID = SECRET, "Fine.", "No.", "Good.", "I like quokkas."


async def forget_two(world):
    return [await world.recall.forget(await world.id_of(text)) for text in (SECRET, "No.")]


@pytest.mark.parametrize("days", [1, 46])
@pytest.mark.parametrize("how", [shutil.move, shutil.copy])
async def test_it_stays_forgotten_in_a_store_that_is_moved_or_copied(world, how, days):
    await world.indexed(talk("a", *SAID))
    await forget_two(world)
    world.wait(days=days)
    world.store = how(world.store, world.folder / "elsewhere.sqlite")
    briefing = await (await world.open()).briefing(Scope("ana"), "a")
    assert [one.text for one in briefing.short_term] == ["[forgotten]", "Fine.", "[forgotten]", *SAID[3:]]
    await world.recall.update()
    assert {one.text for one in await world.chunks()} == {"Fine.", *SAID[3:]}
    listed = await world.chunks(forgotten=True)
    assert len(listed) == (2 if days == 1 else 0)
    for one in listed:
        await world.recall.restore(one.id)
    assert len(await world.chunks()) == 3 + len(listed)


async def test_a_moved_store_keeps_its_ids_and_compacted_rows_and_leaves_no_copy(world):
    await world.indexed(talk("a", "I like quokkas.", "Fine.", "Tea?"), talk("b", SECRET))
    world.rewrite(talk("a", Row(summary("They talked.", 2), position=1), user("Tea?")))
    await world.recall.update()
    before = await world.chunks()
    world.store = shutil.move(world.store, world.folder / "elsewhere.sqlite")
    await world.indexed()
    assert await world.chunks() == before
    world.clear("b")
    await world.recall.update()
    assert b"zqxwombat" not in world.index_bytes()


async def test_a_summary_of_it_is_withheld_in_a_copy_that_was_compacted_before_it_was_indexed(world):
    await world.indexed(talk("a", SECRET, "Fine.", "Tea?"))
    await world.recall.forget(await world.id_of(SECRET))
    world.store = shutil.copy(world.store, world.folder / "copy.sqlite")
    world.rewrite(talk("a", Row(summary("Ana uses zqxwombat.", 2), position=1), user("Tea?")))
    assert (await (await world.open()).briefing(Scope("ana"))).long_term == []
    await world.recall.update()
    assert await world.texts("zqxwombat") == []


async def test_the_same_postgres_at_another_address(world, store_writer):
    url = store_writer("postgres")([talk("a", *SAID), talk("b", "I drive a velocipede.")])
    await world.indexed(setup=Setup(targets=[url]))
    await forget_two(world)
    with delayed(url) as other_port:
        await world.indexed(setup=Setup(targets=[other_port.url]))
        assert await world.texts("locker zqxwombat") == []
        assert (await world.texts("quokkas"))[0] == "I like quokkas."
        world.wait(days=45)
        await world.recall.update()
        await world.recall.workspace.close()
    assert world.index_bytes().count(b"drive a velocipede") == 1


async def test_a_store_that_is_only_not_in_use_stays(world, store_writer):
    await world.indexed(talk("a", SECRET))
    world.wait(days=100)
    await world.indexed(setup=Setup(targets=[store_writer("sqlite-checkpoint")([talk("a", "Other words.")])]))
    await world.open()
    assert await world.texts("locker") == [SECRET]


async def test_knowledge_stays_forgotten_in_a_new_release_folder(world):
    world.write(talk("a", "Hello"))

    async def release(name):
        (base := world.folder / name).mkdir()
        (base / "discount.md").write_text("The staff discount is large.")
        (base / "returns.md").write_text("Returns take 30 days.")
        agent = Agent("support", memory=str(world.store), knowledge=["."])
        return await world.indexed(setup=Setup([agent], base=base))

    (hit,) = await (await release("1")).search("discount", Scope("ana"))
    await world.recall.forget(hit.chunk.id)
    shutil.rmtree(world.folder / "1")
    await release("2")
    assert await world.texts("discount returns") == ["Returns take 30 days."]
    assert world.index_bytes().count(b"returns take 30 days") == 1


class Notes:
    """A custom store without an `identity`."""

    def __init__(self, text):
        self.inspector, self.text = self, text

    def list_conversations(self, limit, user_id):
        return [{"ref": "r", "userId": "ana", "updatedAt": "2026-12-01T09:00:00Z", "messageCount": 1}]

    def get_conversation(self, ref):
        return {"messages": [{"role": "user", "content": self.text}]}


async def test_two_custom_stores_of_one_class_keep_their_own_chunks(world):
    await world.indexed(setup=Setup([Agent(one, memory=Notes(f"code {one}")) for one in ("amber", "blue")]))
    assert [await world.texts("code", agent=one) for one in ("amber", "blue")] == [
        ["code amber"],
        ["code blue"],
    ]


async def test_so_do_two_programs_with_one_agent_id(world):
    for text in "code amber", "code blue":
        await world.indexed(setup=Setup([Agent("support", memory=Notes(text))]))
    for text in "code amber", "code blue":
        await world.open(Setup([Agent("support", memory=Notes(text))]))
        assert [one.text for one in await world.chunks()] == [text]
