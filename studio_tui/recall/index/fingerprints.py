"""Recognising forgotten text wherever it is repeated, without keeping it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple
from zlib import crc32

from studio_tui.core.text.identifiers import identifiers_in
from studio_tui.core.text.secrets import MASK, find_secrets
from studio_tui.recall import english, words
from studio_tui.recall.passages import digest_of

MARK = "[forgotten]"
MIN_WORDS = 4
"""Shorter runs of words are everyone's, unless they hold a figure or are all that was said."""
MIN_LETTERS = 5
"""One or two words with fewer, such as `No` or `2`, say nothing away from their place."""
MIN_SECRET = 4
ECHOES = {"i": "you", "me": "you", "my": "your", "am": "are", "m": "re", "we": "you", "our": "your"}
"""Agents say a user's words back to them in the second person."""

Phrase = tuple[str, ...]

_LEAD = 3
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_IN_NUMBER = r"(?<=\d)(?:[.:](?=\d)|,(?=\d{1,3}(?!\d)))"
_WORD = re.compile(rf"[{words.UNSPACED}]|(?:[^\W_{words.UNSPACED}]++|[{_MARKS}]|{_IN_NUMBER})+")
_JOINT = re.compile(rf"[^{words.UNSPACED}][-'’_@./][^{words.UNSPACED}]")
_THOUSANDS = re.compile(r",(?=\d{3})")
_CLAUSE_END = re.compile(r"[,;:]\s|[，、；：]")
_FIGURE = re.compile(r"(?=.*\d).{3}")
_DENSE = re.compile("[\u3400-\u9fff\uac00-\ud7a3]")
_COMMON = english.STOP_WORDS | english.VAGUE_WORDS | english.REPLIES | {MASK.strip("[]")}


class Fingerprint(NamedTuple):
    lead: int
    """One byte of the hash of the first letters: enough to skip most places, too little to tell them."""
    length: int
    """In letters. With 0, the digest is that of one passage, and the lead is a hash of its conversation."""
    digest: int


def phrases_of(text: str) -> set[Phrase]:
    """The whole text, its sentences, clauses and identifiers, and each run of words around a figure."""
    found = {_phrase(text)}
    for part in text.split(MARK):
        for sentence in words.SENTENCE_END.split(part):
            said = _phrase(sentence)
            if len(said) >= MIN_WORDS - 1 or (_has_figure(said) and len("".join(said)) > 5):
                found.add(said)
            found |= {one for one in map(_phrase, _CLAUSE_END.split(sentence)) if len(one) >= MIN_WORDS}
            runs = (said[start : start + MIN_WORDS] for start in range(len(said) - MIN_WORDS + 1))
            found |= set(filter(_has_figure, runs))
    return {*filter(_is_telling, found), *_identifiers(text)}


def whole_phrases_of(texts: Iterable[str]) -> set[Phrase]:
    """Each text as one phrase, which only a repeat of all of it matches."""
    return set(filter(_is_telling, map(_phrase, texts)))


def fingerprint(phrase: Sequence[str]) -> Fingerprint:
    letters = "".join(phrase)
    return Fingerprint(_lead(letters[:_LEAD]), len(letters), digest_of(letters))


def of_passage(ref: str, digest: int) -> Fingerprint:
    return Fingerprint(conversation_lead(ref), 0, digest)


def conversation_lead(ref: str) -> int:
    return crc32(words.storable(ref).encode())


class Mask:
    """Replaces fingerprinted phrases, whatever their case, spacing and punctuation. It cuts no word."""

    def __init__(self, fingerprints: Iterable[tuple[int, int, int]]) -> None:
        self._known = set(fingerprints)
        self._lengths: dict[int, set[int]] = defaultdict(set)
        self._passages: dict[int, int] = {}
        for lead, length, digest in self._known:
            if length:
                self._lengths[lead].add(length)
            else:
                self._passages[digest] = lead

    def __bool__(self) -> bool:
        return bool(self._known)

    def hides(self, digest: int) -> bool:
        """Whether this is a forgotten passage itself, which may be too slight to have a phrase."""
        return digest in self._passages

    def passages_in(self, ref: str) -> set[int]:
        """The digests of a conversation's forgotten passages."""
        wanted = conversation_lead(ref)
        return {digest for digest, lead in self._passages.items() if lead == wanted}

    def __call__(self, text: str) -> str:
        """Empty if nothing else is left."""
        if not self._lengths:
            return text
        places = list(_WORD.finditer(text))

        def is_joined(at: int) -> bool:
            """To the word before it, as in `Bob's`."""
            return 0 < at < len(places) and bool(
                _JOINT.fullmatch(text, places[at - 1].end() - 1, places[at].start() + 1)
            )

        runs: list[list[int]] = []
        for start, stop in self._repeats([_normal(place[0]) for place in places]):
            if not runs or runs[-1][1] < start:
                while is_joined(start):
                    start -= 1
                runs.append([start, start])
            stop = max(runs[-1][1], stop)
            while is_joined(stop):
                stop += 1
            runs[-1][1] = stop
        for start, stop in reversed(runs):
            text = text[: places[start].start()] + MARK + text[places[stop - 1].end() :]
        return text if not runs or _WORD.search(text.replace(MARK, "")) else ""

    def _repeats(self, said: list[str]) -> Iterator[tuple[int, int]]:
        letters, offsets = "".join(said), list(accumulate(map(len, said), initial=0))
        word_at = {offset: word for word, offset in enumerate(offsets)}
        for start, offset in enumerate(offsets):
            for length in self._lengths.get(_lead(letters[offset : offset + _LEAD]), ()):
                if (stop := word_at.get(offset + length)) and fingerprint(said[start:stop]) in self._known:
                    yield start, stop


def _identifiers(text: str) -> Iterator[Phrase]:
    """A code or a secret is one word, however it is grouped. An address keeps its words."""
    for secret in find_secrets(text):
        if len(letters := "".join(_phrase(secret.value))) >= MIN_SECRET:
            yield (letters,)
    for identifier in identifiers_in(text, when_in_doubt=True):
        yield _phrase(identifier) if "@" in identifier else ("".join(_phrase(identifier)),)


def _is_telling(phrase: Phrase) -> bool:
    """Whether a repeat of it says the same, unlike that of `Yes`, `I do not` or `2.5`."""
    own = "".join(word for word in phrase if word not in _COMMON)
    spaced = sum(not words.UNSPACED_RUN.match(word) for word in phrase)
    return bool(own) and (spaced >= MIN_WORDS - 1 or len(own) + len(_DENSE.findall(own)) >= MIN_LETTERS)


def _phrase(text: str) -> Phrase:
    return tuple(filter(None, map(_normal, _WORD.findall(text))))


def _normal(word: str) -> str:
    folded = word.lower() if word.isascii() else "".join(words.split(word))
    return _THOUSANDS.sub("", folded) if "," in folded else ECHOES.get(folded, folded)


def _lead(letters: str) -> int:
    return crc32(letters.encode()) & 0xFF


def _has_figure(phrase: Phrase) -> bool:
    return any(map(_FIGURE.match, phrase))
