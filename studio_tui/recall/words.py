"""Text to the words that are indexed. FTS5 only splits and stems ASCII; the rest is done here."""

import re
import unicodedata
from functools import lru_cache

UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Myanmar, Khmer
    "\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003ffff"
)
"""Scripts whose words are not set apart by spaces, or carry their particles, as in Korean."""

UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")

_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_SEPARATOR = re.compile(r"[^\w\x00-\x7f]+")
_ACCENTS = re.compile("[\u0300-\u036f\ufe00-\ufe0f]")
_WORD = re.compile(r"[0-9a-z\x80-\U0010ffff]+")
_ASCII_WORDS = "".join(one.lower() if one.isalnum() else " " for one in map(chr, range(128)))
"""A table for `str.translate` that lowers letters and blanks the rest. It is much faster than `_WORD`."""


def searchable(text: str) -> str:
    """The text as FTS5 is given it. Unspaced scripts become single characters and overlapping pairs."""
    return text if text.isascii() else _NOT_ASCII.sub(lambda run: _searchable_run(run[0]), text)


def split(text: str) -> list[str]:
    """Lower-case words without accents. A run of an unspaced script is one word."""
    if text.isascii():
        return text.translate(_ASCII_WORDS).split()
    text = UNSPACED_RUN.sub(r" \g<0> ", _NOT_ASCII.sub(lambda run: _fold(run[0]), text))
    return _WORD.findall(text.lower())


def spelled(text: str) -> list[str]:
    """The words of `split` with their accents, which stemmers need."""
    if text.isascii():
        return split(text)
    text = _SEPARATOR.sub(lambda found: _without_punctuation(found[0]), text)
    text = UNSPACED_RUN.sub(r" \g<0> ", unicodedata.normalize("NFC", text).replace("İ", "i"))
    return _WORD.findall(text.lower())


def listed(text: str) -> frozenset[str]:
    """The words of a list that is written with spaces between them."""
    return frozenset(text.split())


@lru_cache(maxsize=10_000)
def fold(spelling: str) -> str:
    """One word of `spelled` as `split` gives it."""
    return spelling if spelling.isascii() else _fold(spelling)


def without_accents(text: str) -> str:
    """A whole text in lower case and without accents, in which the words of `split` can be looked for."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()))


def pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def storable(text: str) -> str:
    """The text with its lone surrogates escaped, since SQLite holds only valid UTF-8."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


@lru_cache(maxsize=4096)
def _searchable_run(run: str) -> str:
    return UNSPACED_RUN.sub(lambda found: f" {' '.join([*found[0], *pairs(found[0])])} ", _fold(run))


def _fold(run: str) -> str:
    return without_accents(_without_punctuation(run))


def _without_punctuation(run: str) -> str:
    if run.isalpha():
        return run
    return "".join([" " if unicodedata.category(one)[0] in "PSZC" else one for one in run])
