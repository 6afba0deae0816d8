"""What a query asks for: its terms, and the period that it names. No query is ever FTS5 syntax."""

import re
from dataclasses import dataclass
from datetime import date

from studio_tui.core.text.identifiers import is_identifier
from studio_tui.recall import english, languages, words
from studio_tui.recall.languages import ENGLISH, SURE, Guess, Language
from studio_tui.recall.searching.periods import AskedPeriod, find_period
from studio_tui.recall.searching.topics import related_words

MAX_TERMS = 64

_PARTICLES = re.compile("[\u3041-\u3096私何的了是我你您他她们吗呢吧在和有对什么哪这那个请]+")
_HANGUL = re.compile("[\uac00-\ud7a3]")


@dataclass(frozen=True, slots=True)
class Term:
    word: str
    """The word as the index has it, without accents."""
    spelling: str
    forms: tuple[str, ...]
    """The words that count as this one in English."""
    vague: bool
    """Whether it adds to a score without making a chunk relevant."""
    related: tuple[str, ...] = ()
    languages: tuple[Language, ...] = ()
    """The languages other than English in which its inflections are looked for."""
    may_be_stop_word: bool = False
    """Whether it is a stop word of a language that the query is too short to confirm, as `hat` is."""

    @property
    def is_identifier(self) -> bool:
        return is_identifier(self.word)


@dataclass(frozen=True, slots=True)
class RecallQuery:
    text: str
    terms: list[Term]
    period: AskedPeriod | None
    asks_when: bool
    asks_past: bool
    """Whether it asks for an earlier state, as "my previous address" does."""

    @property
    def asks_present(self) -> bool:
        """Whether the newest fact is wanted. That is so unless the query asks about another time."""
        is_dated = self.period is not None and not english.PRESENT_TENSE.search(self.text)
        return not (self.asks_past or is_dated)


def parse_query(text: str, today: date) -> RecallQuery:
    period = find_period(text, today)
    spellings = list(dict.fromkeys(words.spelled(text)))
    past_words = {
        word for one in languages.possible_in(spellings) for word in one.past.intersection(spellings)
    }
    asks_past = bool(past_words) or _asks_past_in_english(text)
    time_words = set(words.split(period.label)) if period else set()
    if asks_past:
        time_words.update(map(words.fold, past_words), english.PAST_WORDS)
        time_words.update(words.split(" ".join(english.REFERENCE_POINT.findall(text))))
    guesses = {script: languages.guess(spellings, script) for script in map(languages.script_of, spellings)}
    terms: dict[tuple[str, ...], Term] = {}
    for spelling in spellings:
        for term in _terms_of(spelling, guesses[languages.script_of(spelling)], text, time_words):
            if term.forms not in terms or not term.vague:
                terms[term.forms] = term
    kept = sorted(terms.values(), key=lambda term: (not term.is_identifier, term.vague))[:MAX_TERMS]
    return RecallQuery(text, kept, period, bool(english.ASKS_WHEN.search(text)), asks_past)


def _asks_past_in_english(text: str) -> bool:
    return bool(
        english.ASKS_PAST.search(text) or (english.EARLIER.search(text) and english.PAST_TENSE.search(text))
    )


def _terms_of(spelling: str, guess: Guess, text: str, time_words: set[str]) -> list[Term]:
    """The terms for one word of the query: none for a stop word, and several for an unspaced script."""
    may_be_english = ENGLISH in guess.best or not guess.best
    if may_be_english and spelling in english.STOP_WORDS:
        return []
    is_listed = any(spelling in language.stop_words for language in guess.best)
    is_sure = guess.most >= SURE and not may_be_english
    if is_listed and (is_sure or not spelling.isascii()):
        return []
    terms = []
    for word in words.split(spelling):
        if words.UNSPACED_RUN.match(word):
            terms += _unspaced_terms(word)
            continue
        is_short = guess.best != [ENGLISH] and _is_short(word, text)
        is_inflected = not (is_short or is_listed or any(map(str.isdigit, word)))
        terms.append(
            Term(
                word,
                spelling,
                forms=english.forms_of(word),
                vague=is_short or is_listed or word in english.VAGUE_WORDS or word in time_words,
                related=related_words(word) if may_be_english else (),
                languages=_other_languages(spelling, guess) if is_inflected else (),
                may_be_stop_word=is_listed and not is_short,
            )
        )
    return terms


def _other_languages(spelling: str, guess: Guess) -> tuple[Language, ...]:
    """The languages to stem a word in. One with accents is foreign even in an English query."""
    is_foreign = guess.possible == [ENGLISH] and not spelling.isascii()
    possible = guess.counts if is_foreign else guess.possible
    return tuple(language for language in possible if language is not ENGLISH)


def _is_short(word: str, text: str) -> bool:
    """Whether a word has a letter or two, and so mostly serves the grammar. `TV` and `A4` do not."""
    is_acronym = len(word) == 2 and word != word.upper() and word.upper() in text
    is_short = len(word) <= 2 or sum(map(str.isalpha, word)) == 1  # Vowel signs are no letters.
    return is_short and not is_acronym and not any(map(str.isdigit, word))


def _unspaced_terms(run: str) -> list[Term]:
    """A run's pairs and single characters. The latter are vague, as are pairs that reach into a particle."""
    stems = [run[:2]] if _HANGUL.match(run) else _PARTICLES.split(run)
    telling = {gram for stem in stems if stem for gram in words.pairs(stem) or [stem]}
    grams = dict.fromkeys([*words.pairs(run), *"".join(stems)] or [run])
    return [Term(gram, gram, (gram,), vague=gram not in telling) for gram in grams]
