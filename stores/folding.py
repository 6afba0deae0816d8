"""One spelling for texts that look the same, so that a search for one finds the others."""

import re
from unicodedata import normalize

INVISIBLE = "\u00ad\u034f\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufe00-\ufe0f\ufeff"
"""Soft hyphens, joiners, direction marks and variation selectors, as the inside of a character class."""

_PLAIN = {
    **dict.fromkeys("‘’‚‛′ʼʹ´‹›\u0374\u1ffd", "'"),
    **dict.fromkeys("“”„‟″«»", '"'),
    **dict.fromkeys("‐‑‒–—―−﹘﹣", "-"),
    "ı": "i",
    "ŉ": "'n",
}
# Spaces, the ellipsis, wide and narrow forms, and the radicals and Arabic shapes that come out of PDF files.
_COMPATIBLE = (
    "\u00a0\u2000-\u200a\u2026\u202f\u205f\u2f00-\u2fd5\u3000"
    "\ufb50-\ufdfb\ufe70-\ufefc\uff01-\uff9f\uffe0-\uffe6"
)
_VARIANT = re.compile(f"[{INVISIBLE}{''.join(_PLAIN)}{_COMPATIBLE}]")
_INVISIBLE = re.compile(f"[{INVISIBLE}]")


def fold(text: str) -> str:
    """The text without its case and typography. Accents stay, whether they were composed or not."""
    if text.isascii():
        return text.lower()
    caseless = normalize("NFD", _VARIANT.sub(_plain, text)).casefold()
    return normalize("NFC", caseless.replace("i\u0307", "i"))  # The dot is that of Turkish İ.


def _plain(variant: re.Match[str]) -> str:
    character = variant[0]
    return "" if _INVISIBLE.match(character) else _PLAIN.get(character) or normalize("NFKC", character)
