"""All that redaction looks for in a text: secrets, personal data and inline media."""

from studio_tui.core.text.detection import MASKS, Detectors, replaced
from studio_tui.core.text.media import BASE64, INLINE_MEDIA
from studio_tui.core.text.personal import BIRTH_DATES, EMAILS, INTERNATIONAL_PHONES, NUMBERS
from studio_tui.core.text.randomness import RANDOM_TOKENS
from studio_tui.core.text.secrets import SECRETS

_ANYWHERE = (*INLINE_MEDIA, *SECRETS, BASE64, *EMAILS, INTERNATIONAL_PHONES)

PRIVATE = Detectors(*_ANYWHERE, *NUMBERS, BIRTH_DATES, RANDOM_TOKENS)
PRIVATE_IN_IDS = Detectors(*_ANYWHERE)
"""An id may look random, or like a card or phone number, by chance."""


def without_private(text: str) -> str:
    """The text without what is private in it, and without masks: the same before and after redaction."""
    return MASKS.sub("", replaced(text, PRIVATE.find(text), lambda _: ""))
