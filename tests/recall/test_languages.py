from datetime import date

import pytest
import Stemmer
from hypothesis import given, settings
from hypothesis import strategies as st

from studio_tui.recall import languages, words
from studio_tui.recall.searching import matching
from studio_tui.recall.searching.query import parse_query
from tests.recall.talk import talk

# Each query has only other inflections of its text's words.
TEXTS_BY_QUERY = {
    "Казань собака": "Я живу в Казани с собакой",
    "Haus": "Wir haben uns zwei Häuser angesehen.",
    "Wo sind meine Zeitungen?": "Die Zeitung liegt im Keller.",
    "cheval": "Nous avons deux chevaux.",
    "cantar": "Mi hermana cantaba en el coro.",
    "gatto": "Ho due gatti neri.",
    "trabalhar": "Eu trabalhava numa padaria.",
    "fiets": "Wij hebben drie fietsen.",
    "blomma": "Jag vattnar blommorna.",
    "koira": "Kävelen koiran kanssa.",
    "kitap": "Bu kitabı çok sevdim.",
    "kertek": "A kertben ülök.",
    "σκύλος": "Παίζω με τον σκύλο μου.",
    "مدرسة": "ذهبت إلى المدرسة",
    "लड़का": "मैं लड़कों के साथ हूँ",
    "baca": "Saya suka membaca novel.",
    "copil": "Mă joc cu copilul meu.",
    "namas": "Aš gyvenu name prie jūros.",
}


@pytest.fixture
async def mixed(world):
    texts = [*TEXTS_BY_QUERY.values(), "That is a nice plan.", "I bought a hat for Kim."]
    await world.indexed(*(talk(f"s{n}", text) for n, text in enumerate(texts)))
    return world


async def test_one_memory_is_stemmed_in_each_of_its_languages(mixed):
    found = {query: await mixed.texts(query) for query in TEXTS_BY_QUERY}
    assert found == {query: [text] for query, text in TEXTS_BY_QUERY.items()}


async def test_a_foreign_word_in_an_english_query_is_stemmed(mixed):
    assert await mixed.texts("What did I say about Казань?") == ["Я живу в Казани с собакой"]


@pytest.mark.parametrize(
    "query",
    [
        "Wo haben wir die Schlüssel?",
        "die Schlüssel",
        "Nous avons quoi?",
        "Что я делал с этим?",
        "Wij hebben honger",
        "Jag är trött",
        "planet",
    ],
)
async def test_stop_words_and_other_languages_stems_match_nothing(mixed, query):
    assert await mixed.texts(query) == []


@pytest.mark.parametrize("query", ["hat", "Kim", "my hat", "woollen hat", "What did Kim get?"])
async def test_another_languages_stop_word_can_be_an_english_word_or_a_name(mixed, query):
    assert await mixed.texts(query) == ["I bought a hat for Kim."]


async def test_an_english_stop_word_can_be_another_languages_noun(world):
    await world.indexed(talk("a", "Unsere Kinder sind in der Schule."))
    assert await world.texts("Wo ist mein Kind?") == ["Unsere Kinder sind in der Schule."]


async def test_an_old_inflection_is_found_among_many_words_that_start_alike(world, monkeypatch):
    monkeypatch.setattr(matching, "MAX_STEMMED", 5)
    await world.indexed(talk("a", "Я говорил с переводчиком", *(f"Перерыв {n}" for n in range(30))))
    assert (await world.texts("переводчики"))[0] == "Я говорил с переводчиком"


def test_every_snowball_language_has_its_words():
    for language in languages.all_languages()[1:]:
        assert all((language.changes, language.news, language.no_longer, language.past)), language.name
        assert min(map(len, language.changes)) >= languages.START, language.name
    known = {language.name for language in languages.all_languages() if len(language.stop_words) > 30}
    assert set(Stemmer.algorithms()) - known <= {"english", "dutch_porter"}


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text(max_size=30))
def test_any_text_is_split_alike_with_and_without_accents(text):
    assert [word for spelling in words.spelled(text) for word in words.split(spelling)] == words.split(text)
    for term in parse_query(text, date(2026, 9, 1)).terms:
        for language in term.languages:
            assert '"' not in languages.stem(term.spelling, language)
