"""Text without its case, and the way back: folding makes some characters longer, as `ß` becomes `ss`."""

from bisect import bisect_left, bisect_right
from itertools import accumulate

Span = tuple[int, int]

BLOCK = 4096
"""A long text goes in blocks, as `casefold` sets aside 12 bytes for each character."""


class Folded:
    def __init__(self, original: str) -> None:
        blocks = [original[start : start + BLOCK].casefold() for start in range(0, len(original), BLOCK)]
        self.text = "".join(blocks)
        self._original = original
        self._starts = [0, *accumulate(map(len, blocks))]

    def unfold(self, start: int, end: int) -> Span:
        """Where this part of `text` is in the original."""
        if len(self.text) == len(self._original):
            return start, end
        return self._index(start), self._index(end - 1) + 1

    def _index(self, folded_index: int) -> int:
        number = bisect_right(self._starts, folded_index) - 1
        block = self._original[number * BLOCK : (number + 1) * BLOCK]
        needed = folded_index - self._starts[number] + 1
        inside = bisect_left(range(len(block)), needed, key=lambda last: len(block[: last + 1].casefold()))
        return number * BLOCK + inside
