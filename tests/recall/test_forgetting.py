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
    hits = await world.recall.search("zqxwombat", Scope("ana"))
    repeats = {hit.text.lower(): hit.repeats for hit in hits}
    assert repeats == {SECRET.lower(): 2, echo.lower(): 1, f"As I said, {SECRET}".lower(): 1}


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
        ("I lent it to Bob", "You lent it to Bob's sister.", "[forgotten] sister."),
        ("Write to me at zoe.s@example.com", "Saved Zoe.S@example.com.", "Saved [forgotten]."),
        ("My card is 4111111111111111", "card: 4111 1111 1111 1111 12/27", "card: [forgotten] 12/27"),
        ("It is 4111 1111 1111 1111 12/27", "I charged 4111111111111111.", "I charged [forgotten]."),
        ("Ring +1 (555) 010-4477 today", "phone: 15550104477", "phone: [forgotten]"),
        ("I earn 91234 there", "Saved $91,234 as pay.", "Saved $[forgotten] as pay."),
        ("Use X7K9QA or INV-2291", "Tried inv2291 and x7k9qa", "Tried [forgotten] and [forgotten]"),
        ("我的订单是ORD-88213请查询", "已找到ORD-88213了", "已找到[forgotten]了"),
        ("My locker is 4411.", "Saved 4411, not 44110.", "Saved [forgotten], not 44110."),
        ("Thanks! I live at Rue Émile Zola.", "Thanks! You live at rue Emile Zola.", None),
    ],
)
async def test_repeats_are_cut_out(world, forgotten, other, left):
    await world.indexed(talk("a", forgotten), talk("b", other))
    await forget(world, forgotten)
    assert [chunk.text for chunk in await world.chunks()] == ([left] if left else [])


@pytest.mark.parametrize(
    ("forgotten", "other"),
    [
        ("No.", "I have no allergies."),
        ("Yes.", "Yes."),
        ("sk-proj-zq7Xw0mbatzq7Xw0mbat", "The secret is a slow pour."),
        ("2", "I have 2 kids and take 2.5 mg."),
        ("Thank you!", "Thank you for the map."),
        ("No, I do not.", "No, I do not eat pork."),
        ("Нет", "У меня нет аллергии."),
        ("不是", "我不是医生。"),
        ("My dose is 2", "My dose is 2.5 mg."),
        ("मेरा नाम राम", "मेरा नाम रामू है"),
        ("Paid 1500 and 12.50 on 2026-08-03, in 2026", "In 2026: 12.50, then 1500 by 2026-08-03."),
    ],
)
async def test_what_only_looks_like_a_repeat_stays(world, forgotten, other):
    await world.indexed(talk("a", forgotten), talk("b", other))
    await world.recall.forget(next(one.id for one in await world.chunks() if one.session_id == "a"))
    world.write(talk("c", other))
    await world.recall.update()
    assert [chunk.text for chunk in await world.chunks()] == [other, other]


async def test_a_trivial_chunk_still_hides_itself_everywhere(world):
    said = talk("a", "Nope.", "Fine.", "Nope, I prefer tea.", *filler(17))
    await world.indexed(said)
    await forget(world, "Nope.")
    ((_, text),) = await long_term(world)
    assert text.startswith("user: Nope, I prefer tea.")
    world.clear("a")
    await world.recall.update()
    world.write(said)  # as from a backup
    await world.recall.update()
    assert "Nope." not in [chunk.text for chunk in await world.chunks()]


async def test_an_echoed_identifier_is_in_no_long_term_summary(world):
    await world.indexed(talk("a", "My card is 4111111111111111", "I charged 4111111111111111.", *filler(18)))
    await forget(world, "My card")
    ((_, text),) = await long_term(world)
    assert "4111" not in text


@pytest.mark.parametrize("dropped", ["cleared", "rewritten"])
@pytest.mark.parametrize("ending", ["restored", "erased"])
async def test_a_forgetting_outlasts_its_row_but_its_text_does_not(world, dropped, ending):
    echo = "So your vault password is zqxwombat, then."
    recall = await world.indexed(talk("a", f"{SECRET} Quokka!"), talk("b", echo))
    chunk = await forget(world)
    world.clear("a") if dropped == "cleared" else world.rewrite(talk("a", "Removed."))
    await recall.update()
    assert b"quokka" not in world.index_bytes()
    assert [(one.id, one.text, one.gone) for one in await world.chunks(forgotten=True)] == [
        (chunk.id, "", True)
    ]
    assert await world.texts("vault") == []
    if ending == "restored":
        assert (await recall.restore(chunk.id)).state == "restored"
    world.wait(days=45)
    assert await world.chunks(forgotten=True) == []
    assert await world.texts("vault") == ([echo] if ending == "restored" else [])
    assert (WORD in world.index_bytes()) == (ending == "restored")


BY_HAND = [
    "DELETE FROM anvia_memory_messages",
    "DELETE FROM anvia_memory_messages WHERE position < 4",
    "DELETE FROM anvia_memory_messages WHERE position = 2",
    "UPDATE anvia_memory_messages SET message_json = replace(message_json, 'zqxwombat', 'scrubbed')",
]


@pytest.mark.parametrize("edit", BY_HAND)
@pytest.mark.parametrize("first", [["Hi.", "Hello."], [Row(summary("They met.", 2), position=1)]])
@pytest.mark.parametrize("seen_by", ["a query", "a full run"])
async def test_rows_deleted_or_scrubbed_by_hand_go(world, edit, first, seen_by):
    recall = await world.indexed(talk("a", *first, user(SECRET), user("Fine."), user("Tea?")))
    world.sql(edit)
    if seen_by == "a query":
        assert SECRET not in await world.texts("vault")
    await recall.update(full=seen_by == "a full run")
    assert WORD not in world.index_bytes()


async def test_compacted_rows_go_with_the_summary_that_stood_for_them(world):
    await world.indexed(talk("a", SECRET, "Fine.", "Tea?"))
    world.rewrite(talk("a", Row(summary("They talked.", 2), position=1), user("Tea?")))
    assert SECRET in await world.texts("vault")
    world.sql(BY_HAND[0])
    assert await world.texts("vault") == []


async def test_a_full_run_keeps_ids_and_what_was_forgotten(world):
    recall = await world.indexed(talk("a", SECRET, "Fine.", "No."))
    await forget(world)
    await forget(world, "No.")
    before = await world.chunks(), await world.chunks(forgotten=True)
    report = await recall.update(full=True)
    assert report.body() == {
        "conversations": 1,
        "files": 0,
        "added": 0,
        "removed": 0,
        "chunks": 1,
        "skipped": [],
    }
    assert (await world.chunks(), await world.chunks(forgotten=True)) == before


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
