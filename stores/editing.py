"""What a format must say so that its conversations can be repaired. Nothing here writes to a database.

A repair is planned on the model. A `MessageEditor` says how each edit changes a stored message, and a
`WriteBack` turns the edited conversation into a script, which its owner reviews and runs.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from stores.models.memory import Checkpoint, History
from stores.models.messages import Message, Part


class CannotRepair(Exception):
    """Its text is the reason, as a sentence for people."""


class MessageEditor(ABC):
    """Each method gives a new stored form, as `Decoder.decode` takes it, and changes no argument."""

    results_share_a_message = False
    """The results of parallel calls are parts of one message, where otherwise each is a message."""

    @abstractmethod
    def splice(self, message: Message, start: int, stop: int, parts: Sequence[Part]) -> Any:
        """The message with `parts` in place of `message.parts[start:stop]`, and all else as it was."""

    @abstractmethod
    def new_message(self, role: str, part: Part, beside: Message) -> Any:
        """A message that the release which wrote `beside` can load."""

    def loadable(self, message: Message) -> Any:
        """A message that `Decoder.rejection` refuses, written anew from its parts."""
        raise CannotRepair("There is no known way to make the framework load this row.")

    def moved_checkpoint(self, checkpoint: Checkpoint, through: int, more_messages: int) -> Any:
        """The checkpoint at another position, where it stands for so many more messages, or fewer."""
        raise CannotRepair("The checkpoint cannot be moved.")


@dataclass
class Change:
    """A conversation as it is stored, and as it should be.

    The rows of `after` take the positions of `before` in order, and go on from the last one.
    """

    before: History
    after: History
    origins: Sequence[int | None]
    """For each record of `after`, its position in `before`. None for a new one."""
    notes: Sequence[str]
    """What is changed, in words for the script's comments. They may quote stored text."""


class Patch(NamedTuple):
    """One conversation's part of a script, and of the script that undoes it."""

    forward: str
    undo: str


class Rehearsal(NamedTuple):
    patch: Patch
    result: History
    """What a scratch copy of the conversation held after the patch."""


class WriteBack(ABC):
    """How the conversations of one reader are changed. `MemoryReader.write_back` gives it."""

    editor: MessageEditor
    suffix = ".sql"
    """That of a script's file."""
    max_conversations: int | None = None
    """The most that one script may change."""

    @abstractmethod
    async def rehearse(self, change: Change) -> Rehearsal:
        """Make the patch and try it on a copy. Raises CannotRepair, or Overtaken if `before` is old."""

    @abstractmethod
    def script(self, patches: Sequence[Patch], file: str, *, undo: bool = False) -> str:
        """The text of `file`. It changes all of these conversations, or none of them and says why."""

    @abstractmethod
    def how_to_apply(self, file: str) -> list[str]:
        """Paragraphs for people. One that starts with a space is a line of code."""
