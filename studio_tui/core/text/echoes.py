"""Finds a value again where nothing gives it away, once it is known to be private."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus, unquote

from stores import jsontext
from studio_tui.core.text.detection import Found, Kind
from studio_tui.core.text.named_values import is_ordinary_word, is_placeholder

_SHORTEST, _LONGEST = 4, 4096
_FEW = 50
_DISTINCTIVE = re.compile(r"(?=.{6})(?:.*[^\W\d_].*\d|.*\d.*[^\W\d_]|.*[a-z][A-Z].*[a-z][A-Z])")
_WORD_BEFORE = re.compile(r"(?<!\\)[A-Za-z\d]$|\\[^nrt\W]$")
_NUMBER_BEFORE, _NUMBER_AFTER = re.compile(r"[\dA-Za-z][-:.]$"), re.compile(r"[-:.]\d|-[A-Za-z]")


def is_distinctive(value: str) -> bool:
    """Whether it is unlikely to be an ordinary word or number, or a part of one."""
    return bool(_DISTINCTIVE.match(value[:100]))


class Echoes:
    """The private values that one conversation has shown so far."""

    def __init__(self) -> None:
        self.kinds: dict[str, Kind] = {}
        self._by_start: dict[str, list[str]] = defaultdict(list)

    def add(self, value: str, kind: Kind) -> None:
        if value in self.kinds or not _SHORTEST <= len(value) <= _LONGEST:
            return
        if (
            is_placeholder(value)
            or is_ordinary_word(value)
            or value.lower() in ("password", "secret", "token")
        ):
            return
        # A header or a list holds the secret among other words, and a URL or JSON spells it otherwise.
        words = re.split(r"""[\s;,"']+|(?<=\w)=(?=[^=])""", value) if kind == "secret" else ()
        encodable = value.encode(errors="replace")
        spellings = (
            unquote(value),
            quote(encodable, safe=""),
            quote_plus(encodable),
            jsontext.dumps(value)[1:-1],
        )
        for form in (value, value.strip(), *filter(is_distinctive, words), *spellings):
            if form not in self.kinds and len(form) >= _SHORTEST:
                self.kinds[form] = kind
                self._by_start[form[:_SHORTEST]].append(form)

    def may_be_in(self, text: str) -> bool:
        return any(map(text.__contains__, self._candidates(text)))

    def find(self, text: str) -> Iterator[Found]:
        for value in self._candidates(text):
            start = text.find(value)
            while start >= 0:
                end = start + len(value)
                if _stands_alone(value, text[max(0, start - 2) : start], text[end : end + 2]):
                    yield Found(start, end, self.kinds[value])
                start = text.find(value, end)

    def _candidates(self, text: str) -> Iterable[str]:
        if len(self.kinds) <= _FEW:
            return self.kinds
        starts = (text[at : at + _SHORTEST] for at in range(len(text)))
        return [value for start in filter(self._by_start.get, set(starts)) for value in self._by_start[start]]


def _stands_alone(value: str, before: str, after: str) -> bool:
    """A word inside a longer one is no echo, nor is a PIN inside a time or an id."""
    if is_distinctive(value) or len(value) >= 12:
        return True
    if _WORD_BEFORE.search(before) or re.match(r"[A-Za-z\d]", after):
        return False
    return not (value.isdigit() and (_NUMBER_BEFORE.search(before) or _NUMBER_AFTER.match(after)))
