"""Every way in which a text can be stored, for a test in SQL that never drops a true match.

A match is a substring after `fold`, inside a JSON string. So `s` may be stored as `S` or `ſ`, `ss` as
one `ß`, `ü` as two characters, and a quote behind a backslash. A soft hyphen may stand between any two
letters. Anything at all may be a `\\u` escape, so callers let each cell that has one pass.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from itertools import groupby, pairwise
from typing import NamedTuple
from unicodedata import combining, normalize

from stores.db.query import like_literal
from stores.folding import fold
from stores.patterns import may_be_in, searcher

FOLDED_RANGES = (
    *(range(0x3100), range(0xA640, 0xAC00), range(0xF900, 0x11900), range(0x16E00, 0x16F00)),
    *(range(0x1D100, 0x1D200), range(0x1DF00, 0x1EA00), range(0x2F800, 0x2FB00)),
)
"""The code points that `fold` may change."""
_BLOCK = 64
_MOST_CHARACTERS = 40  # Whatever holds a text holds its start.
_LEAST_CHARACTERS = 4
_COMMON_FIRST = " eatonirslucdmhp,:.gfywb0123456789-vk_xjqz"
_ESCAPE_LETTERS = {"\b": "b", "\f": "f", "\n": "n", "\r": "r", "\t": "t", '"': '"', "/": "/", "\\": "\\"}
_UNSEEN = "\u00ad\u0307\u200b\u200c\u200d\u200e\u200f\u2060\ufe0f\ufeff"
"""The usual characters that `fold` drops, with the dot of a decomposed Turkish İ."""
_NOT_ASCII = r"[^\x01-\x7f]*"


class Prefilter:
    """The tests for one text: quick ones for cells that are all ASCII, and a pattern for any cell."""

    def __init__(self, text: str) -> None:
        self._folded = fold(text)[:_MOST_CHARACTERS]
        # A search stops at each occurrence of a pattern's first character, so a rare one makes it quicker.
        starts = self._folded[: 1 - _LEAST_CHARACTERS]
        self._rare_start = starts.index(max(starts, key=_rarity)) if starts else 0

    def likes(self) -> list[str] | None:
        """Patterns for LIKE, escaped by `^`, that all fit an ASCII cell with the text, if one can have it."""
        known = ["" if one in _ESCAPE_LETTERS or _is_unstorable(one) else one for one in self._folded]
        if not all(map(str.isascii, known)):
            return None
        return [_like(known[start:]) for start in dict.fromkeys((self._rare_start, 0))]

    def test(self, is_json: bool = True) -> Callable[[str], bool]:
        """The same test, for a cell that has been fetched. It must hold no lone surrogate."""
        return searcher(self.pattern(_any_of) + r"|\\u" * is_json)

    def block_test(self) -> Callable[[bytes], bool]:
        """A looser and quicker test, for the bytes of many JSON cells together."""
        return partial(may_be_in, self.pattern(_any_of, self._rare_start) + r"|\\u")

    def pattern(self, any_of: Callable[[str], str], start: int = 0) -> str:
        """A regular expression. `any_of` writes one that fits any one of the given characters."""
        pieces = []
        for before, character in pairwise(["", *self._folded[start:]]):
            if combining(character) or _is_unstorable(character):
                continue  # A mark may move or join its letter. What stands between the pieces allows for it.
            forms = any_of(_forms(character) + _ESCAPE_LETTERS.get(character, ""))
            if character in _ESCAPE_LETTERS:
                forms = rf"\\*{forms}"
            if marks := normalize("NFD", character)[1:]:
                forms += f"|.?{_NOT_ASCII}{any_of(''.join(map(_forms, marks)))}"
            # A Greek iota may be stored as a part of any vowel before it.
            may_be_merged = before + character in _unfoldings().pairs or character == "ι"
            pieces.append(f"(?:{forms})?" if may_be_merged else f"(?:{forms})")
        return _NOT_ASCII.join(pieces)


def exact_pattern(text: str, any_of: Callable[[str], str]) -> str:
    """A regular expression for a short plain cell that holds the text, where no test in Python follows."""
    pieces = []
    for before, character in pairwise(["", *fold(text)]):
        options = [any_of(_forms(character))]
        if len(parts := normalize("NFD", character)) > 1:
            options.append("".join(any_of(_forms(part)) for part in parts))
        if merged := "".join(one for one in _forms(character) if before and before + character in fold(one)):
            options.append(f"(?<={any_of(merged)})")  # The second `s` of `ß` has been read already.
        pieces.append(f"(?:{'|'.join(options)})")
    return f"{any_of(_UNSEEN)}*".join(pieces)


def _any_of(characters: str) -> str:
    escapes = "".join(f"\\U{ord(one):08x}" for one in characters)
    return f"[{escapes}]"


def _rarity(character: str) -> int:
    is_spelled_otherwise = character in _ESCAPE_LETTERS or combining(character) or _is_unstorable(character)
    return -1 if is_spelled_otherwise else (_COMMON_FIRST + character).index(character)


def _is_unstorable(character: str) -> bool:
    """Whether it is always a `\\u` escape, or is U+FFFD, which we read for bytes that are not UTF-8."""
    is_control = character < " " and character not in _ESCAPE_LETTERS
    return is_control or character in "\ufffd\ufffe\uffff" or "\ud800" <= character <= "\udfff"


def _like(characters: list[str]) -> str:
    """An empty string among the characters stands for any run."""
    runs = ("".join(run) for is_known, run in groupby(characters, bool) if is_known)
    return "%".join(["", *map(like_literal, runs), ""])


def _forms(character: str) -> str:
    return character + _unfoldings().sources.get(character, "")


class _Unfoldings(NamedTuple):
    sources: dict[str, str]
    """For each character, the others that have it in their folded form."""
    pairs: set[str]
    """Two folded characters that one stored character may stand for, as `ß` does for `ss`."""


@cache
def _unfoldings() -> _Unfoldings:
    found = _Unfoldings(defaultdict(str), set())
    for codes in FOLDED_RANGES:
        for start in codes[::_BLOCK]:
            block = "".join(map(chr, range(start, start + _BLOCK)))
            for character in block if fold(block) != block else ():
                if (folded := fold(character)) != character:
                    found.pairs.update(map("".join, pairwise(folded)))
                    for part in set(folded):
                        found.sources[part] += character
    return found
