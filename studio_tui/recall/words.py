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
_ACCENTS = re.compile("[\u0300-\u036f\ufe00-\ufe0f]")
_WORD = re.compile(r"[0-9a-z\x80-\U0010ffff]+")


def searchable(text: str) -> str:
    """The text as FTS5 is given it. Unspaced scripts become single characters and overlapping pairs."""
    return text if text.isascii() else _NOT_ASCII.sub(lambda run: _searchable_run(run[0]), text)


def split(text: str) -> list[str]:
    """Lower-case words without accents. A run of an unspaced script is one word."""
    if not text.isascii():
        text = UNSPACED_RUN.sub(r" \g<0> ", _NOT_ASCII.sub(lambda run: _fold(run[0]), text))
    return _WORD.findall(text.lower())


def spelled(text: str) -> list[str]:
    """The words of `split` with their accents, which stemmers need."""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: _without_punctuation(run[0]), text)
        text = UNSPACED_RUN.sub(r" \g<0> ", unicodedata.normalize("NFC", text).replace("İ", "i"))
    return _WORD.findall(text.lower())


def listed(text: str) -> frozenset[str]:
    """The words of a list that is written with spaces between them."""
    return frozenset(text.split())


def fold(spelling: str) -> str:
    """One word of `spelled` as `split` gives it."""
    return spelling if spelling.isascii() else _fold(spelling)


def pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def storable(text: str) -> str:
    """The text with its lone surrogates escaped, since SQLite holds only valid UTF-8."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


@lru_cache(maxsize=4096)
def _searchable_run(run: str) -> str:
    return UNSPACED_RUN.sub(lambda found: f" {' '.join([*found[0], *pairs(found[0])])} ", _fold(run))


def _fold(run: str) -> str:
    decomposed = unicodedata.normalize("NFKD", _without_punctuation(run))
    return unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed.casefold()))


def _without_punctuation(run: str) -> str:
    if run.isalpha():
        return run
    return "".join([" " if unicodedata.category(one)[0] in "PSZC" else one for one in run])
