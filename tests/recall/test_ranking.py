import json
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sample_data.conversation import moment
from sample_data.messages import assistant, call, image, reasoning, result, system, tool, user
from studio_tui.core.project.agents import Agent, Setup
from studio_tui.recall import words
from studio_tui.recall.chunking import chunks_of
from studio_tui.recall.passages import PASSAGE_CHARS
from studio_tui.recall.scope import Scope
from studio_tui.recall.searching import ranking
from studio_tui.recall.searching.query import parse_query
from studio_tui.recall.secrets import Secrets
from tests.recall.talk import filler, talk

FACTS = [
    "I bought a red bicycle.",
    "My sister lives in Lisbon.",
    "I am allergic to peanuts.",
    "Invoice INV-2291 was charged twice.",
    "Wir treffen uns im Café Größenwahn.",
    "Мой заказ задерживается🥰",
    "我对花生过敏，请记住。",
    "私の猫の名前はタマです。",
    "배송은 내일 도착합니다.",
    "मुझे चाय पसंद है",
]


@pytest.fixture
async def facts(world):
    await world.indexed(*(talk(f"s{n}", fact) for n, fact in enumerate(FACTS)))
    return world


async def test_a_question_finds_its_fact_and_no_other(facts):
    questions = [
        "What did I buy?",
        "Which city does my sister live in?",
        "Suggest a snack, but mind my allergies",
        "My accountant keeps pestering me endlessly regarding 2291 and similar unpaid paperwork",
        "cafe GRÖSSENWAHN",
        "ЗАДЕРЖИВАЕТСЯ",
        "我对什么过敏？",
        "猫",
        "배송",
        "चाय",
    ]
    assert [await facts.texts(one) for one in questions] == [[fact] for fact in FACTS]


async def test_an_unrelated_query_returns_nothing(facts):
    for query in (
        "What is the boiling point of ethanol?",
        "what is it?",
        "",
        "?!",
        "今天天气怎么样",
        "天気はどうですか",
        "यह क्या है",
        "Wetter im Herbst",
    ):
        assert await facts.texts(query) == []


async def test_a_short_word_is_a_match_only_where_it_tells_something(world):
    await world.indexed(talk("a", "Я живу в Москве"), talk("b", "The TV is broken."))
    assert await world.texts("Какая погода в Париже?") == []
    assert await world.texts("Кто в Москве?") == ["Я живу в Москве"]
    for query in "tv", "TV kaputt", "what about the tv remote?":
        assert await world.texts(query) == ["The TV is broken."]


async def test_colour_codes_hide_no_word(world):
    (world.folder / "notes.txt").write_text("\x1b[1;31mZebra\x1b[0m returns.")
    world.write(talk("a", "\x1b[32mTapir\x1b[m passed."))
    agent = Agent("support", memory=str(world.store), knowledge=["notes.txt"])
    await world.indexed(setup=Setup([agent], base=world.folder))
    assert await world.texts("zebra") + await world.texts("tapir") == ["Zebra returns.", "Tapir passed."]


async def test_one_stray_word_is_not_enough_in_a_large_memory(world):
    await world.indexed(talk("a", "That is a fair point."), talk("b", *filler(350)))
    assert await world.texts("What is the boiling point of ethanol?") == []
    assert await world.texts("a fair point") == ["That is a fair point."]


async def test_a_query_is_never_syntax(facts):
    for query in (
        'bicycle"',
        "bicycle AND",
        "NEAR(bicycle",
        "bicycle*",
        "-bicycle \0 \ud83d",
        "bicycle 31 February 2026",
    ):
        assert await facts.texts(query) == [FACTS[0]]


async def test_the_answer_comes_with_its_question_and_says_why(world):
    recall = await world.indexed(talk("a", "Hello", "What is your dog called?", "Biscuit.", *filler(5)))
    hits = await recall.search("dog", Scope("ana"))
    assert {hit.text: hit.why for hit in hits[:2]} == {
        "What is your dog called?": ["has “dog”"],
        "Biscuit.": ["next to “dog”"],
    }


async def test_a_kind_of_thing_finds_its_members_and_says_so(world):
    recall = await world.indexed(talk("a", "The kitten sleeps all day."), talk("b", "The boiler leaks."))
    hits = await recall.search("Do I have pets?", Scope("ana"))
    assert [(hit.text, hit.why) for hit in hits] == [("The kitten sleeps all day.", ["related to “pets”"])]


async def test_a_named_speaker_goes_before_one_who_mentions_them(world):
    asked = talk("b", "Bo: Chess, Ana!", "Ana: Hm.", at=moment(hours=1))
    await world.indexed(talk("a", "Ana: Chess is my game.", "Bo: Oh."), asked)
    assert (await world.texts("Does Ana like chess?"))[0] == "Ana: Chess is my game."


async def test_a_question_about_a_speaker_is_related_whatever_its_other_words(world):
    chat = [f"{('Ana', 'Bo')[n % 2]}: {text}" for n, text in enumerate(filler(300))]
    await world.indexed(talk("a", *chat), talk("b", "Ana: My shift is at the clinic."))
    asked = "Which sphere, sector or industry is {}'s shift in?"
    assert (await world.texts(asked.format("Ana")))[0] == "Ana: My shift is at the clinic."
    assert await world.texts(asked.format("Cy")) == []


async def test_a_date_in_the_query_prefers_that_time(world):
    await world.indexed(talk("may", "We ate sushi.", at=moment(days=-200)), talk("dec", "We ate tacos."))
    assert (await world.texts("What did we eat in May 2026?"))[0] == "We ate sushi."
    assert await world.texts("What did we discuss yesterday?") == ["We ate tacos."]


@pytest.mark.parametrize(
    ("typed", "first", "last"),
    [
        ("on 3rd of May, 2023", "2023-05-03", "2023-05-03"),
        ("Feb 2024", "2024-02-01", "2024-02-29"),
        ("since 2026-08-03?", "2026-08-03", "2026-08-03"),
        ("on 14.01.2026", "2026-01-14", "2026-01-14"),
        ("on 3/4/2026", "2026-03-04", "2026-03-04"),
        ("on 23/4/2026", "2026-04-23", "2026-04-23"),
        ("in December", "2025-12-01", "2025-12-31"),
        ("in 2022", "2022-01-01", "2022-12-31"),
    ],
)
def test_periods(typed, first, last):
    period = parse_query(typed, date(2026, 9, 1)).period
    assert (str(period.first), str(period.last)) == (first, last)


def test_an_identifier_or_a_verb_is_no_date():
    assert parse_query("May I see INV-2023-05?", date(2026, 9, 1)).period is None


async def test_texts_fit_the_room_best_first(world):
    recall = await world.indexed(*(talk(f"s{n}", f"The kettle {n} hums{'.' * n}") for n in range(30)))
    hits = await recall.search("kettle", Scope("ana"), 200)
    assert 150 < sum(len(hit.text) for hit in hits) <= 200
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert [hit.text for hit in await recall.search("kettle", Scope("ana"), 7)] == ["The ket"]


async def test_other_users_do_not_change_a_score(facts):
    before = await facts.recall.search("red bicycle", Scope("ana"))
    facts.write(*(talk(f"b{n}", "A bicycle!", user_id="bo") for n in range(50)))
    await facts.recall.update()
    assert await facts.recall.search("red bicycle", Scope("ana")) == before


async def test_an_old_chunk_is_found_by_common_words_together(world, monkeypatch):
    monkeypatch.setattr(ranking, "COMMON", 5)
    later = [talk(f"s{n}", f"{('green', 'tea')[n % 2]} {n}", at=moment(minutes=n + 1)) for n in range(40)]
    await world.indexed(talk("old", "green tea"), *later)
    assert (await world.texts("green tea"))[0] == "green tea"


async def test_what_is_indexed_of_a_message(world):
    quoted = '<quoted-history session="x">\nan echo\n</quoted-history>'
    await world.indexed(
        talk(
            "a",
            system("a standing order"),
            user(f"{quoted}Where is it?", image("aGVsbG8=")),
            assistant(reasoning("private thought"), call("1", "track", {"id": 7}), call("2", "recall")),
            tool(result("1", "track", {"note": "line\nbreak"}), result("2", "recall", quoted)),
            assistant("half \ud83d pair"),
        )
    )
    texts = [chunk.text for chunk in await world.chunks()]
    assert texts == ["half \\ud83d pair", "track: note: line\nbreak", "Where is it?"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["word ", "x" * 300, ". ", "\n", "\n\n", "猫。", "  "]), max_size=300).map(
        "".join
    )
)
def test_chunks_hold_all_of_a_text_once(text):
    chunks = [chunk.text for chunk in chunks_of(text, 0, "user", "", "", Secrets())]
    assert all(0 < len(chunk) <= PASSAGE_CHARS for chunk in chunks)
    assert "".join("".join(chunks).split()) == "".join(text.split())


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text(max_size=30))
def test_every_term_of_a_text_is_one_of_its_indexed_words(text):
    indexed = set(words._WORD.findall(words.searchable(text).lower()))
    assert {term.word for term in parse_query(text, date(2026, 9, 1)).terms} <= indexed


@pytest.mark.parametrize(("name", "floor"), [("recall", 0.845), ("recall-chats", 0.68)])
async def test_evidence_recall_on_locomo_and_realtalk(world, name, floor):
    folder = Path(__file__).parents[3] / "shared" / name
    if not folder.exists():
        pytest.skip(f"the store {name} is not beside the repository")
    await world.indexed(setup=Setup(targets=[folder / "store.sqlite"]))
    shares = []
    for question in map(json.loads, (folder / "questions.jsonl").read_text().splitlines()):
        shown = " ".join(" ".join(await world.texts(question["query"], question["userId"])).split())[:4000]
        shares.append(
            sum(" ".join(one.split()) in shown for one in question["evidence"]) / len(question["evidence"])
        )
    assert sum(shares) / len(shares) >= floor
