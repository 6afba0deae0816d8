"""Finds keys and tokens by their look, as no list of vendors is complete. Ids, hashes and paths stay."""

import re
from collections.abc import Iterator
from itertools import pairwise

from studio_tui.core.text.detection import Detector, Found

_RUN = re.compile(r"(?<![A-Za-z0-9+/_-])[A-Za-z0-9+/_-]{20,}+(?:={1,2}+(?![\w\"']))?")
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}(?![a-z])")
_FOLLOWERS = """
    a:bcdfgiklmnprstuvwxyz b:abcehijlorsuy c:acdehiklmoprstuy d:abcdefgilmnoprstuy e:abcdefghiklmnopqrstuvwxy
    f:acefilorstuy g:aefghilmnoprstu h:aeilmorstuy i:abcdefgklmnoprstuvxz j:aeosu k:aeilnsu
    l:abcdefgiklmopstuvy m:abcdeilmopstuvxy n:abcdefghiklmnoprstuvy o:abcdefgiklmnoprstuvwxy p:acdehiloprstuy
    q:lu r:abcdefgiklmnoprstuvy s:acdefhiklmnopqrstuwy t:acdefhilmnoprstuwy u:abcdefgilmnprst v:aeimovx
    w:aehinors x:ceimptvx y:aceilmnpst z:aeo"""
"""The letters that commonly follow each letter in the names of Python and JavaScript libraries."""
_COMMON_PAIRS = {(row[0], follower) for row in _FOLLOWERS.split() for follower in row[2:]}
_CONSONANTS = re.compile(r"(?i)^[^aeiouy]+$|[^aeiouy]{5}")
_SHORT_WORDS = frozenset(["To", "Of", "By", "In", "On", "Is", "As", "At", "Or", "Id", "Http", "Html", "Xml"])
_UUID = re.compile(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")
_HEX = re.compile(r"(?:0x)?[\da-f]+|[\dA-F]+")
_ID_PREFIX = re.compile(
    r"(?:call|toolu|srvtoolu|tooluse|tool|msg|message|chatcmpl|cmpl|resp|rs|fc|ws|run|step|req|request|thread"
    r"|asst|file|batch|msgbatch|vs|gen|conv|chat|trace|span|evt|event|job|task|ord|order|inv|txn|cus|pi|ch|in"
    r"|sub|si|pm|re|py|price|prod|acct|user|usr|org|doc|item|id|adk|lc|sha\d+)[_-](?!.*secret)"
)
_ID_CUE = re.compile(
    r"(?:(?<![a-z])(?i:id|uuid|guid|ref|commit|revision|sha|md5|hash|digest|checksum|etag|integrity|trace"
    r"|traceparent|span|request|run|call|message|order|container|image|fingerprint|ssh-\w+)|(?<=[a-z])I[dD])"
    r"s?\d{0,3}(?: is| was)?[^A-Za-z\n]{1,8}$"
)
_SECRET_CUE = re.compile(r"(?i)(?:key|token|secret|password|credential|webhook)s?\b[^\n]{0,24}\s*$")
_GIT_WORD = re.compile(
    r"(?<![A-Za-z])(?:HEAD|PR|(?i:git|commit(?:s|ted)?|sha|rev|refs|merged?|branch|check(?:ed )?out|cherry"
    r"|revert(?:s|ed)?|rebased?|bisect|pushed|tree|blob|parent|tag|build|release|version"
    r"|(?:fixed|introduced|landed|broke|broken) (?:in|by|at)))(?![A-Za-z])"
)
_PLAIN_SEGMENT = re.compile(r"[a-z\d_-]{0,19}|[A-Z]?[a-z_-]+")


def _find(text: str) -> Iterator[Found]:
    for run in _RUN.finditer(text):
        start, end = run.span()
        before = text[max(0, start - 60) : start]
        segments = run[0].split("/")
        if re.search(r"://\S*$", before + segments[0]) or (before.endswith(":") and run[0].startswith("//")):
            for segment in segments:  # An address may grant access, so each of its parts is judged.
                if _is_key(segment, text[max(0, start - 60) : start], ""):
                    yield Found(start, start + len(segment), "secret")
                start += len(segment) + 1
        elif not _is_path(segments) and _is_key(run[0], before, text[end : end + 60]):
            yield Found(start, end, "secret")


def _is_path(segments: list[str]) -> bool:
    """A key in base64 has slashes too, but seldom one in front, or words between them."""
    plain = [one for one in segments if len(one) > 2 and _PLAIN_SEGMENT.fullmatch(one)]
    if len(segments) == 1 or "+" in "".join(segments) or sum(map(len, plain)) < max(6, 2 * len(segments)):
        return False
    return not segments[0] or len(plain) > 1 or not _is_random(plain)


def _is_key(token: str, before: str, after: str) -> bool:
    has_id_prefix = _ID_PREFIX.match(token.lower()) and (token[:2].islower() or token[:3].isupper())
    if len(token) < 20 or has_id_prefix or _ID_CUE.search(before):
        return False
    is_announced = bool(_SECRET_CUE.search(before))
    pieces = re.split("[-_+/=]", _UUID.sub("", token[:400]))
    mixed = [piece for piece in pieces if not (piece.islower() or piece.isupper() or piece.isdigit())]
    if sum(map(len, mixed)) >= 12 and (is_announced or len(token) >= 24) and _is_random(mixed):
        return True
    longest = max(pieces, key=len)
    if len(longest) < (20 if is_announced else 32) or longest.isdigit() or len(set(longest)) < 8:
        return False
    if _HEX.fullmatch(longest) and not is_announced:
        is_commit = len(longest) == 40 and longest == token and _is_about_git(before, after)
        is_file = re.match(r"  \S| \*|\.[a-z]", after)  # A checksum's line, or a file named by one.
        return not (is_commit or is_file)
    return _is_random([longest])


def _is_about_git(before: str, after: str) -> bool:
    """Many keys have the 40 digits of a commit, so something near must say that it is one."""
    is_in_a_log = before[-1:] in ("", "\n", "\r") and re.match(r" (?:\(|[A-Z][a-z]+ |[a-z]+[(:])", after)
    return bool(is_in_a_log or before.endswith(("@", "#", "..")) or _GIT_WORD.search(f"{before} {after}"))


def _is_random(pieces: list[str]) -> bool:
    """Whether too little of it is made of words for a name in code, such as `parseHttp2HeaderFrame`."""
    words = [word for piece in pieces for word in _WORD.findall(piece) if _is_speakable(word)]
    # Short runs of letters come about by chance, so they count for less.
    spoken = sum(len(word) if len(word) > 3 and not word.isupper() else len(word) / 2 for word in words)
    known = [word for piece in pieces for word in re.findall("[A-Z][a-z]+", piece) if word in _SHORT_WORDS]
    return spoken + sum(map(len, known)) < 0.5 * sum(map(len, pieces))


def _is_speakable(word: str) -> bool:
    rare = sum(pair not in _COMMON_PAIRS for pair in pairwise(word.lower()))
    return rare <= len(word) // 8 and not _CONSONANTS.search(word)


RANDOM_TOKENS = Detector(r"[A-Za-z0-9+/_-]{20}", _find)
