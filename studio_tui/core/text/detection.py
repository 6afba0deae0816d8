"""Runs detectors over a text, whatever terminal colour codes are in it, and says what they found."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple

from stores.patterns import searcher

Kind = Literal["secret", "email", "phone", "card", "iban", "personal", "media"]

TAKEN = "\uffff"
"""Stands for each character that is masked already, or that an earlier detector has found."""
MASKS = re.compile(
    r"\[(?:(?P<kind>secret|email|phone|card|iban|personal)(?:-(?P<number>\d+)(?:\.\d+)?)?|redacted media)\]"
)
"""What redaction and recall put in place of what they mask."""

_ESCAPE = r"(?:\x1b|\\+(?:u001[bB]|x1[bB]|0?33|e)|\^\[|␛)"
_COLOUR = rf"{_ESCAPE}(?:\[[0-9;:?]*[A-Za-z]|\(B)"
_COLOURS = re.compile(rf"(?<!\\){_COLOUR}|\x1b\[[0-9;:?]*+[A-Za-z]")
_SPELLED_BREAK = re.compile(r"(?<!\\)\\++[nrt]")


class Found(NamedTuple):
    """A part of a text that must not be shared."""

    start: int
    end: int
    kind: Kind
    value: str = ""
    """The part itself, without colour codes. `Detectors.find` fills it in."""


@dataclass(frozen=True)
class Detector:
    """One way to find something. It must take linear time: stored text may be megabytes of anything."""

    clue: str
    """A pattern for `searcher` that fits every text in which `find` finds something.

    Many clues are tried at once. Keep them simple: Unicode classes and counted words make that very slow.
    """
    find: Callable[[str], Iterable[Found]]
    reads_names: bool = False
    """Its clue is long, and is tried apart from those of the others: together they would be slow."""


def by_pattern(kind: Kind, clue: str, pattern: str) -> Detector:
    """A detector that finds whichever group of the pattern matched."""
    return Detector(
        clue, lambda text: (Found(*one.span(one.lastindex or 0), kind) for one in re.finditer(pattern, text))
    )


class Detectors:
    """Several detectors in order: what one has found is hidden from the next."""

    def __init__(self, *detectors: Detector) -> None:
        self.all = detectors

    @cached_property
    def _has_name_clue(self) -> Callable[[str], bool]:
        return searcher("|".join(one.clue for one in self.all if one.reads_names))

    @cached_property
    def _has_other_clue(self) -> Callable[[str], bool]:
        clues = (f"(?:{one.clue})" for one in self.all if not one.reads_names)
        return searcher("|".join([_COLOUR, r"\\[nrt]", *clues]))

    def find(self, text: str, echoes: Callable[[str], Iterable[Found]] | None = None) -> list[Found]:
        """What is found, in order and without overlaps. `echoes` finds values that are already known."""
        if not text.isascii():  # The search for clues cannot read a lone surrogate.
            text = text.encode(errors="replace").decode()
        has_other_clue = self._has_other_clue(text)
        if not (has_other_clue or self._has_name_clue(text)):
            # Most texts end here. They have no colour codes either.
            found = _merged(echoes(text)) if echoes else []
            return [one._replace(value=text[one.start : one.end]) for one in found]
        uncoloured = _Uncoloured(text)
        # In JSON and in logs, a line break is spelled out, and its letter would join the next word.
        rest = _SPELLED_BREAK.sub(_as_blanks, uncoloured.text)
        rest = MASKS.sub(lambda mask: TAKEN * len(mask[0]), rest)
        found = []
        for detector in self.all:
            may_find = (has_other_clue or detector.reads_names) and searcher(detector.clue)(rest)
            if may_find and (new := _merged(detector.find(rest))):
                found += new
                rest = replaced(rest, new, lambda one: TAKEN * (one.end - one.start))
        found += echoes(uncoloured.text) if echoes else ()
        return [uncoloured.locate(one) for one in _merged(found)]


def replaced(text: str, found: Sequence[Found], mask: Callable[[Found], str]) -> str:
    """The text with a mask in place of each part."""
    pieces: list[str] = []
    at = 0
    for one in found:
        pieces += text[at : one.start], mask(one)
        at = one.end
    return "".join([*pieces, text[at:]])


def without_colours(text: str) -> str:
    """Only real codes go, not spelled ones. Recall's digests are of this text, so it must not change."""
    return re.sub(r"\x1b\[[\d;:]*+[mK]", "", text) if "\x1b" in text else text


def _as_blanks(spelled: re.Match[str]) -> str:
    return ("\t" if spelled[0].endswith("t") else "\r").rjust(len(spelled[0]))


def _merged(found: Iterable[Found]) -> list[Found]:
    merged: list[Found] = []
    for one in sorted(found, key=lambda one: (one.start, -one.end)):
        if merged and one.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(one.end, merged[-1].end))
        elif one.start < one.end:
            merged.append(one)
    return merged


class _Uncoloured:
    """A text without its colour codes, and the way back to places in the original."""

    def __init__(self, original: str) -> None:
        codes = list(_COLOURS.finditer(original))
        self.text = _COLOURS.sub("", original) if codes else original
        self._removed = [0, *accumulate(len(code[0]) for code in codes)]
        self._places = [code.start() - removed for code, removed in zip(codes, self._removed, strict=False)]

    def locate(self, found: Found) -> Found:
        start = found.start + self._removed[bisect_right(self._places, found.start)]
        end = found.end + self._removed[bisect_left(self._places, found.end)]
        return Found(start, end, found.kind, self.text[found.start : found.end])
