"""Order numbers, e-mail addresses and their like, as against dates, prices and quantities."""

import re
from collections.abc import Iterator

_EMAIL = re.compile(r"(?<![\w.+%-])[\w.+%-]{1,64}@(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,24}", re.I | re.A)
_TOKEN = re.compile(r"[a-z\d]+(?:[-_][a-z\d]+)*", re.I | re.A)
_DIGITS = re.compile(r"[0-9]+")
_LONGEST = 64

_DATE = re.compile(
    r"\d{4}-\d\d?-\d\d?(?:T\w*)?|\d\d?-\d\d?-\d{2,4}|(?:19|20)\d\d[01]\d[0-3]\d"
    r"|(?:\d\d?-?)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|q[1-4]|fy|mid|early|late|pre|post)"
    r"-?(?:\d\d?-)?(?:19|20)\d\d",
    re.I,
)
_QUANTITY = re.compile(r"\d+(?:[-x]\d+)*(?:[a-z]{1,5}|[kKMGT]?(?:B|Hz|Wh?)|[KMVP]|mAh|(?:-[a-z]+)+)")
_STANDARD = re.compile(
    r"(?:sha|aes|rsa|iso|rfc|utf|ieee|http|es|x86|[hx]|usd|eur|gbp)[-_]?\d{2,4}|\d+(?:x\d+)+", re.I
)
_BOOKING_CODE = re.compile(r"(?=.*\d[A-Z]+\d)[A-Z\d]{6,}")
_CUE = re.compile(
    r"(?:(?P<strong>#|\b(?:number|no\.|nr|id|ref|reference|pin))"
    r"|\b(?:order|invoice|ticket|account|booking|code|tracking|serial|policy|claim))"
    r"(?:\W{1,3}(?:is|was))?[^\w#]{0,3}$",
    re.I,
)
_AMOUNT_BEFORE = re.compile(r"(?:[$€£¥₹]|\b(?:usd|eur|gbp|jpy)) ?$|\d[.,:]$", re.I)
_AMOUNT_AFTER = re.compile(
    r"[.,:]\d| ?(?:[$€£¥₹%円]|(?:usd|eur|gbp|jpy|yen|dollars|euros|pounds|k?m|k?g|miles|units|items|pieces"
    r"|steps|words|tokens|rows|lines|users|people|points|bytes|ms|seconds|times)\b)",
    re.I,
)


def identifiers_in(text: str) -> Iterator[str]:
    if "@" in text:
        yield from _EMAIL.findall(text)
        text = _EMAIL.sub(" ", text)
    for token in _TOKEN.finditer(text) if _DIGITS.search(text) else ():
        word = token[0]
        if not word.isalpha() and len(word) <= _LONGEST:
            before, after = (
                text[max(0, token.start() - 24) : token.start()],
                text[token.end() : token.end() + 12],
            )
            if _identifies(word, before, after):
                yield word


def _identifies(word: str, before: str, after: str) -> bool:
    groups = _DIGITS.findall(word)
    digits, cue = sum(map(len, groups)), _CUE.search(before)
    if _AMOUNT_BEFORE.search(before) or (_DATE.fullmatch(word) and not (cue and word.isdigit())):
        return False
    if any(character.isalpha() for character in word):
        if _QUANTITY.fullmatch(word) or _STANDARD.fullmatch(word):
            return False
        return digits >= (2 if cue else 3) or bool(_BOOKING_CODE.fullmatch(word))
    if _AMOUNT_AFTER.match(after):
        return False
    if cue:
        return digits >= 3 if cue["strong"] else digits >= 4 and not (digits == 4 and word.endswith("00"))
    # Unannounced, a round number is an amount, and two numbers with a dash are a range.
    return (
        (digits >= 5 and not word.endswith("00")) if len(groups) == 1 else (digits >= 7 and len(groups) > 2)
    )


class Identifiers:
    """Those that were written, less those that turn up again, whatever their case and separators."""

    def __init__(self) -> None:
        # Filed by their longest run of digits, so that one pass over a text finds all that it may hold.
        self._by_anchor: dict[str, dict[str, tuple[int, str]]] = {}

    def collect(self, text: str, position: int) -> None:
        for identifier in identifiers_in(text):
            folded = identifier.lower()
            anchor = folded if "@" in folded else max(_DIGITS.findall(folded), key=len)
            self._by_anchor.setdefault(anchor, {}).setdefault(folded, (position, identifier))

    def strike(self, text: str) -> None:
        if not self._by_anchor:
            return
        text = re.sub(r"\\[nrt]", " ", text).lower()  # JSON values are still encoded
        for address in _EMAIL.findall(text) if "@" in text else ():
            self._by_anchor.pop(address, None)
        for run in _DIGITS.finditer(text):
            if alike := self._by_anchor.get(run[0]):
                near = text[max(0, run.start() - 2 * _LONGEST) : run.end() + 2 * _LONGEST]
                for folded in [folded for folded in alike if _mentions(near, folded)]:
                    del alike[folded]

    def left(self) -> list[tuple[int, str]]:
        """Each with the position of the first row that had it, in order."""
        found = (one for alike in self._by_anchor.values() for one in alike.values())
        return sorted(found, key=lambda one: one[0])


def _mentions(text: str, identifier: str) -> bool:
    spelled = r"[^a-z\d]{0,2}".join(re.findall(r"[a-z]+|\d+", identifier))
    return bool(
        re.search(rf"(?<![a-z\d]){spelled}(?![a-z\d])" if not identifier.isdigit() else spelled, text)
    )
