"""Markdown on one line, without its marks. A page has many previews, so patterns do it and no parser."""

import re

from rich.style import StyleType
from rich.text import Text

from studio_tui.render.text import DOT, line

LONGEST_PREVIEW = 600

_FENCE_OR_RULE = re.compile(r"^ *(?:(?:```|~~~)[\w+-]*|[-|: ]*---[-|: ]*) *$", re.MULTILINE)
_HEADING_OR_QUOTE = re.compile(r"^ *(?:#{1,6}|>) +", re.MULTILINE)
_BULLET = re.compile(r"^ *[-*+] +", re.MULTILINE)
_TABLE_ROW = re.compile(r"^ *\|(.*)\| *$", re.MULTILINE)
# Code comes first, so that stars within it stay.
_INLINE = re.compile(
    r"`(?P<code>[^`\n]+)`"
    r"|(?<![\w*])(?P<stars>\*{1,3})(?P<stressed>[^\s*](?:[^*\n]*[^\s*])?)(?P=stars)(?![\w*])"
    r"|(?<!\w)\[(?P<label>[^\]\n]+)\]\((?P<address>[^)\s]+)\)"
)


def markdown_line(text: str, style: StyleType = "") -> Text:
    """The start of a text. Every word stays, but for the language of a code block."""
    words = _FENCE_OR_RULE.sub("", text[:LONGEST_PREVIEW].replace("\r\n", "\n"))
    words = _BULLET.sub("• ", _HEADING_OR_QUOTE.sub("", words))
    words = _TABLE_ROW.sub(lambda row: DOT + ", ".join(cell.strip() for cell in row[1].split(" | ")), words)
    words = _INLINE.sub(_unmarked, words).strip().removeprefix(DOT.lstrip())
    return line(f"{words}…" if len(text) > LONGEST_PREVIEW else words, style)


def _unmarked(found: re.Match[str]) -> str:
    if found["stressed"]:
        return _INLINE.sub(_unmarked, found["stressed"])
    return found["code"] or f"{_INLINE.sub(_unmarked, found['label'])} ({found['address']})"
