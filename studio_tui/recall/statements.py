"""What a text states: whether it asks, who speaks, and whether it repeats another."""

import re
from collections.abc import Hashable
from itertools import filterfalse

from studio_tui.recall import english, languages, words
from studio_tui.recall.languages import ENGLISH

ROUTINE = 4
"""From so many texts that share a statement, they are near-repeats even if the rest of them differs."""

# These are signs that change a meaning, and a hyphen only as a minus.
_SYMBOLS = re.compile(r"[-+#%$€£¥](?<!\w-)(?<!-(?=\D))")
_STATEMENT_BEFORE_QUESTION = re.compile(r"([^\s,¿]++(?: [^\s,¿]++){2}[^¿]*)(?:[,;:]| [-–—]) ")
_SPEAKER_LABEL = re.compile(r"(\w[\w.'-]*(?: [\w.'-]+){0,2}): ")


def is_question(text: str) -> bool:
    return text.endswith(("?", "？"))


def only_asks(text: str) -> bool:
    return is_question(text) and not assertions(text)


def has_question(text: str) -> bool:
    return "?" in text or "？" in text


def speaker_words(text: str) -> frozenset[str]:
    """The words of the label that starts a line of a group chat, such as `Ana: hello`."""
    label = _SPEAKER_LABEL.match(text)
    return frozenset(words.spelled(label[1]) if label else ())


def sentences(text: str) -> list[str]:
    return words.SENTENCE_END.split(text)


def assertions(text: str) -> list[str]:
    """The sentences that are no questions, and the statement in "I live in Lyon, which gym is near?"."""
    found = (_before_question(one) if is_question(one) else one for one in sentences(text))
    return list(filter(None, found))


def _before_question(sentence: str) -> str:
    start = _STATEMENT_BEFORE_QUESTION.match(sentence)
    return start[1] if start and not english.STARTS_QUESTION.match(sentence) else ""


def plain_words(text: str) -> list[str]:
    """A text's words, less those that a near-repeat may add or leave out."""
    return list(filterfalse(english.FILLERS.__contains__, words.spelled(text)))


def wording(text: str) -> Hashable:
    """A key that is equal for texts which differ only in case, punctuation and filler words."""
    said = plain_words(text)
    return (*said, *_SYMBOLS.findall(text)) if said else text


def content_words(spellings: list[str]) -> list[str]:
    """The words that are no stop words of the text's own language."""
    stop_words = set(english.STOP_WORDS)
    for script in languages.scripts_of(spellings):
        guess = languages.guess(spellings, script)
        if guess.most >= languages.SURE and ENGLISH not in guess.best:
            stop_words.update(*(language.stop_words for language in guess.best))
    return [word for word in spellings if word not in stop_words]
