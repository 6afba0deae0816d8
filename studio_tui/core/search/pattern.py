"""Regular expressions, within limits: a runaway one is stopped."""

from collections.abc import Iterator

import regex

from stores import StoreError
from studio_tui.core.search.texts import Matcher, RunawayPattern
from studio_tui.core.text.folding import TextRange

SECONDS_A_TEXT = 1.0
SECONDS_A_CHARACTER = 2e-7
MOST_REPEATS = 100_000

_LITERAL = r"[^\\^$.|?*+()\[\]{}]|\\[^\w\s]"
_OTHER = r"[.^$]|\\[dwsbDWSB]|\[\^?+[^\[\]\\]+\]"
_QUANTIFIER = r"(?:[*+?]|\{\d+(?:,\d*)?\})[?+]?"
_ATOM = regex.compile(rf"(?:(?P<literal>{_LITERAL})|{_OTHER})(?P<quantifier>{_QUANTIFIER})?")
_COUNTED_REPEAT = regex.compile(r"(?P<group_end>\))?\s*\{\s*(?P<count>\d{1,20})")


class PatternMatcher(Matcher):
    """A regular expression that ignores case. Its `text` is what every match holds, and may be empty."""

    def __init__(self, pattern: str) -> None:
        self._subject = f"pattern {pattern[:60]!r}"
        if _most_repeats(pattern) > MOST_REPEATS:  # Compiling unrolls them all, and cannot be stopped.
            raise StoreError(self._subject, f"it repeats more than {MOST_REPEATS:,} times", "Use + or *.")
        try:
            self._pattern = regex.compile(pattern, regex.IGNORECASE | regex.MULTILINE)
        except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
            hint = "Mend it, or search for the literal text."
            raise StoreError(self._subject, f"not a regular expression ({error})", hint) from None
        super().__init__(required_text(pattern))

    def matches(self, text: str) -> bool:
        return next(self.spans(text), None) is not None

    def spans(self, text: str) -> Iterator[TextRange]:
        seconds = SECONDS_A_TEXT + SECONDS_A_CHARACTER * len(text)
        try:
            for found in self._pattern.finditer(text, concurrent=True, timeout=seconds):
                yield TextRange(*found.span())
        except (TimeoutError, MemoryError):
            cause = f"it ran for over {seconds:.0f} s on one text of {len(text):,} characters"
            raise RunawayPattern(self._subject, cause, "Avoid nested repeats, as in (a+)+.") from None


def required_text(pattern: str) -> str:
    """Plain text that is in every match: the longest run of it, if the pattern has no groups or `|`."""
    runs, at = [""], 0
    while atom := _ATOM.match(pattern, at):
        at = atom.end()
        if atom["literal"] and atom["literal"].isascii() and not atom["quantifier"]:
            runs[-1] += atom["literal"][-1]  # Without the backslash that may be before it.
        else:
            runs.append("")
    is_understood = at == len(pattern)
    return max(runs, key=len) if is_understood else ""


def _most_repeats(pattern: str) -> int:
    """An upper bound on how often counts such as `{100}` repeat anything, as if all groups were nested."""
    of_groups, of_one_atom = 1, 1
    for repeat in _COUNTED_REPEAT.finditer(pattern):
        count = max(1, int(repeat["count"]))
        if repeat["group_end"]:
            of_groups *= count
        else:
            of_one_atom = max(of_one_atom, count)
    return of_groups * of_one_atom
