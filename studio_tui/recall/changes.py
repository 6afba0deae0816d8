"""What a message says has changed, as "I moved from Lyon to Oslo" replaces Lyon.

English is read by its phrases. In other languages, the words near a word of change are taken.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from studio_tui.recall import english, languages, statements, words
from studio_tui.recall.languages import ENGLISH, Language

NEAR = 3
"""So many content words after or before a word of change may name what it is about."""

_SWITCHES = words.listed("""
    changed downgraded migrated moved moving postponed relocated renamed rescheduled resigned switched
    switching transferred updated upgraded
""")
_ENDS = words.listed(
    "canceled cancelled closed ditched divorced dropped left quit replaced replaces sold stopped swapped"
)
_NEWS = words.listed("actually correction currently new now nowadays update")
REPLACING_WORDS = (
    _SWITCHES
    | _ENDS
    | words.listed("""
    anymore broke broken correction don dont gave given instead longer more not obsolete outdated retired rid
    split wrong
""")
)
"""An English sentence that replaces something has one of these, or a regular form of one."""


def _either(choices: Iterable[str]) -> str:
    return rf"\b(?:{'|'.join(sorted(choices))})\b"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_COMMON_WORDS = words.listed("don dont more not")
_TELLING_WORDS = (REPLACING_WORDS | _NEWS) - _COMMON_WORDS
_COMMON_WORD_PHRASES = ", not ", " any more", "t use ", "stop using "
_CLAUSE_END = _pattern(r"[,;:!](?! not )|\b(?:and|but|because|so|since|when|now)\b")
# Each pattern is looked for in one clause. Its group holds the words that name the old thing.
_NAMES_OLD_THING = [
    _pattern(rf"{_either(_SWITCHES)}.*?\b(?:from|out of) (.+?)(?: to |$)"),
    _pattern(
        rf"(?:{_either(_ENDS)}|\b(?:stop using|(?:gave|given) up|rid of|(?:broken?|split) up with)|, not)"
        r" (?!to |in |at |on |by )(.+?)(?: (?:to|in|at|on|for|with) |$)"
    ),
    _pattern(r"\b(?:no longer|instead of|(?:do not|don['’]?t) use) (.+)"),
    _pattern(r"\b(?:I|we) (?:do not|don['’]?t|am not|are not) (.+) any ?more\b"),
    _pattern(r"(\S+(?: \S+){0,2}) (?:(?:is|are) (?:no longer|outdated|obsolete|wrong)|(?:has )?retired)\b"),
]
_ANNOUNCES = _pattern(rf"{_either(_SWITCHES)}|\b(?:no longer|any ?more|correction)\b")
_NAME_OR_FIGURE = re.compile(r"(?<=[\w,] )[A-ZÀ-Þ]\w+|\b\w*\d\w*")


@dataclass(frozen=True, slots=True)
class Names:
    """Words that can name something, with their stems in each language that their text may be in."""

    spellings: frozenset[str]
    stems: frozenset[str]

    def overlap(self, other: "Names") -> bool:
        return not self.stems.isdisjoint(other.stems)


def names_among(spellings: Iterable[str], text: str) -> Names:
    """The names among these words of a text."""
    kept = frozenset(word for word in spellings if len(word) > 2) - english.STOP_WORDS - english.VAGUE_WORDS
    possible = {ENGLISH, *languages.possible_in(words.spelled(text))} if kept else ()
    return Names(kept, frozenset(languages.stem(word, language) for word in kept for language in possible))


def may_change(text: str) -> bool:
    """A quick test that most texts fail. Those replace nothing and have no news."""
    folded = words.without_accents(text)
    said = set(words.spelled(folded))
    return (
        not said.isdisjoint(_TELLING_WORDS)
        or not said.isdisjoint(languages.all_news())
        or any(phrase in folded for phrase in _COMMON_WORD_PHRASES)
        or not languages.change_starts().isdisjoint([word[: languages.START] for word in said])
    )


def replaced_by(text: str) -> Names:
    """The words that may name what the text replaces. In the example they are Lyon, and Oslo too."""
    found: list[str] = []
    for sentence, possible in _changing_sentences(text):
        found += _replaced_in_english(sentence)
        said = [] if possible == {ENGLISH} else _content(sentence)
        for place, word in enumerate(said):
            if _is_foreign_change(word, possible):
                found += said[:place][-NEAR:] + said[place + 1 :][:NEAR]
    return names_among(found, text)


def renewed_by(text: str) -> Names:
    """The words about which the text has news, such as "address" in "my new address", or "moved" itself."""
    found: list[str] = []
    for sentence, possible in _changing_sentences(text):
        markers = _SWITCHES.union(_NEWS, *(language.news for language in possible))
        said = _content(sentence)
        for place, word in enumerate(said):
            before, after = said[:place][-2:], said[place + 1 :][:2]
            if word == "new":
                found += after
            elif word in markers or _is_foreign_change(word, possible):
                found += [*before, word, *after]
    return names_among(found, text)


def english_markers(said: Iterable[str]) -> list[str]:
    """The English words among these that announce a change."""
    return sorted(word for word in said if word in _SWITCHES or word in _NEWS)


def _changing_sentences(text: str) -> Iterator[tuple[str, set[Language]]]:
    """Each sentence that may change something, with the languages that the text may be in."""
    if may_change(text):
        possible = languages.possible_in(words.spelled(text))
        for sentence in filter(may_change, statements.assertions(text)):
            yield sentence, possible


def _is_foreign_change(word: str, possible: set[Language]) -> bool:
    return any(words.fold(word).startswith(language.changes) for language in possible)


def _replaced_in_english(sentence: str) -> list[str]:
    found = []
    for clause in _CLAUSE_END.split(sentence):
        for pattern in _NAMES_OLD_THING:
            if old_thing := pattern.search(clause):
                found += _content(old_thing[1])[:NEAR]
    if _ANNOUNCES.search(sentence):
        found += words.spelled(" ".join(_NAME_OR_FIGURE.findall(sentence)))
    return found


def _content(text: str) -> list[str]:
    return statements.content_words(words.spelled(text))
