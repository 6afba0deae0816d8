"""Finds personal data by its shape: e-mail addresses, and phone, card, bank and social security numbers."""

import re
from collections.abc import Iterator

from studio_tui.core.text.detection import Detector, Found, Kind, by_pattern

_LETTER = "A-Za-z0-9\u00c0-\u024f\u0370-\u052f"
_NO_MAILBOX = r"(?!git@|[\w.-]{1,99}@\dx\.)"
EMAILS = (
    by_pattern(
        "email",
        "@|%40",
        rf"(?<![{_LETTER}_.+-]){_NO_MAILBOX}[{_LETTER}_.+-]++(?:'[{_LETTER}_.+-]++)?+(?:@|%40)"
        rf"(?:[{_LETTER}-]{{1,63}}+\.){{1,10}}[^\W\d_\u2e80-\U0010ffff]{{2,}}+",
    ),
    by_pattern("email", "@", rf"(?<!\w){_NO_MAILBOX}\w++@(?:[\w-]{{1,63}}+\.){{1,10}}[^\W\d_]{{2,}}+"),
)

_GAP = "[ .\u00a0\u202f\u2011\u2013-]"
_START = r"(?<![A-Za-z\d_])(?<![A-Za-z\d][.-])(?<!\d:)"
_END = r"(?![A-Za-z\d_]|[-.:][A-Za-z\d])"
_CARD = re.compile(
    rf"{_START}(?=[2-6])(?:\d{{4}}({_GAP})(?:\d{{4}}\1\d{{4}}\1\d{{4}}|\d{{6}}\1\d{{4,5}})|\d{{14,19}}){_END}"
)
_IBAN = re.compile(
    r"(?<![A-Za-z\d])[A-Za-z]{2}\d\d(?:[ \u00a0-]?[A-Za-z\d]{4}){2,7}(?:[ \u00a0-]?[A-Za-z\d]{1,3})?"
)
_INTERNATIONAL = re.compile(rf"(?<![A-Za-z\d_+])(?:\+|%2B)\d(?:(?:{_GAP}|[()/]){{0,2}}\d){{6,18}}")
_NATIONAL = re.compile(rf"{_START}\(?\d(?:(?:{_GAP}|[()/]){{0,2}}\d){{6,14}}{_END}")
_NORTH_AMERICAN = re.compile(rf"(?:1{_GAP})?(?:\([2-9]\d\d\) ?|[2-9]\d\d[.-])\d{{3}}{_GAP}\d{{4}}")
_GROUPED_AS_PHONE = re.compile(r"\(?0[1-9]\d{0,4}\D.{6,}|[2-9]\d\d \d{3} \d{4}$")
_DATE_OR_HOST = re.compile(r"\d\d?([./-])\d\d?\1\d{4}|\d{4}([./-])\d\d\2\d\d(?!\d)|\d{1,3}(?:\.\d{1,3}){3}$")
_REGIONS = ("US", "GB", "DE", "FR", "ES", "IT", "NL", "IN", "JP", "AU", "BR", "CN", "ID", "TR", "KR")
_PHONE_WORD = "(?i:phone|call|tel|mobil|cell|fax|whatsapp|sms|text me|reach me|my number|電話|电话)"
_PHONE_CUE = re.compile(rf"(?<![a-z]){_PHONE_WORD}(?![_-]?[iI]d)[^\d\n]{{0,20}}$")
_REFERENCE_CUE = re.compile(
    r"(?i)(?<![a-z])(?:order|invoice|ticket|tracking|ref|reference|id|sku|isbn|serial|trace|transaction)"
    r"(?:[ _]?(?:number|no|id))?(?: is)?\W{1,4}$"
)


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - 40) : match.start()]


def _cards(text: str) -> Iterator[Found]:
    from stdnum import luhn

    at = 0
    while match := _CARD.search(text, at):
        is_card = luhn.is_valid(re.sub(r"\D", "", match[0])) and not _REFERENCE_CUE.search(_before(match))
        if is_card:
            yield Found(*match.span(), "card")
        at = match.end() if is_card else match.start() + 1


def _ibans(text: str) -> Iterator[Found]:
    from stdnum import iban

    for match in _IBAN.finditer(text):
        # The pattern may have run on into the next word.
        ends = (end.end() for end in re.finditer(r"\w\b", match[0]) if end.end() >= 15)
        if length := next((end for end in ends if iban.is_valid(match[0][:end], check_country=False)), 0):
            yield Found(match.start(), match.start() + length, "iban")


def _international_phones(text: str) -> Iterator[Found]:
    for match in _INTERNATIONAL.finditer(text):
        # The pattern may have run on into the next number.
        starts = [match[0][: end.end()] for end in re.finditer(r"\d\b", match[0])][::-1]
        possible = [one for one in starts if _is_phone(one.replace("%2B", "+"), None, in_use=False)]
        if possible and not re.fullmatch(r"\+\d+\.\d+", match[0]):
            number = next((one for one in possible if _is_phone(one, None, in_use=True)), possible[0])
            yield Found(match.start(), match.start() + len(number), "phone")


def _national_phones(text: str) -> Iterator[Found]:
    for match in _NATIONAL.finditer(text):
        number, before = match[0], _before(match)
        if _DATE_OR_HOST.match(number) or _REFERENCE_CUE.search(before):
            continue
        if american := _NORTH_AMERICAN.match(number):
            yield Found(match.start(), match.start() + american.end(), "phone")
        elif re.fullmatch(r"\d{3}-\d\d-\d{4}", number):  # A social security number.
            yield Found(*match.span(), "personal")
        elif (_PHONE_CUE.search(before) or _GROUPED_AS_PHONE.match(number)) and any(
            _is_phone(number, region, in_use=True) for region in _REGIONS
        ):
            yield Found(*match.span(), "phone")


def _is_phone(number: str, region: str | None, *, in_use: bool) -> bool:
    """Whether it has the length of a number there, or with `in_use`, lies in a range that is given out."""
    import phonenumbers

    try:
        parsed = phonenumbers.parse(number, region)
    except phonenumbers.NumberParseException:
        return False
    return phonenumbers.is_valid_number(parsed) if in_use else phonenumbers.is_possible_number(parsed)


BIRTH_DATES = by_pattern(
    "personal", "[Bb]orn ", r"\b[Bb]orn (?:on )?(?!in |and )((?:\w{1,9}[ ,./-]{1,2}){2}\d{2,4})\b"
)

_DIGIT = rf"(?:(?:{_GAP}|[()/]){{0,2}}[0-9])"
INTERNATIONAL_PHONES = Detector(rf"(?:\+|%2B)[0-9]{_DIGIT}{{6}}", _international_phones)
NUMBERS = (
    Detector(r"(?:^|[^A-Za-z0-9])[A-Za-z]{2}[0-9][0-9](?:[ \u00a0-]?[A-Za-z0-9]{4}){2}", _ibans),
    Detector(rf"[2-6](?:{_GAP}?[0-9]){{13}}", _cards),
    Detector(rf"(?:^|[^A-Za-z0-9_.-]|(?:^|[^A-Za-z0-9])[.-])[0-9]{_DIGIT}{{6}}", _national_phones),
)
"""Numbers that an id may look like by chance."""


def canonical(value: str, kind: Kind) -> str:
    """The value without what may differ between two spellings of it."""
    if kind in ("phone", "card", "iban"):
        return re.sub(r"\W", "", value.lower())
    return value.lower() if kind == "email" else value
