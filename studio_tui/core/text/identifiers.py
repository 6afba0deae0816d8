"""Order numbers, e-mail addresses and their like, as against dates, prices and quantities."""

import re
from collections.abc import Iterator

from studio_tui.core.text.detection import MASKS, replaced
from studio_tui.core.text.private import PRIVATE

CONTACT_KINDS = ("email", "phone", "card", "iban")

_YEAR = re.compile(r"(?:19|20)\d\d")
_GROUPED_NUMBER = re.compile(r"\b(?:[A-Z]{2})?\d+(?:[ ().-]{1,2}\d{2,}\b(?![/:]\d)){2,}", re.ASCII)
_WRITTEN_DATE = re.compile(
    r"\b(?:\d{4}[-/.]\d\d?[-/.]\d\d?(?:T[\d:.]+Z?)?|\d\d?[-/.]\d\d?[-/.]\d{4}|(?:19|20)\d\d-(?:19|20)\d\d)"
    r"(?![-\w])"
)
_TOKEN = re.compile(r"[a-z\d]+(?:[-_][a-z\d]+)*", re.I | re.A)
DIGITS = re.compile(r"[0-9]+")
LONGEST = 64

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


def identifiers_in(text: str, *, when_in_doubt: bool = False) -> Iterator[str]:
    """Addresses, phone, card and bank numbers, and codes. A secret is none, as it must not be repeated.

    With `when_in_doubt`, a number counts even if no word such as `order` announces it.
    """
    private = PRIVATE.find(text)
    yield from (found.value for found in private if found.kind in CONTACT_KINDS)
    text = MASKS.sub(" ", replaced(text, private, lambda _: " "))
    if when_in_doubt:
        text = _WRITTEN_DATE.sub("\n", text)
        for number in _GROUPED_NUMBER.findall(text):
            if sum(map(str.isdigit, number)) >= 7:
                yield number
                text = text.replace(number, "\n")
    for token in _TOKEN.finditer(text) if DIGITS.search(text) else ():
        word = token[0]
        if not word.isalpha() and len(word) <= LONGEST:
            before = text[max(0, token.start() - 24) : token.start()]
            after = text[token.end() : token.end() + 12]
            if _identifies(word, before, after) or (when_in_doubt and _may_identify(word, before, after)):
                yield word


def is_identifier(word: str) -> bool:
    """Whether a word by itself, as in a query, is likely to name one thing."""
    return len(word) >= 4 and bool(DIGITS.search(word)) and not _YEAR.fullmatch(word)


def _may_identify(word: str, before: str, after: str) -> bool:
    is_mixed = re.match(r"(?i)(?=.{6}).*\d[a-z]+\d", word)
    return is_identifier(word) and bool(is_mixed or _identifies(word, f"{before} code ", after))


def _identifies(word: str, before: str, after: str) -> bool:
    groups = DIGITS.findall(word)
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
