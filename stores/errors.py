"""The one kind of error that is meant for people."""

from collections.abc import Mapping, Sequence
from enum import StrEnum


class Remedy(StrEnum):
    """A next step that is taken differently on a screen, in a command and through MCP.

    The values name no key and no option. Each interface passes its own `Wording` to an error.
    """

    READ_AGAIN = "Read it again to see what is there now."
    CHECK_PATH = "Check the path."
    REPLACE_FILE = "Choose another name, or allow the file to be replaced."
    NAME_ONE = "Give one of them in full, or name its source:"
    LIST_CONVERSATIONS = "The list of conversations has the refs."
    LIST_SESSIONS = "The list of sessions has the ids."
    LIST_TRACES = "The list of traces has the ids."
    LIST_PIPELINES = "The list of pipelines has the ids."


Wording = Mapping[Remedy, str]


class StoreError(Exception):
    """Something cannot be read: what it is, why, and what to do next. Never holds a password.

    The hint is a `Remedy`, or a sentence that is true in every interface. Details are lines that follow it.
    """

    def __init__(
        self, subject: str, cause: str, hint: Remedy | str = "", details: Sequence[str] = ()
    ) -> None:
        super().__init__(subject, cause, hint, details)
        self.subject = subject
        self.cause = cause
        self.hint = hint
        self.details = details

    @property
    def headline(self) -> str:
        return f"{self.subject}: {self.cause}"

    def advice(self, wording: Wording) -> str:
        """The hint in an interface's own words, with the details."""
        hint = wording.get(self.hint, self.hint) if isinstance(self.hint, Remedy) else self.hint
        return "\n  ".join([hint, *self.details])

    def worded(self, wording: Wording) -> str:
        advice = self.advice(wording)
        return f"{self.headline}. {advice}" if advice else self.headline

    def __str__(self) -> str:
        return self.worded({})


class Overtaken(StoreError):
    """A writer removed rows in the middle of a read. The same read may well succeed now."""
