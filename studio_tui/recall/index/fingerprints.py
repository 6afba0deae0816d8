"""Recognising forgotten text wherever it is repeated, without keeping it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import NamedTuple
from zlib import crc32

from studio_tui.recall import words

MARK = "[forgotten]"
MIN_WORDS = 4
"""Shorter runs of words are everyone's, unless they hold a figure or are all that was said."""
ECHOES = {"i": "you", "me": "you", "my": "your", "am": "are", "m": "re", "we": "you", "our": "your"}
"""Agents say a user's words back to them in the second person."""

Phrase = tuple[str, ...]

_WORD = re.compile(rf"[{words.UNSPACED}]|(?:[^\W_{words.UNSPACED}]|[\u0300-\u036f])+")
_CLAUSE_END = re.compile(r"[,;:]\s|[，、；：]")
_FIGURE = re.compile(r"(?=.*\d).{3}")


class Fingerprint(NamedTuple):
    lead: int
    """One byte of the first word's hash: enough to skip most places, too little to tell the word."""
    length: int
    digest: int


def phrases_of(text: str) -> set[Phrase]:
    """The whole text, its sentences and clauses, and each run of words around a figure."""
    found = set()
    for part in text.split(MARK):
        for sentence in words.SENTENCE_END.split(part):
            said = _phrase(sentence)
            if len(said) >= MIN_WORDS - 1 or (_has_figure(said) and len("".join(said)) > 5):
                found.add(said)
            found |= {one for one in map(_phrase, _CLAUSE_END.split(sentence)) if len(one) >= MIN_WORDS}
            runs = (said[start : start + MIN_WORDS] for start in range(len(said) - MIN_WORDS + 1))
            found |= set(filter(_has_figure, runs))
    return (found | {_phrase(text)}) - {()}


def fingerprint(phrase: Sequence[str]) -> Fingerprint:
    digest = blake2b(" ".join(phrase).encode(), digest_size=8).digest()
    return Fingerprint(_lead(phrase[0]), len(phrase), int.from_bytes(digest, signed=True))


class Mask:
    """Replaces fingerprinted phrases, whatever their case, spacing and punctuation."""

    def __init__(self, fingerprints: Iterable[tuple[int, int, int]]) -> None:
        self._known = set(fingerprints)
        self._lengths: dict[int, set[int]] = defaultdict(set)
        for lead, length, _ in self._known:
            self._lengths[lead].add(length)

    def __bool__(self) -> bool:
        return bool(self._known)

    def __call__(self, text: str) -> str:
        """Empty if nothing else is left."""
        if not self._known:
            return text
        places = list(_WORD.finditer(text))
        said = [_normal(place[0]) for place in places]
        runs: list[list[int]] = []
        for start, word in enumerate(said):
            for length in self._lengths.get(_lead(word), ()):
                if fingerprint(phrase := said[start : start + length]) in self._known:
                    if not runs or runs[-1][1] < start:
                        runs.append([start, start])
                    runs[-1][1] = max(runs[-1][1], start + len(phrase))
        for start, stop in reversed(runs):
            text = text[: places[start].start()] + MARK + text[places[stop - 1].end() :]
        return text if not runs or _WORD.search(text.replace(MARK, "")) else ""


def _phrase(text: str) -> Phrase:
    return tuple(map(_normal, _WORD.findall(text)))


def _normal(word: str) -> str:
    folded = word.lower() if word.isascii() else "".join(words.split(word))
    return ECHOES.get(folded, folded)


def _lead(word: str) -> int:
    return crc32(word.encode()) & 0xFF


def _has_figure(phrase: Phrase) -> bool:
    return any(map(_FIGURE.match, phrase))
