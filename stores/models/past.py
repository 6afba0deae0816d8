"""What some frameworks keep beside a conversation's current messages."""

from dataclasses import dataclass, field, replace
from typing import Any

from stores.models.base import Json, Model, present
from stores.models.generation import Generation
from stores.models.record import Record


@dataclass
class Branch:
    """Messages that were left behind, and are no longer part of the conversation."""

    name: str
    """What became of them, in a few words: `branch green`, `regenerated`, `removed by a summary`."""
    after: int | None
    """The position of the current record that they followed. None if they came before every one."""
    records: list[Record]

    def body(self) -> Json:
        return present(name=self.name, after=self.after, records=[record.body() for record in self.records])


@dataclass
class OtherUsage:
    """A response that was paid for, and is none of the conversation's current records."""

    purpose: str
    """What it was, in a few words: `summary`, `branch green`."""
    created_at: str | None
    generation: Generation
    is_copy: bool = False
    """It was paid for in the conversation that this one is a fork of."""
    is_left_behind: bool = False
    """The framework's own total for the conversation leaves it out, so a ledger adds it up apart."""

    def body(self) -> Json:
        about = present(purpose=self.purpose, createdAt=self.created_at, isCopy=self.is_copy or None)
        about |= present(isLeftBehind=self.is_left_behind or None)
        return about | {"generation": self.generation.body()}


@dataclass
class Past:
    branches: list[Branch] = field(default_factory=list)
    other_usage: list[OtherUsage] = field(default_factory=list)
    """This includes the responses in `branches`."""
    generations: dict[int, Generation] = field(default_factory=dict)
    """By position, what current responses used, where that is kept too far from them to be read with them."""

    def charged(self, record: Record) -> Record:
        found = self.generations.get(record.position)
        return replace(record, generation=found) if found else record

    def body(self) -> Json:
        branches, usage = [one.body() for one in self.branches], [one.body() for one in self.other_usage]
        return present(branches=branches or None, otherUsage=usage or None)


@dataclass
class LongTermMemory(Model):
    """Something that a framework remembers across conversations."""

    kind: str
    """The framework's word for it: `working memory`, `user state`."""
    user_id: str | None
    """None for what belongs to no one user."""
    key: str | None
    value: Any
    updated_at: str | None = None
