"""Every way in which a text can be stored, for a test in SQL that never drops a true match.

A match is a substring after `fold`, inside a JSON string. So `s` may be stored as `S` or `ſ`, `ss` as
one `ß`, `ü` as two characters, and a quote behind a backslash. A soft hyphen may stand between any two
letters. Anything at all may be a `\\u` escape, so callers let each cell that has one pass.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from itertools import filterfalse, groupby, pairwise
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
_SHORTEST_RUN, _LONGEST_RUN = 3, 16
_MOST_OPTIONS = 45
"""The regex engine skips ahead quickly only if a pattern can start in no more ways than about this."""
_COMMON_FIRST = " eatonirslucdmhp,:.gfywb0123456789-vk_xjqz"
_ESCAPE_LETTERS = {"\b": "b", "\f": "f", "\n": "n", "\r": "r", "\t": "t", '"': '"', "/": "/", "\\": "\\"}
_UNSEEN = "\u00ad\u0307\u200b\u200c\u200d\u200e\u200f\u2060\ufe0f\ufeff"
"""The usual characters that `fold` drops, with the dot of a decomposed Turkish İ."""
_NOT_ASCII = r"[^\x01-\x7f]*"


class BlockTest(NamedTuple):
    """A block may hold the text if it fits all the `likes`, or if its bytes pass."""

    likes: list[str] | None
    passes: Callable[[bytes], bool]


class Prefilter:
    """The tests for one text: quick ones for cells that are all ASCII, and a pattern for any cell."""

    def __init__(self, text: str) -> None:
        self._folded = fold(text)[:_MOST_CHARACTERS]

    def likes(self) -> list[str] | None:
        """Patterns for LIKE, escaped by `^`, that all fit an ASCII cell with the text, if one can have it."""
        known = ["" if one in _ESCAPE_LETTERS or _is_unstorable(one) else one for one in self._folded]
        if not all(map(str.isascii, known)):
            return None
        # LIKE stops at each occurrence of a pattern's first character, so a rare one makes it quicker.
        starts = [index for index, one in enumerate(known[: 1 - _LEAST_CHARACTERS]) if one]
        rarest = max(starts, key=lambda index: (_COMMON_FIRST + known[index]).index(known[index]), default=0)
        return [_like(known[start:]) for start in dict.fromkeys((rarest, 0))]

    def test(self, is_json: bool = True) -> Callable[[str], bool]:
        """The same test, for a cell that has been fetched. It must hold no lone surrogate."""
        return searcher(self.pattern(_any_of) + r"|\\u" * is_json)

    def block_test(self) -> BlockTest:
        """For the joined JSON of many cells. LIKE does most of it where the text has a run of ASCII."""
        runs = ("".join(run) for is_plain, run in groupby(self._folded, _is_plain) if is_plain)
        # With nothing after it to check, every `ß` or dash would pass for the run's last character.
        run = max(runs, key=len, default="")[:_LONGEST_RUN].rstrip("s-'. ")
        if len(run) < _SHORTEST_RUN:
            return BlockTest(None, partial(may_be_in, self.pattern(_any_of) + r"|\\u"))
        plain = Prefilter(run)
        options = [r"\\u", *plain._disguises()]
        patterns = [
            "|".join(options[at : at + _MOST_OPTIONS]) for at in range(0, len(options), _MOST_OPTIONS)
        ]
        # LIKE stops at U+0000.
        return BlockTest(
            plain.likes(), lambda data: b"\0" in data or any(may_be_in(one, data) for one in patterns)
        )

    def _disguises(self) -> list[str]:
        """A pattern for each character that can hide a plain text from LIKE, with what follows it."""
        text, pieces = self._folded, self._pieces(_any_of)
        rests = defaultdict(list, {one: [_any_of(text + text.upper())] for one in _unfoldings().dropped})
        for index, one in enumerate(text):
            for form in filterfalse(str.isascii, _forms(one)):
                rests[form].append(_NOT_ASCII.join(pieces[index + 1 : index + 4]))
        return [f"{_any_of(one)}{_NOT_ASCII}(?:{'|'.join(rest)})" for one, rest in rests.items()]

    def pattern(self, any_of: Callable[[str], str]) -> str:
        """A regular expression. `any_of` writes one that fits any one of the given characters."""
        return _NOT_ASCII.join(self._pieces(any_of))

    def _pieces(self, any_of: Callable[[str], str]) -> list[str]:
        pieces = []
        for before, character in pairwise(["", *self._folded]):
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
        return pieces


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


def _is_plain(character: str) -> bool:
    """Whether JSON has it as one byte, unless that is a `\\u` escape."""
    return character.isascii() and character not in _ESCAPE_LETTERS and not _is_unstorable(character)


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
    dropped: list[str]
    """What `fold` leaves out."""


@cache
def _unfoldings() -> _Unfoldings:
    found = _Unfoldings(defaultdict(str), set(), ["\u0307"])  # That dot goes only after an `i`.
    for codes in FOLDED_RANGES:
        for start in codes[::_BLOCK]:
            block = "".join(map(chr, range(start, start + _BLOCK)))
            for character in block if fold(block) != block else ():
                if (folded := fold(character)) != character:
                    found.pairs.update(map("".join, pairwise(folded)))
                    found.dropped.extend(() if folded else character)
                    for part in set(folded):
                        found.sources[part] += character
    return found
