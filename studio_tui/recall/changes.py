"""What a message says has changed, as "I moved from Lyon to Oslo" replaces Lyon.

English is read by its phrases. In other languages, the words near a word of change are taken.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from studio_tui.recall import english, languages, statements, words
from studio_tui.recall.languages import ENGLISH, Language

NAMING_WORDS = 3
"""So many content words after or before a word of change may name what it is about."""

_SWITCHES = words.listed("""
    changed downgraded migrated migrating moved moving postponed relocated relocating renamed rescheduled
    resigned switched switching transferred updated upgraded
""")
_REQUESTS = words.listed("change move rename replace swap switch update")
_SPANS = words.listed("""
    booked commuted cycled hiked lasted lived opened ranged sailed shipped stayed traveled travelled walked
    worked
""")
"""After these, "from … to" is a way or a stretch of time. After another verb it is a change."""
_ENDS = words.listed("""
    abandoned canceled cancelled closed deleted disregard ditched divorced dropped dumped ended forget ignore
    leaving left quit quitting replaced replaces replacing scrap scrapped scratch sold stopped swapped traded
    uninstalled
""")
_ENDED = words.listed("dead expired fired gone history invalid obsolete outdated over retired wrong")
_NEWS = words.listed("actually correction currently new now nowadays update")
_PHRASE_WORDS = words.listed("""
    anymore broke broken bye died don done dont formerly gave given goodbye instead laid last longer more not
    passed previously rather rid split used
""")
REPLACING_WORDS = _SWITCHES | _REQUESTS | _ENDS | _ENDED | _PHRASE_WORDS | {"correction", "from", "now"}
"""An English sentence that replaces something has one of these."""


def _either(choices: Iterable[str]) -> str:
    return rf"\b(?:{'|'.join(sorted(choices))})\b"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_COMMON_WORDS = words.listed("don done dont from last more not over used")
_TELLING_WORDS = (REPLACING_WORDS | _NEWS) - _COMMON_WORDS
_COMMON_WORD_PHRASE = re.compile(
    r"(?:^|[,.] )not |(?:any|no) more|t use |stop using |last day at|used to|done with"
    r"|over from|from .{1,80} to |(?:s|are) over"
)
_CLAUSE_END = _pattern(r"[,;:!](?!\d| not )|\b(?:and(?! I broke)|but|because|so|since|when|now)\b")
_NOT = r"(?:\bnot|n['’]t|\bdont)"
_OBJECT = r" (?!to |in |at |on |by )(.+?)(?: (?:to|in|at|on|for|with) |$)"
_SUBJECT = r"(\S+(?: \S+){0,2})"
# Each pattern is looked for in one clause. Its group holds the words that name the old thing.
_NAMES_OLD_THING = [
    _pattern(rf"{_either(_SWITCHES)}.*?\b(?:from|off|out of) (.+?)(?: to |$)"),
    _pattern(rf"\b(?!{_either(_SPANS)})(?:\w\w\w+ed|brought|cut|gone|went)(?: \w+){{0,2}} from (.+?) to "),
    _pattern(rf"(?:{_either(_ENDS - {'traded'})}|\btraded(?: in)?+|, not){_OBJECT}"),
    _pattern(rf"\b(?:stop using|(?:gave|given) up|rid of|(?:broken?|split) up with|(?:good)?bye){_OBJECT}"),
    _pattern(r"\b(?:laid off|fired|retired|over) (?:from|by) (.+)"),
    _pattern(r"\b(?:no (?:longer|more)|instead of|rather than|done with|last day at) (.+)"),
    _pattern(r"\b(?:formerly|previously|used to) (.+)"),
    _pattern(rf"(?:{_NOT} use|\bstopped \w+ing) (.+)"),
    _pattern(rf"{_NOT} (.+) any ?(?:more|longer)\b"),
    _pattern(r"^not ((?:\S+ )?\S+)$"),
    _pattern(rf"{_SUBJECT}(?: is| are| was| were| been|['’]s) (?:no longer|{_either(_ENDS | _ENDED)})"),
    _pattern(
        rf"{_SUBJECT} (?:(?:closed|ended|expired|left|quit|retired)\W*$|fired me|broke up|died|passed away)"
    ),
]
_IS_UNREAL = _pattern(
    rf"\b(?:if|maybe|might|wish|considering|thinking (?:of|about))\b"
    rf"|(?:{_NOT}|\bnever) (?:yet )?{_either(_SWITCHES | _REQUESTS | _ENDS)}"
)
_OTHERS_CHANGE = _pattern(
    r"(?:my|our) (aunt|boss|brother|colleague|cousin|dad|daughter|father|friend|mom|mother|mum|neighbou?r"
    r"|parent|sister|son|uncle)s? (?!.*\b(?:I|me|we|us|my|our)\b)"
)
_MOVES_HOUSE = _pattern(
    r"\b(?:I|we)(?:['’]ve| have| just)* (?:moved|relocated)(?: (?:to|from|house)\b|[.,!])"
)
_CHANGED_SUBJECT = _pattern(r"(\w+) (?:is|was|has) ")
_ANNOUNCES = _pattern(rf"{_either(_SWITCHES | _REQUESTS)}|\b(?:no longer|any ?more|is now|instead)\b")
_NAME_OR_FIGURE = re.compile(r"(?<=[\w,] )[A-ZÀ-ÞΑ-ΩА-Я]\w+|\b\w*\d\w*")


@dataclass(frozen=True, slots=True)
class Names:
    """Words that can name something, with their stems in each language that their text may be in."""

    spellings: frozenset[str]
    stems: frozenset[str]

    def overlap(self, other: "Names") -> bool:
        return not self.stems.isdisjoint(other.stems)


def proper_names(text: str) -> list[str]:
    """The figures, and the words that have a capital in the middle of a sentence."""
    return words.spelled(" ".join(_NAME_OR_FIGURE.findall(text)))


def names_among(spellings: Iterable[str], text: str) -> Names:
    """The names among these words of a text. A short or vague word is one only as in "Go" or "9"."""
    said = frozenset(spellings) - english.STOP_WORDS
    if not said:
        return Names(said, said)
    kept = frozenset(word for word in said if len(word) > 2) - english.VAGUE_WORDS
    kept |= said.intersection(proper_names(text))
    possible = {ENGLISH, *languages.possible_in(words.spelled(text))}
    return Names(kept, frozenset(languages.stem(word, language) for word in kept for language in possible))


def may_change(text: str) -> bool:
    """A quick test that most texts fail. Those replace nothing and have no news."""
    folded = words.without_accents(text)
    said = set(words.spelled(folded))
    return (
        not said.isdisjoint(_TELLING_WORDS)
        or not said.isdisjoint(languages.all_news())
        or bool(_COMMON_WORD_PHRASE.search(folded))
        or not languages.change_starts().isdisjoint([word[: languages.START] for word in said])
    )


def replaced_by(text: str) -> Names:
    """The words that may name what the text replaces. In the example they are Lyon, and Oslo too."""
    found: list[str] = []
    for sentence, possible in _changing_sentences(text):
        found += _replaced_in_english(sentence)
        if possible != {ENGLISH}:
            found += _replaced_in_others(sentence, possible)
    return names_among(found, text)


def renewed_by(text: str) -> Names:
    """The words about which the text has news, such as "address" in "my new address", or "moved" itself."""
    found: list[str] = []
    for sentence, possible in _changing_sentences(text):
        markers = _SWITCHES.union(_NEWS, *(language.news for language in possible))
        if _MOVES_HOUSE.search(sentence):
            found += "live", "address"
        said = _content(sentence)
        for place, word in enumerate(said):
            before, after = said[:place][-2:], said[place + 1 :][:2]
            if word == "new":
                found += after
            elif word in markers or _is_foreign_change(word, possible):
                found += [*before, word, *after]
    return names_among(found, text)


def is_about_another(change: str, older: str) -> bool:
    """Whether it is a change of somebody whom the older text does not name, as in "My brother moved"."""
    whose = _OTHERS_CHANGE.match(change)
    return bool(whose and whose[1].lower() not in older.lower() and not statements.sentences(change)[1:])


def qualifiers(said: Iterable[str]) -> tuple[str, ...]:
    """The words among these that deny a statement or announce a change. Near-repeats have the same ones."""
    negations = languages.all_negations()
    return tuple(sorted({word for word in said if word in negations or word in _SWITCHES or word in _NEWS}))


def _changing_sentences(text: str) -> Iterator[tuple[str, set[Language]]]:
    """Each sentence that may change something, with the languages that the text may be in."""
    if may_change(text):
        possible = languages.possible_in(words.spelled(text))
        for sentence in filter(may_change, statements.assertions(text)):
            clauses = re.split(r"(?<=[,;]) (?!not )", sentence)
            yield " ".join(one for one in clauses if not _IS_UNREAL.search(one)), possible


def _is_foreign_change(word: str, possible: set[Language]) -> bool:
    return any(words.fold(word).startswith(language.changes) for language in possible)


def _replaced_in_english(sentence: str) -> list[str]:
    found = []
    for clause in _CLAUSE_END.split(sentence):
        for pattern in _NAMES_OLD_THING:
            if old_thing := pattern.search(clause):
                found += _content(old_thing[1])[:NAMING_WORDS]
    # One name may only be the scene, as in "I changed trains in Lyon". Two are the old and the new.
    names = proper_names(sentence)
    if subject := _CHANGED_SUBJECT.match(sentence):
        names += _content(subject[1])
    if "correction" in sentence.lower() or (len(names) > 1 and _ANNOUNCES.search(sentence)):
        found += names
    return found


def _replaced_in_others(sentence: str, possible: set[Language]) -> list[str]:
    spellings = words.spelled(sentence)
    negated = [one for one in possible if not one.negations.isdisjoint(spellings)]
    no_longer = {word for language in negated for word in language.no_longer}
    content = set(statements.content_words(spellings))
    said = [word for word in spellings if word in no_longer or (word in content and len(word) > 2)]
    found = []
    for place, word in enumerate(said):
        if word in no_longer or _is_foreign_change(word, possible):
            found += said[:place][-NAMING_WORDS:] + said[place + 1 :][:NAMING_WORDS]
    return found


def _content(text: str) -> list[str]:
    return statements.content_words(words.spelled(text))
