import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sample_data.conversation import Row
from sample_data.messages import checkpoint, summary, user
from stores import StoreError
from studio_tui.recall.index.fingerprints import Mask, fingerprint, phrases_of
from studio_tui.recall.scope import Scope
from tests.recall.talk import filler, talk

SECRET = "My vault password is zqxwombat."
WORD = b"zqxwombat"


async def forget(world, text=SECRET):
    return await world.recall.forget(await world.id_of(text))


async def long_term(world):
    return [(one.kind, one.text) for one in (await world.recall.briefing(Scope("ana"))).long_term]


async def test_forgetting_holds_at_once_for_everyone_until_it_is_restored(world):
    server = await world.indexed(talk("a", SECRET))
    await world.open()
    chunk = await forget(world)
    assert await server.search("vault", Scope("ana")) == []
    assert (await world.chunks(), await world.chunks(forgotten=True)) == ([], [chunk])
    world.wait(days=44, hours=23)
    assert (await world.recall.chunk(chunk.id)).days_left(world.now) == 1
    assert (await world.recall.restore(chunk.id)).state == "active"
    world.wait(days=10)
    assert [hit.text for hit in await server.search("vault", Scope("ana"))] == [SECRET]


async def test_forgetting_again_does_not_put_off_the_erasure(world):
    await world.indexed(talk("a", SECRET))
    chunk = await forget(world)
    world.wait(days=5)
    assert (await world.recall.forget(chunk.id)).days_left(world.now) == 40


async def test_its_text_comes_back_through_no_other_chunk(world):
    echo = "Noted: your VAULT password is *zqxwombat*! Anything else about parcels?"
    await world.indexed(talk("a", SECRET, echo), talk("b", SECRET.lower()), talk("c", SECRET, user_id="bo"))
    chunk = await world.recall.forget(
        next(one.id for one in await world.chunks() if (one.session_id, one.text) == ("a", SECRET))
    )
    world.write(talk("later", f"As I said, {SECRET}"))
    await world.recall.update()
    assert await world.texts("zqxwombat") == []
    assert await world.texts("parcels") == ["Noted: [forgotten]*! Anything else about parcels?"]
    assert await world.texts("vault", "bo") == [SECRET]
    await world.recall.restore(chunk.id)
    assert set(await world.texts("zqxwombat")) == {SECRET, SECRET.lower(), echo, f"As I said, {SECRET}"}


@pytest.mark.parametrize(
    ("forgotten", "other", "left"),
    [
        (
            "Hi! The door code is 4471 from now on.",
            "Hi! So the door code is 4471, right?",
            "Hi! So the [forgotten], right?",
        ),
        ("swordfish", "I saved swordfish for you.", "I saved [forgotten] for you."),
        (
            "私の暗証番号は四四七一です。",
            "はい、私の暗証番号は四四七一です、了解。",
            "はい、[forgotten]、了解。",
        ),
        ("Thanks! I live at Rue Émile Zola.", "Thanks! You live at rue Emile Zola.", None),
    ],
)
async def test_repeats_are_cut_out(world, forgotten, other, left):
    await world.indexed(talk("a", forgotten), talk("b", other))
    await forget(world, forgotten)
    assert [chunk.text for chunk in await world.chunks()] == ([left] if left else [])


async def test_restoring_one_of_two_forgotten_copies_shows_neither(world):
    await world.indexed(talk("a", SECRET), talk("b", SECRET))
    first, second = [chunk.id for chunk in await world.chunks()]
    for step, chunk in (
        (world.recall.forget, first),
        (world.recall.forget, second),
        (world.recall.restore, first),
    ):
        await step(chunk)
    assert await world.chunks() == []
    await world.recall.restore(second)
    assert len(await world.chunks()) == 2


async def test_no_long_term_summary_keeps_it_even_in_other_words(world):
    anvias = "Ana's safe opens with zqxwombat."
    await world.indexed(
        talk("a", SECRET, "Fine.", "I prefer tea.", *filler(17), checkpoint=checkpoint(anvias, 3))
    )
    assert await long_term(world) == [("anvia", anvias)]
    chunk = await forget(world)
    ((kind, text),) = await long_term(world)
    assert (kind, "zqxwombat" in text, "I prefer tea." in text) == ("extractive", False, True)
    assert await world.texts("zqxwombat") == []
    await world.recall.restore(chunk.id)
    assert await long_term(world) == [("anvia", anvias)]
    assert anvias in await world.texts("safe")


async def test_a_summary_written_after_the_forgetting_is_withheld_too(world):
    await world.indexed(talk("a", SECRET, "Fine.", "And tea?"))
    await forget(world)
    world.rewrite(
        talk("a", Row(summary("Ana's safe opens with zqxwombat.", 2), position=1), user("And tea?"))
    )
    assert await long_term(world) == []
    await world.recall.update()
    assert await world.texts("zqxwombat") == []


async def test_a_summary_of_earlier_messages_is_kept(world):
    await world.indexed(talk("a", "I prefer tea.", "Fine.", SECRET, checkpoint=checkpoint("Likes tea.", 1)))
    await forget(world)
    assert await long_term(world) == [("anvia", "Likes tea.")]


@pytest.mark.parametrize("days", [1, 46])
async def test_indexing_never_revives_it(world, days):
    await world.indexed(talk("a", SECRET))
    await forget(world)
    world.wait(days=days)
    for change in (
        lambda: world.rewrite(talk("a", SECRET, "More.")),
        lambda: world.rewrite(talk("a", "Earlier.", "Yes.", SECRET)),
        lambda: world.clear("a"),
        lambda: world.write(talk("a", SECRET)),  # as from a backup
    ):
        change()
        await world.recall.update()
        assert await world.texts("vault zqxwombat") == []


@pytest.mark.parametrize("how", ["opening", "a running server"])
async def test_after_45_days_it_is_gone_from_the_bytes(world, how):
    others = [talk(f"s{n}", *filler(20)) for n in range(40)]
    server = await world.indexed(
        *others, talk("a", SECRET, f"So: {SECRET} Good."), talk("b", f"Mind that {SECRET}")
    )
    chunk = await forget(world)
    world.wait(days=44)
    await world.texts(f"Is it true that {SECRET}")
    assert WORD in world.index_bytes()
    world.wait(days=1)
    await (server.keep_current(Scope("ana")) if how == "a running server" else (await world.open()).open())
    assert WORD not in world.index_bytes()
    assert (await server.chunk(chunk.id)).state == "erased"
    with pytest.raises(StoreError, match="erased"):
        await server.restore(chunk.id)

    world.write(talk("c", f"Again: {SECRET}"))
    await server.update()
    await world.texts(SECRET)
    assert WORD not in world.index_bytes()
    with closing(sqlite3.connect(world.index)) as db:
        db.execute("INSERT INTO terms (terms) VALUES ('integrity-check')")


async def test_the_words_of_a_summary_of_it_are_erased_too(world):
    await world.indexed(talk("a", SECRET, "Fine.", checkpoint=checkpoint("The safe takes zqxwombat.", 1)))
    await forget(world)
    world.wait(days=45)
    await world.recall.open()
    assert WORD not in world.index_bytes()
    world.rewrite(talk("a", SECRET, "Fine.", "Tea?", checkpoint=checkpoint("Still zqxwombat.", 2, 2)))
    await world.recall.update()
    assert WORD not in world.index_bytes()


async def test_logged_queries_expire(world):
    recall = await world.indexed(talk("a", "Hello there."))
    await world.texts("zqxwombat")
    asked_at = (await recall.activity(await recall.select())).last_recall_at
    world.wait(days=45)
    activity = await recall.activity(await recall.select())
    assert (activity.queries, activity.last_recall_at) == ([], asked_at)
    assert WORD not in world.index_bytes()


async def test_a_cleared_conversation_is_not_recalled_even_before_the_next_indexing(world):
    await world.indexed(talk("a", SECRET), talk("b", "The vault is downstairs."))
    world.clear("a")
    assert await world.texts("vault") == ["The vault is downstairs."]
    await world.recall.update()
    assert WORD not in world.index_bytes()


async def test_an_unreachable_source_is_not_a_cleared_one(world):
    await world.indexed(talk("a", SECRET))
    world.store.rename(world.folder / "away")
    assert await world.texts("vault") == [SECRET]
    assert "memory.sqlite" in str(*await world.recall.keep_current(Scope("ana")))
    with pytest.raises(StoreError, match=r"memory\.sqlite"):
        await (await world.open()).update()
    assert await world.texts("vault") == [SECRET]


async def test_rows_that_compaction_deleted_stay_but_rows_that_were_rewritten_do_not(world):
    await world.indexed(talk("a", SECRET, "Fine.", "Tea?"), talk("b", "My card is 4111."))
    world.rewrite(talk("a", Row(summary("They talked.", 2), position=1), user("Tea?")))
    world.rewrite(talk("b", "My card is redacted."))
    await world.recall.update()
    assert (await world.texts("vault"))[0] == SECRET
    assert await world.texts("card") == ["My card is redacted."]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(max_size=60), st.sampled_from(["", "Before. "]))
def test_a_mask_leaves_no_word_of_its_text(text, before):
    mask = Mask(map(fingerprint, phrases_of(text)))
    if mask:
        assert phrases_of(mask(before + text).replace("[forgotten]", "")) <= phrases_of(before)
