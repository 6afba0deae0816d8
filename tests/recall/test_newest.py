import pytest

from sample_data.conversation import moment
from sample_data.messages import checkpoint
from studio_tui.core.project.agents import Agent, Setup
from studio_tui.recall.quoting import quote_hits
from studio_tui.recall.scope import Scope
from tests.recall.talk import filler, talk

ITEMS = "lamp", "two blue mugs", "garden chair", "kettle", "winter boots", "desk", "set of towels"


def over_time(*said):
    """One conversation for each text or tuple of texts, ten days apart, the last one yesterday."""
    turns = [one if isinstance(one, tuple) else (one,) for one in said]
    return [talk(f"s{n}", *turn, at=moment(days=10 * (n + 1 - len(said)))) for n, turn in enumerate(turns)]


def orders(count):
    return [
        (
            f"Order {1000 + n}: please send the {ITEMS[n % 7]} to my usual delivery address, 4 Alder Row.",
            f"Order {1000 + n} is on its way to 4 Alder Row.",
        )
        for n in range(count)
    ]


@pytest.mark.parametrize("count", [70, 200])
@pytest.mark.parametrize(
    "change",
    [
        "My delivery address has changed: it is 19 Birch Lane.",
        "My new address is 19 Birch Lane.",
        "I have moved. Send everything to 19 Birch Lane from now on.",
        "Use 19 Birch Lane instead of Alder Row.",
    ],
)
async def test_one_change_comes_ahead_of_many_old_mentions(world, change, count):
    talks = over_time(*orders(count), change)
    recall = await world.indexed(*talks)
    for query in "What is my usual delivery address?", "address", "Which address should my order go to?":
        hits = await recall.search(query, Scope("ana"))
        assert hits[0].text == change
        assert sum("Alder Row" in hit.text for hit in hits[1:]) <= 3
        (old,) = [hit for hit in hits if hit.repeats > 1]
        assert (old.repeats, old.chunk.session_id) == (count, talks[-2].session_id)
        assert [hit.text for hit in await recall.search(query, Scope("ana"), len(change))] == [change]


async def test_a_repeat_is_still_found_by_what_sets_it_apart(world):
    said = orders(70)
    await world.indexed(*over_time(*said))
    assert said[12][0] in (await world.texts("Which delivery address did order 1012 go to?"))[:2]


async def test_the_number_and_last_date_of_repeats_are_given(world):
    recall = await world.indexed(
        *over_time("I take oat milk.", "i take oat milk", "I take oat milk, thanks!")
    )
    (hit,) = await recall.search("milk", Scope("ana"))
    last = hit.chunk.created_at
    assert last.startswith(str(moment().date()))
    assert (hit.body()["repeats"], hit.body()["lastSaidAt"]) == (3, last)
    assert f'repeats="3" last-said="{last}"' in quote_hits([hit])


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("allergic", [f"I am allergic to {one}." for one in ("peanuts", "cats", "pollen", "latex", "soy")]),
        ("coriander", ["I like coriander.", "I don't like coriander."]),
        ("notifications", ["Turn notifications on.", "Turn notifications off."]),
        ("Where do I work?", ["I work at Acme.", "These days I work at a bakery near the harbour."]),
        ("address", ["Address: 4 Alder Row", "Update: the address is 19 Birch Lane, by the old mill"]),
        ("übliche Adresse", ["Meine übliche Adresse ist Erlenweg 4.", "Meine neue Adresse ist Am Bach 2."]),
        ("code", ["I code in C.", "I code in C++."]),
        ("locker", [f"My locker code at the gym is {n}." for n in range(4001, 4009)]),
        (
            "Acme refund",
            [f"Your refund is {n} euros. Acme thanks you for shopping here today." for n in range(6)],
        ),
    ],
)
async def test_different_facts_are_no_repeats_and_the_newer_comes_first(world, query, said):
    await world.indexed(*over_time(*said))
    assert await world.texts(query) == said[::-1]


@pytest.mark.parametrize(
    ("query", "old", "new"),
    [
        ("Where do I live?", "I live in Lyon.", "I moved from Lyon to Oslo."),
        ("Where do I live?", ("Hello", "Where do you live?", "In Lyon."), "We left Lyon last week for Oslo."),
        ("Where do I work?", "I work at Acme as a tester.", "I quit Acme and joined Globex."),
        ("What do I drive?", "I drive a Corolla.", "Sold my old Corolla, got a Tesla."),
        ("Who is my dentist?", "My dentist is Dr Patel.", "Patel has retired, so I see Dr Wu."),
        ("What do I have for breakfast?", "I have porridge for breakfast.", "I gave up porridge."),
        ("Which editor do I use?", "My editor is vim.", "I switched from vim to helix."),
        ("What is my door code?", "The door code is 48213.", "It is 90417, not 48213."),
        ("Which plan am I on?", "I am on the premium plan.", "I don't pay for premium any more."),
        ("Wo wohne ich?", "Ich wohne in Köln.", "Ich bin von Köln nach Bremen gezogen."),
        ("Где я живу?", "Я живу в Москве.", "Я переехала из Москвы в Казань."),
        ("¿Dónde vivo?", "Vivo en Sevilla.", "Me mudé de Sevilla a Bilbao."),
    ],
)
async def test_a_correction_comes_with_and_ahead_of_what_it_corrects(world, query, old, new):
    recall = await world.indexed(*over_time(old, tuple(filler(6)), new, "The weather is lovely."))
    hits = await recall.search(query, Scope("ana"))
    texts = [hit.text for hit in hits]
    assert texts[0] == new
    assert (old[-1] if isinstance(old, tuple) else old) in texts
    assert "corrects an earlier message" in hits[0].why
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


async def test_a_correction_is_corrected_in_its_turn(world):
    said = [
        "My bank is Nordbank.",
        "I switched from Nordbank to Fjordbank.",
        "I left Fjordbank for Sparkasse.",
        "Goodbye Sparkasse.",
    ]
    await world.indexed(*over_time(*said))
    assert await world.texts("Which bank do I use?") == said[::-1]


@pytest.mark.parametrize(
    "other",
    [
        "Lyon won the match.",
        "I left my umbrella in Lyon.",
        "I changed trains in Lyon.",
        "We cycled from Lyon to Nice.",
        "I flew from Lyon to Oslo.",
        "My brother moved from Lyon to Oslo.",
        "If I moved from Lyon to Oslo I would be sad.",
        "I have not moved from Lyon.",
    ],
)
async def test_a_later_mention_is_no_correction_and_comes_behind(world, other):
    await world.indexed(*over_time("I quit Lyon once.", "I live in Lyon.", other))
    assert await world.texts("Where do I live?") == ["I live in Lyon.", other]


async def test_a_correction_in_an_unknown_wording_still_comes_back(world):
    said = "I work at Initech.", "Initech and I parted ways.", "Is Initech hiring?"
    recall = await world.indexed(*over_time(*said))
    assert [(hit.text, hit.why) for hit in await recall.search("Where do I work?", Scope("ana"))] == [
        (said[0], ["has “work”"]),
        (said[1], ["later mentions a name in the best hit"]),
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Porto", "I moved from Porto to Ghent, can you find me a gym?"),
        ("Porto", "Goodbye Porto, hello Ghent!"),
        ("Initech", "I got laid off from Initech."),
        ("Initech", "Initech fired me."),
        ("Initech", "I'm leaving Initech for Hooli."),
        ("Initech", "I used to be at Initech."),
        ("Initech", "I'm not at Initech any longer."),
        ("Pixel", "I traded in the Pixel for an iPhone."),
        ("Pixel", "The Pixel was replaced by an iPhone."),
        ("Tuesday", "They pushed it from Tuesday to Friday."),
        ("Tuesday", "Make it Friday rather than Tuesday."),
        ("Tuesday", "Not Tuesday, Friday."),
        ("9", "We moved it from 9 to 10."),
        ("Go", "We migrated from Go to Rust."),
        ("Priya", "Tom took over from Priya."),
        ("Priya", "Priya left, I report to Tom."),
        ("Lyon", "Change Lyon to Oslo in my profile."),
        ("Falcon", "Falcon is now Osprey."),
        ("Visa", "Don't charge the Visa, use the Amex instead."),
        ("oat", "No more oat for me."),
        ("Monday", "Rebooked from Monday to Wednesday."),
        ("Marco", "I stopped going to Marco."),
        ("vegan", "I'm not vegan anymore."),
        ("Bosch", "Ich bin nicht mehr bei Bosch."),
        ("Nantes", "Je ne suis plus à Nantes, mais à Lille."),
        ("Яндексе", "Я больше не в Яндексе."),
        ("Ankara", "Ankara'dan İzmir'e taşındım."),
        ("Tartust", "Ma kolisin Tartust Tallinna."),
    ],
)
async def test_each_wording_of_a_correction_leads_in_recall_and_in_a_summary(world, old, new):
    fact = f"My choice is {old}."
    (lines,) = await summaries(world, *over_time(long(fact), new))
    assert [new[:12] in lines[0], lines[1]] == [True, f"user: {fact}"]
    await world.recall.update()
    assert (await world.texts("What is my choice?"))[:2] == [new, fact]


async def test_a_name_far_from_the_querys_word_is_corrected(world):
    said = "I live in a small flat with two cats near the river in Porto.", "I swapped Porto for Ghent."
    await world.indexed(*over_time(*said))
    assert await world.texts("Where do I live?") == [said[1], said[0]]


async def test_a_correction_never_comes_from_another_user_or_forgotten_text(world):
    moved = "I switched from Nordbank to Fjordbank."
    others = talk("b", "I left Nordbank.", user_id="bo")
    recall = await world.indexed(*over_time("My bank is Nordbank.", moved), others)
    await recall.forget(await world.id_of(moved))
    assert await world.texts("Which bank do I use?") == ["My bank is Nordbank."]


async def test_a_question_or_a_stale_answer_does_not_pass_the_fact(world):
    stale = "Where do I live?", "You live in Lyon."
    await world.indexed(*over_time("I live in Lyon.", "I moved from Lyon to Oslo.", stale))
    assert (await world.texts("Where do I live?"))[0] == "I moved from Lyon to Oslo."


async def test_the_newer_answer_to_one_question_comes_first(world):
    asked = "Hello", "Which size do you wear?"
    await world.indexed(*over_time((*asked, "Medium."), (*asked, "Large, these days, I am sorry to say.")))
    texts = await world.texts("What size?")
    assert texts.index("Large, these days, I am sorry to say.") < texts.index("Medium.")


@pytest.mark.parametrize(
    "query",
    [
        "Where did I live before?",
        "Where did I use to live?",
        "Where did I live previously?",
        "Where did I live earlier?",
        "Where have I lived before?",
        "Where did I live before Oslo?",
        "Where did the family use to live?",
        f"Where did I live on {moment(days=-20):%d.%m.%Y}?",
    ],
)
async def test_a_query_about_the_past_gets_the_older_first(world, query):
    await world.indexed(*over_time("I live in Lyon.", "I live in Oslo.", "I moved from Oslo to Bergen."))
    assert (await world.texts(query))[0] == "I live in Lyon."


async def test_a_files_date_does_not_make_it_newer(world):
    (world.folder / "notes.txt").write_text("Bring a wetsuit, a towel and some sandwiches to the harbour.")
    world.write(*over_time("My wetsuit is blue."))
    agent = Agent("support", memory=str(world.store), knowledge=["notes.txt"])
    await world.indexed(setup=Setup([agent], base=world.folder))
    assert (await world.texts("wetsuit"))[0] == "My wetsuit is blue."


def long(*said):
    """A conversation that has outgrown short-term memory by these messages of the user's."""
    return (*(text for one in said for text in (one, "Noted.")), *filler(16))


async def summaries(world, *talks):
    world.write(*talks)
    briefing = await (await world.open()).briefing(Scope("ana"))
    return [one.text.splitlines() for one in briefing.long_term]


async def test_a_summary_has_the_newer_first_on_each_subject(world):
    said = (
        "I live in Lyon.",
        "I prefer tea.",
        "My shoe size is 41.",
        "I moved from Lyon to Oslo.",
        "My shoe size is 42.",
    )
    assert await summaries(world, *over_time(long(*said))) == [[f"user: {said[n]}" for n in (3, 0, 1, 4, 2)]]


async def test_a_move_corrects_a_summary_without_naming_the_old_place(world):
    assert await summaries(world, *over_time(long("I live in Lyon."), "I moved to Oslo.")) == [
        [f"user: I moved to Oslo. (said on {moment().date()})", "user: I live in Lyon."]
    ]


async def test_a_correction_gets_room_in_a_full_summary(world):
    wishes = [f"I want part {n}, {'x' * n}." for n in range(1, 90)]
    said = *wishes, "I always take the 0745 from Lyon.", "Left Lyon for good."
    (lines,) = await summaries(world, *over_time(long(*said)))
    assert lines.index("user: Left Lyon for good.") < lines.index("user: I always take the 0745 from Lyon.")
    assert len("\n".join(lines)) <= 2000


@pytest.mark.parametrize("in_one_conversation", [True, False])
async def test_summaries_count_repeats_and_take_corrections_from_short_conversations(
    world, in_one_conversation
):
    asked = [prompt for prompt, _ in orders(15)]
    old = [long(*asked)] if in_one_conversation else list(map(long, asked))
    assert await summaries(world, *over_time(*old, "My new address is 19 Birch Lane.")) == [
        [
            f"user: My new address is 19 Birch Lane. (said on {moment().date()})",
            f"user: {asked[-1]} (said 15 times, last on {moment(days=-10).date()})",
        ]
    ]


async def test_a_correction_comes_ahead_of_a_stored_summary_unless_it_is_forgotten(world):
    moved = "I moved from Lyon to Oslo."
    old = talk(
        "old", "I live in Lyon.", "Fine.", checkpoint=checkpoint("Lives in Lyon.", 1), at=moment(days=-90)
    )
    assert await summaries(world, old, talk("new", moved)) == [
        [f"user: {moved} (said on {moment().date()})", "Lives in Lyon."]
    ]
    await world.recall.update()
    await world.recall.forget(await world.id_of(moved))
    assert [one.text for one in (await world.recall.briefing(Scope("ana"))).long_term] == ["Lives in Lyon."]
