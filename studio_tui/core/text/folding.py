"""A folded text and the way back to its original: `ß` has become `ss`, and `u` with two dots `ü`."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple
from unicodedata import category

from stores.folding import fold

_SHORT_BLOCK, _LONG_BLOCK = 128, 8192


class TextRange(NamedTuple):
    start: int
    end: int


def fold_long(text: str) -> str:
    """As `fold`, a block at a time, because `casefold` sets aside 12 bytes for each character."""
    is_cheap = len(text) <= _LONG_BLOCK or text.isascii()
    return fold(text) if is_cheap else "".join(map(fold, _blocks(text, _LONG_BLOCK)))


class Folded:
    """`text` is the folded form of the original."""

    def __init__(self, original: str) -> None:
        self._blocks = [original] if original.isascii() else list(_blocks(original, _SHORT_BLOCK))
        folded = list(map(fold, self._blocks))
        self.text = "".join(folded)
        self._folded_starts = [0, *accumulate(map(len, folded))]
        self._original_starts = [0, *accumulate(map(len, self._blocks))]

    def unfold(self, start: int, end: int) -> TextRange:
        """Where this part of `text` is in the original."""
        return TextRange(self._source_of(start).start, self._source_of(end - 1).end)

    def _source_of(self, index: int) -> TextRange:
        """The characters of the original that became this one."""
        number = bisect_right(self._folded_starts, index) - 1
        block, offset = self._blocks[number], self._original_starts[number]
        inside = index - self._folded_starts[number]
        if block.isascii():
            return TextRange(offset + inside, offset + inside + 1)
        start = bisect_right(range(len(block)), inside, key=lambda last: len(fold(block[: last + 1])))
        end = _next_letter(block, start + 1)
        while start and _joins_previous(block[start]):
            start -= 1
        return TextRange(offset + start, offset + end)


def _blocks(text: str, size: int) -> Iterator[str]:
    """Parts that fold by themselves as they do together."""
    start = 0
    while start < len(text):
        end = _next_letter(text, start + size)
        yield text[start:end]
        start = end


def _next_letter(text: str, at: int) -> int:
    """The first place from here on whose character cannot join the one before."""
    limit = min(len(text), at + _SHORT_BLOCK)
    while at < limit and _joins_previous(text[at]):
        at += 1
    return at


def _joins_previous(character: str) -> bool:
    """Whether it is a mark, is invisible, or ends a Korean or a narrow Japanese syllable."""
    ends_syllable = "\u1160" <= character <= "\u11ff" or character in "\uff9e\uff9f"
    return ends_syllable or category(character) in ("Mn", "Mc", "Cf")
