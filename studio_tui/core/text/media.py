"""Finds files that are written out in a text: `data:` URLs, and long runs of base64."""

import re
from collections.abc import Iterator

from studio_tui.core.text.detection import Detector, Found, by_pattern

_LEAST_BASE64 = 200
_BASE64_LINES = re.compile(r"(?a)(?<![\w+/.-])(?:[\w+/-]{60,}+(?:\r?\n| ++\r)?+)++(?:[\w+/-]*+=++)?")


def _base64(text: str) -> Iterator[Found]:
    for run in _BASE64_LINES.finditer(text):
        lines = run[0].rstrip()
        is_token = text.startswith(".", run.end()) and lines.startswith("eyJ")
        # A ruler or a list of paths has the same characters.
        if len(lines) >= _LEAST_BASE64 and sum(map(lines.count, "/_-")) < len(lines) / 12 and not is_token:
            yield Found(run.start(), run.start() + len(lines), "media")


INLINE_MEDIA = (
    by_pattern("media", "(?i)data:", r"(?i:data):[\w/+.=;-]{0,200};base64,([A-Za-z0-9+/=_%\\-]++)"),
    by_pattern(
        "media",
        "(?i)data:",
        r'\b(?i:data):(?:\w{1,20}/[\w+.=;-]{1,200}+)?(?<!;base64),(?!\[redacted)([^\s")]++)',
    ),
    by_pattern("media", '"data', r'"data\\*+"\s*+:\s*+\\*+"([A-Za-z0-9+/=]{16,}+)'),
)
BASE64 = Detector("[A-Za-z0-9+/_-]{60}", _base64)
