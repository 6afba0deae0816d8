"""Summaries that a program of the user's writes."""

import asyncio
import shlex
from collections.abc import Sequence
from contextlib import suppress

from stores import StoreError
from studio_tui.recall.briefing.extracts import Said

TIMEOUT_SECONDS = 120
CACHED_ANSWERS = 64


class Summarizer:
    """A command, run without a shell: the messages go to its input, and its output is the summary."""

    def __init__(self, command: str) -> None:
        try:
            self._arguments = shlex.split(command)
        except ValueError as error:
            raise StoreError("--summarizer", str(error).lower(), "Check its quotes.") from None
        if not self._arguments:
            raise StoreError("--summarizer", "it is blank", "Give a command, or leave the option out.")
        self._answers: dict[str, str] = {}

    async def __call__(self, said: Sequence[Said]) -> str:
        asked = "".join(f"{one.role}: {one.text}\n" for one in said)
        answer = self._answers.pop(asked, None) or await self._run(asked)
        self._answers = dict([*self._answers.items(), (asked, answer)][-CACHED_ANSWERS:])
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
            output, errors = await asyncio.wait_for(process.communicate(asked.encode()), TIMEOUT_SECONDS)
        except TimeoutError:
            raise self._failed(f"gave no answer in {TIMEOUT_SECONDS} s") from None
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
