"""Every way in which a text can be stored, for a prefilter that never drops a true match.

A match is a substring after case folding, inside a JSON string. So `s` may be stored as `S` or `ſ`,
`ss` as one `ß`, a quote behind a backslash, and anything at all as a `\\u` escape.
"""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, groupby, starmap

from stores.db.base import like_literal

CASED = ((0, 0x2E00), (0xA640, 0xAC00), (0xFB00, 0x11900), (0x16E00, 0x16F00), (0x1DF00, 0x1EA00))
"""The ranges of code points that case folding may change."""
_MOST_CHARACTERS = 60  # whatever holds a text holds its start
_ANCHOR = 4
_COMMON_FIRST = " eatonirslucdmhp,:.gfywb0123456789-vk_xjqz"


@dataclass(frozen=True)
class Sieve:
    """The patterns are for `LIKE ... ESCAPE '^'`, in lower case, where only ASCII is folded."""

    loose: str
    """Quick to test, and fits every cell that holds the text without a `\\u` escape."""
    plain: str
    """Tighter, and fits those of them that are all ASCII."""
    places: tuple[str, ...]
    """As tight, for any of them: the characters that may stand in each place. Empty means any run."""


@cache
def sieve_for(text: str) -> Sieve:
    folded = text.casefold()[:_MOST_CHARACTERS]
    merged = _mergeable(folded)
    forms = ["" if _is_escaped(one) else one + _unfoldings().get(one, "") for one in folded]
    places = ["" if index in merged else some for index, some in enumerate(forms)]
    fixed = [some[:1] if some.isascii() or len(some) == 1 else "" for some in places]
    return Sieve(
        loose=_like(_from_rarest(fixed)),
        plain=_like([some[:1] for some in forms]),
        places=tuple(places),
    )


def anchors(places: Sequence[str]) -> list[int]:
    """Where a pattern may start: late, at a character that is quick to find, as long as enough remain."""
    known = [index for index, forms in enumerate(places) if forms]
    return known[: 1 - _ANCHOR] or known[:1]


def _is_escaped(character: str) -> bool:
    """By JSON, or by us: U+FFFD stands for bytes that are not UTF-8."""
    return character in '"\\/\ufffd\ufffe\uffff' or character < " " or "\ud800" <= character <= "\udfff"


def _mergeable(folded: str) -> set[int]:
    """The places that one stored character may cover along with others, inside the text or at its ends."""
    places: set[int] = set()
    for longer in filter(lambda form: len(form) > 1, _unfoldings()):
        if not set(longer).isdisjoint(folded):
            for start in range(1 - len(longer), len(folded)):
                covered = range(max(start, 0), min(start + len(longer), len(folded)))
                if all(folded[index] == longer[index - start] for index in covered):
                    places.update(covered)
    return places


def _from_rarest(fixed: list[str]) -> list[str]:
    """LIKE stops at each occurrence of a pattern's first character, so a rare one makes it quicker."""
    start = max(anchors(fixed), key=lambda index: _rarity(fixed[index]), default=0)
    return fixed[start:]


def _rarity(character: str) -> int:
    return (_COMMON_FIRST + character).index(character)


def _like(characters: list[str]) -> str:
    runs = ("".join(run) for is_known, run in groupby(characters, bool) if is_known)
    return "%".join(["", *map(like_literal, runs), ""])


@cache
def _unfoldings() -> dict[str, str]:
    """For each folded form, the other characters that fold to it."""
    everything = array("I", chain(*starmap(range, CASED))).tobytes().decode("utf-32")
    found: dict[str, str] = defaultdict(str)
    for start in range(0, len(everything), 128):
        block = everything[start : start + 128]
        if block.casefold() != block:
            for character in block:
                if (folded := character.casefold()) != character:
                    found[folded] += character
    return dict(found)
