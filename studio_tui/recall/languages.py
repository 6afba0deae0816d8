"""Which Snowball languages a text may be in, and the stems of its words there.

Nothing here is stored in the index, so the word lists and PyStemmer may change without a rebuild.
"""

import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import Stemmer  # type: ignore[import-not-found]

from studio_tui.recall import english, words

SURE = 2
"""So many stop words of one language show that a text is in it. A single one may be a name, as Kim is."""
START = 4
"""No word of change is listed with fewer letters."""


@dataclass(frozen=True, eq=False)
class Language:
    """One entry of `languages.toml`, which explains the fields."""

    name: str
    scripts: tuple[str, ...]
    stop_words: frozenset[str]
    negations: frozenset[str]
    changes: tuple[str, ...] = ()
    news: frozenset[str] = frozenset()
    no_longer: frozenset[str] = frozenset()
    past: frozenset[str] = frozenset()
    prefixes: tuple[str, ...] = ()


ENGLISH = Language("porter", ("LATIN",), english.FUNCTION_WORDS, english.NEGATIONS)
"""Porter's stemmer is the one that the index itself uses."""


@dataclass(frozen=True, slots=True)
class Guess:
    """How many different stop words of each language a text has, among its words of one script."""

    counts: dict[Language, int]

    @property
    def most(self) -> int:
        return max(self.counts.values(), default=0)

    @property
    def best(self) -> list[Language]:
        """The languages with the most stop words. It is empty if there are none."""
        most = self.most
        return [language for language, count in self.counts.items() if count == most > 0]

    @property
    def possible(self) -> list[Language]:
        """The best and their close rivals, since related languages share most stop words."""
        if self.best == [ENGLISH]:
            return [ENGLISH]
        most = self.most
        return [language for language, count in self.counts.items() if count >= most - 1]


def guess(spellings: Iterable[str], script: str) -> Guess:
    """The guess for one script, so that a text may mix Russian with English."""
    listed = _languages_by_stop_word(script)
    counts = dict.fromkeys(_written_in(script), 0)
    for word in listed.keys() & spellings:
        for language in listed[word]:
            counts[language] += 1
    return Guess(counts)


def script_of(word: str) -> str:
    return "LATIN" if word.isascii() else unicodedata.name(word[0], "").partition(" ")[0]


def possible_in(spellings: list[str]) -> set[Language]:
    """The languages that a text may be in, whatever scripts it uses."""
    return {language for script in scripts_of(spellings) for language in guess(spellings, script).possible}


def scripts_of(spellings: list[str]) -> set[str]:
    return {"LATIN"} if "".join(spellings).isascii() else set(map(script_of, spellings))


@cache
def all_stop_words() -> frozenset[str]:
    return english.STOP_WORDS.union(*(language.stop_words for language in all_languages()))


@cache
def change_starts() -> frozenset[str]:
    """The first `START` letters of every language's words of change."""
    return frozenset(word[:START] for language in all_languages() for word in language.changes)


@cache
def all_news() -> frozenset[str]:
    """Every language's words of news, and for "no longer"."""
    return frozenset().union(*(language.news | language.no_longer for language in all_languages()))


@cache
def all_negations() -> frozenset[str]:
    return frozenset().union(*(language.negations for language in all_languages()))


@lru_cache(maxsize=20_000)
def stem(spelling: str, language: Language) -> str:
    """A word's stem, without accents. Each call makes its own stemmer, as threads may not share one."""
    return words.fold(Stemmer.Stemmer(language.name, 0).stemWord(spelling))


@cache
def _written_in(script: str) -> list[Language]:
    return [language for language in all_languages() if script in language.scripts]


@cache
def _languages_by_stop_word(script: str) -> dict[str, list[Language]]:
    found = defaultdict(list)
    for language in _written_in(script):
        for word in language.stop_words:
            if script_of(word) == script:
                found[word].append(language)
    return dict(found)


@cache
def all_languages() -> list[Language]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    installed = Stemmer.algorithms()
    return [ENGLISH, *(_language(name, entry) for name, entry in entries.items() if name in installed)]


def _language(name: str, entry: dict[str, str]) -> Language:
    def spellings(field: str) -> frozenset[str]:
        """The listed words, also as they are typed without accents."""
        return frozenset(words.spelled(entry.get(field, "")) + words.split(entry.get(field, "")))

    return Language(
        name,
        scripts=tuple(entry["scripts"].split()),
        stop_words=spellings("stop_words") | spellings("negations"),
        negations=spellings("negations"),
        changes=tuple(words.split(entry.get("changes", ""))),
        news=spellings("news"),
        no_longer=spellings("no_longer"),
        past=spellings("past"),
        prefixes=tuple(words.split(entry.get("prefixes", ""))),
    )
