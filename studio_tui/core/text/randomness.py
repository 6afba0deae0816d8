"""Finds keys and tokens by their look, as no list of vendors is complete. Ids, hashes and paths stay."""

import re
from collections.abc import Iterator

from studio_tui.core.text.detection import Detector, Found

_RUN = re.compile(r"(?<![A-Za-z0-9+/_-])[A-Za-z0-9+/_-]{20,}+(?:={1,2}+(?![\w\"']))?")
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}(?![a-z])")
_UNSPEAKABLE = re.compile(
    r"(?i)^[^aeiouy]+$|[^aeiouy]{5}|q[^ul]|[jvxz][^aeiouypstc]|^.{0,4}[^aeiouybdns][jxz]"
)
_SHORT_WORDS = frozenset(["To", "Of", "By", "In", "On", "Is", "As", "At", "Or", "Id", "Http", "Html", "Xml"])
_UUID = re.compile(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")
_HEX = re.compile(r"(?:0x)?[\da-f]+|[\dA-F]+")
_ID_PREFIX = re.compile(
    r"(?:call|toolu|srvtoolu|tooluse|tool|msg|message|chatcmpl|cmpl|resp|rs|fc|ws|run|step|req|request|thread"
    r"|asst|file|batch|msgbatch|vs|gen|conv|chat|trace|span|evt|event|job|task|ord|order|inv|txn|cus|pi|ch|in"
    r"|sub|si|pm|re|py|price|prod|acct|user|usr|org|doc|item|id|adk|lc|sha\d+)[_-](?!.*secret)",
    re.IGNORECASE,
)
_ID_CUE = re.compile(
    r"(?:(?<![a-z])(?i:id|uuid|guid|ref|commit|revision|sha|md5|hash|digest|checksum|etag|integrity|trace"
    r"|traceparent|span|request|run|call|message|order|container|image|fingerprint|ssh-\w+)|(?<=[a-z])I[dD])"
    r"s?\d{0,3}(?: is| was)?[^A-Za-z\n]{1,8}$"
)
_SECRET_CUE = re.compile(r"(?i)(?:key|token|secret|password|credential|webhook)s?\b[^\n]{0,24}\s*$")
_PLAIN_SEGMENT = re.compile(r"[a-z\d_-]{0,19}|[A-Z]?[a-z_-]+")


def _find(text: str) -> Iterator[Found]:
    for run in _RUN.finditer(text):
        start, end = run.span()
        before = text[max(0, start - 60) : start]
        segments = run[0].split("/")
        plain = [one for one in segments if len(one) > 2 and _PLAIN_SEGMENT.fullmatch(one)]
        if re.search(r"://\S*$", before + segments[0]) or (before.endswith(":") and run[0].startswith("//")):
            for segment in segments:  # An address may grant access, so each of its parts is judged.
                if _is_key(segment, text[max(0, start - 60) : start], ""):
                    yield Found(start, start + len(segment), "secret")
                start += len(segment) + 1
        elif not _is_path(segments, plain) and _is_key(run[0], before, text[end : end + 4]):
            yield Found(start, end, "secret")


def _is_path(segments: list[str], plain: list[str]) -> bool:
    return (
        len(segments) > 1
        and sum(map(len, plain)) >= max(6, 2 * len(segments))
        and "+" not in "".join(segments)
    )


def _is_key(token: str, before: str, after: str) -> bool:
    if len(token) < 20 or _ID_PREFIX.match(token) or _ID_CUE.search(before):
        return False
    is_announced = bool(_SECRET_CUE.search(before))
    pieces = re.split("[-_+/=]", _UUID.sub("", token[:400]))
    mixed = [piece for piece in pieces if not (piece.islower() or piece.isupper() or piece.isdigit())]
    if sum(map(len, mixed)) >= 16 and (is_announced or len(token) >= 24) and _is_random(mixed):
        return True
    longest = max(pieces, key=len)
    if len(longest) < (20 if is_announced else 32) or longest.isdigit() or len(set(longest)) < 8:
        return False
    if _HEX.fullmatch(longest) and not is_announced:
        is_commit = len(longest) == 40 and longest == token
        is_file = re.match(r"  \S| \*|\.[a-z]", after)  # A checksum's line, or a file named by one.
        return not (is_commit or is_file)
    return _is_random([longest])


def _is_random(pieces: list[str]) -> bool:
    """Whether too little of it is made of words for a name in code, such as `parseHttp2HeaderFrame`."""
    words = [word for piece in pieces for word in _WORD.findall(piece) if not _UNSPEAKABLE.search(word)]
    # Short runs of letters come about by chance, so they count for less.
    spoken = sum(len(word) if len(word) > 3 and not word.isupper() else len(word) / 2 for word in words)
    known = [word for piece in pieces for word in re.findall("[A-Z][a-z]+", piece) if word in _SHORT_WORDS]
    return spoken + sum(map(len, known)) < 0.55 * sum(map(len, pieces))


RANDOM_TOKENS = Detector(r"[A-Za-z0-9+/_-]{20}", _find)
