"""What a query asks for: its terms, and the period that it names. No query is ever FTS5 syntax."""

import re
from calendar import monthrange
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from studio_tui.recall import english, words

MAX_TERMS = 64

_MONTHS = [name[:3] for name in english.MONTHS.split()]
_MONTH = rf"(?P<month>{'|'.join([*english.MONTHS.split(), *_MONTHS])})\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_DATES = [
    re.compile(rf"(?<![\w-]){pattern}", re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?\b",
        rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
        rf"{_MONTH},? (?:of )?{_YEAR}",
        rf"(?:in|of|during|last|early|late) {_MONTH}",
        rf"(?:in|of|during|summer|winter|spring|autumn|fall) {_YEAR}",
    )
]
_DAYS_AGO = {"yesterday": (1, 1), "last week": (14, 1), "last month": (62, 1)}
_PARTICLES = re.compile("[\u3041-\u3096私何的了是我你您他她们吗呢吧在和有对什么哪这那个请]+")
_HANGUL = re.compile("[\uac00-\ud7a3]")
_IDENTIFIER = re.compile(r"(?=.*\d)(?!(?:19|20)\d\d$).{4}")


@dataclass(frozen=True, slots=True)
class Term:
    word: str
    forms: tuple[str, ...]
    vague: bool

    @property
    def expression(self) -> str:
        return " OR ".join(f'"{form}"' for form in self.forms)

    @property
    def is_identifier(self) -> bool:
        return bool(_IDENTIFIER.match(self.word))


@dataclass(frozen=True, slots=True)
class Period:
    label: str
    first: date
    last: date


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    terms: list[Term]
    period: Period | None
    asks_when: bool


def parse_query(text: str, today: date) -> Query:
    period = _period(text, today)
    dating = set(words.split(period.label)) if period else set()
    terms: dict[tuple[str, ...], Term] = {}
    said = dict.fromkeys(words.split(text))
    is_english = any(len(word) > 2 for word in english.STOP_WORDS.intersection(said))
    for word in said:
        if words.UNSPACED_RUN.match(word):
            found = _unspaced_terms(word)
        elif word in english.STOP_WORDS:
            continue
        else:
            is_slight = not (is_english and word.isascii()) and _is_slight(word, text)
            vague = is_slight or word in english.VAGUE_WORDS or word in dating
            found = [Term(word, english.forms_of(word), vague)]
        for term in found:
            if term.forms not in terms or not term.vague:
                terms[term.forms] = term
    kept = sorted(terms.values(), key=lambda term: (not term.is_identifier, term.vague))[:MAX_TERMS]
    return Query(text, kept, period, bool(english.ASKS_WHEN.search(text)))


def _is_slight(word: str, text: str) -> bool:
    """In any language, a word of a letter or two mostly serves the grammar. Not so `TV` or `A4`."""
    is_acronym = len(word) == 2 and word != word.upper() and word.upper() in text
    is_short = len(word) <= 2 or sum(map(str.isalpha, word)) == 1  # vowel signs are no letters
    return is_short and not is_acronym and not any(map(str.isdigit, word))


def _unspaced_terms(run: str) -> list[Term]:
    """Pairs that reach into a particle are rarely words, so they are vague, like single characters."""
    stems = [run[:2]] if _HANGUL.match(run) else _PARTICLES.split(run)
    telling = {gram for stem in stems if stem for gram in words.pairs(stem) or [stem]}
    grams = dict.fromkeys([*words.pairs(run), *"".join(stems)] or [run])
    return [Term(gram, (gram,), gram not in telling) for gram in grams]


def _period(text: str, today: date) -> Period | None:
    for pattern in _DATES:
        if found := pattern.search(text):
            with suppress(ValueError):  # no such day
                return _dated(found, today)
    for label, (first, last) in _DAYS_AGO.items():
        if label in text.lower():
            return Period(label, today - timedelta(first), today - timedelta(last))
    return None


def _dated(found: re.Match[str], today: date) -> Period:
    year, month, day = map(found.groupdict().get, ("year", "month", "day"))
    if not month:
        return Period(found[0], date(int(found["year"]), 1, 1), date(int(found["year"]), 12, 31))
    number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
    first = date(int(year) if year else today.year - (number > today.month), number, int(day or 1))
    return Period(found[0], first, first if day else first.replace(day=monthrange(first.year, number)[1]))
