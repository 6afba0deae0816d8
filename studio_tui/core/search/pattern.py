"""Regular expressions, within limits: a runaway one is stopped."""

import math
from collections.abc import Iterator

import regex

from stores import StoreError
from studio_tui.core.search.query import RunawayPattern
from studio_tui.core.search.texts import Matcher
from studio_tui.core.text.folding import Span

SECONDS_A_TEXT = 1.0
SECONDS_A_CHARACTER = 2e-7
MOST_REPEATS = 100_000

_LITERAL = r"[^\\^$.|?*+()\[\]{}]|\\[^\w\s]"
_OTHER = r"[.^$]|\\[dwsbDWSB]|\[\^?+[^\[\]\\]+\]"
_QUANTIFIER = r"(?:[*+?]|\{\d+(?:,\d*)?\})[?+]?"
_ATOM = regex.compile(rf"(?:(?P<literal>{_LITERAL})|{_OTHER})(?P<quantifier>{_QUANTIFIER})?")


class PatternMatcher(Matcher):
    """Ignores case. `text` is a literal that every match holds, which may be empty."""

    def __init__(self, pattern: str) -> None:
        self._subject = f"pattern {pattern[:60]!r}"
        if _repeats(pattern) > MOST_REPEATS:  # compiling would unroll them all, and cannot be stopped
            raise StoreError(self._subject, f"it repeats more than {MOST_REPEATS:,} times", "Use + or *.")
        try:
            self._pattern = regex.compile(pattern, regex.IGNORECASE | regex.MULTILINE)
        except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
            hint = "Mend it, or search for the literal text."
            raise StoreError(self._subject, f"not a regular expression ({error})", hint) from None
        super().__init__(required_text(pattern))

    def matches(self, text: str) -> bool:
        return next(self.spans(text), None) is not None

    def spans(self, text: str) -> Iterator[Span]:
        seconds = SECONDS_A_TEXT + SECONDS_A_CHARACTER * len(text)
        try:
            for found in self._pattern.finditer(text, concurrent=True, timeout=seconds):
                yield found.span()
        except (TimeoutError, MemoryError):
            cause = f"it ran for over {seconds:.0f} s on one text of {len(text):,} characters"
            raise RunawayPattern(self._subject, cause, "Avoid nested repeats, as in (a+)+.") from None


def required_text(pattern: str) -> str:
    """The longest run of plain characters in a pattern without groups or alternatives."""
    runs, at = [""], 0
    while atom := _ATOM.match(pattern, at):
        character, at = (atom["literal"] or "")[-1:], atom.end()
        # Patterns also match the Turkish dotted and dotless forms of i, which case folding keeps apart.
        if character.isascii() and character not in "iI" and not atom["quantifier"]:
            runs[-1] += character
        else:
            runs.append("")
    return max(runs, key=len) if at == len(pattern) else ""


def _repeats(pattern: str) -> int:
    """At least the product of the counts along any nesting of groups."""
    counts = regex.findall(r"(\))?\s*\{\s*(\d{1,20})", pattern)
    of_groups = math.prod(max(1, int(count)) for closing, count in counts if closing)
    return of_groups * max((int(count) for closing, count in counts if not closing), default=1)
