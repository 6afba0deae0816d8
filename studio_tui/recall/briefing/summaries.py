"""Text that stands for many messages: picked from them, or written by a program of the user's."""

import asyncio
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress

from stores import StoreError
from studio_tui.recall import english, words

SUMMARY_CHARS = 2000
SENTENCE_CHARS = 300
PATIENCE = 120
REMEMBERED = 64

Said = tuple[str, str]
"""Role and text."""

_PREFERENCE = re.compile(
    r"\b(?:prefer\w*|favou?rite|allerg\w+|rather|call me|my name|from now on|remember"
    r"|please (?:do not|don.t|use)"
    r"|(?:I|we)(?: \w+)? (?:like|love|hate|dislike|want|need|live|always|never|only|don.t|can.?t|cannot)"
    r"|^(?:please )?(?:always|never|don.t|do not)|I am|I.m)\b|好き|嫌い|希望|喜欢|过敏|アレルギー",
    re.IGNORECASE,
)
_IDENTIFIER = re.compile(r"[A-Za-z][-_]?\d{2}|\d{2}[-_]?[A-Z]|\d{4}|\w@\w|://|[$€£¥%]\s?\d|\d\s?[$€£¥%]")
_FIGURE = re.compile(r"\d")


def extract(said: Sequence[Said]) -> str:
    """Whole sentences in their order: stated preferences, identifiers and figures before the rest."""
    sentences = dict.fromkeys(
        (role, sentence[:SENTENCE_CHARS])
        for role, text in said
        for sentence in map(str.strip, words.SENTENCE_END.split(text))
        if len(sentence) > 3
    )
    # Of equals the later goes first, since it may correct the earlier.
    ranked = sorted(((_worth(*one), place, one) for place, one in enumerate(sentences)), reverse=True)
    kept, room = [], SUMMARY_CHARS
    for worth, place, (role, sentence) in ranked:
        line = f"{role}: {sentence}"
        if (worth or not ranked[0][0]) and len(line) < room:
            kept.append((place, line))
            room -= len(line) + 1
    return "\n".join(line for _, line in sorted(kept))


def _worth(role: str, sentence: str) -> float:
    worth: float = 4 if _IDENTIFIER.search(sentence) else 2 if _FIGURE.search(sentence) else 0
    if role == "user":
        worth += (
            1 + 5 * bool(_PREFERENCE.search(sentence)) + 0.5 * bool(english.FIRST_PERSON.search(sentence))
        )
    return worth


class Summarizer:
    """Runs a command, without a shell: the messages go to its input, and its output is the summary."""

    def __init__(self, command: str) -> None:
        try:
            self._arguments = shlex.split(command)
        except ValueError as error:
            raise StoreError("--summarizer", str(error).lower(), "Check its quotes.") from None
        if not self._arguments:
            raise StoreError("--summarizer", "it is blank", "Give a command, or leave the option out.")
        self._answers: dict[str, str] = {}

    async def __call__(self, said: Sequence[Said]) -> str:
        asked = "".join(f"{role}: {text}\n" for role, text in said)
        answer = self._answers.pop(asked, None) or await self._run(asked)
        self._answers = dict([*self._answers.items(), (asked, answer)][-REMEMBERED:])
        return answer

    async def _run(self, asked: str) -> str:
        pipe = asyncio.subprocess.PIPE
        try:
            process = await asyncio.create_subprocess_exec(
                *self._arguments, stdin=pipe, stdout=pipe, stderr=pipe
            )
        except OSError as error:
            raise self._failed(f"cannot be run ({error.strerror})") from None
        try:
            output, errors = await asyncio.wait_for(process.communicate(asked.encode()), PATIENCE)
        except TimeoutError:
            raise self._failed(f"gave no answer in {PATIENCE} s") from None
        finally:
            with suppress(ProcessLookupError):
                process.kill()
        if process.returncode:
            last_words = errors.decode(errors="replace").strip().rpartition("\n")[2]
            raise self._failed(f"ended with status {process.returncode} {last_words}".strip())
        if not output.strip():
            raise self._failed("printed nothing")
        return output.decode("utf-8-sig", errors="replace").strip()

    def _failed(self, cause: str) -> StoreError:
        return StoreError(
            self._arguments[0], f"the summarizer {cause}", "It must read its input and print a summary."
        )
