"""What a briefing holds."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from stores import StoreError
from stores.models.base import Json, present
from stores.models.memory import Conversation


class RecentMessage(NamedTuple):
    """A message in short-term memory."""

    role: str
    text: str
    """What was said, and the calls."""
    stored: Any
    """Its stored form, or only its role and text if some of it had to be masked."""


@dataclass
class Headline:
    """One run: what was asked, and what came of it."""

    ref: str
    session_id: str
    run_id: str | None
    created_at: str
    request: str
    outcome: str | None = None
    failure: str | None = None
    agent: str | None = None
    shared: bool = False
    """Its store has several agents, and the run names none."""

    def body(self) -> Json:
        return present(
            ref=self.ref,
            sessionId=self.session_id,
            runId=self.run_id,
            createdAt=self.created_at,
            agentId=self.agent,
            shared=self.shared or None,
            request=self.request,
            outcome=self.outcome,
            failure=self.failure,
        )


@dataclass
class Summary:
    conversation: Conversation
    kind: str
    """`anvia`, `extractive` or `summarizer`."""
    text: str

    def body(self) -> Json:
        one = self.conversation
        return {
            "ref": one.ref,
            "sessionId": one.session_id,
            "updatedAt": one.updated_at,
            "kind": self.kind,
            "text": self.text,
        }


@dataclass
class Briefing:
    instructions: list[str]
    order: list[str]
    """Which of `shortTerm` and `longTerm` are on, by priority."""
    conversation: Conversation | None = None
    short_term: list[RecentMessage] = field(default_factory=list)
    long_term: list[Summary] = field(default_factory=list)
    recent: list[Headline] = field(default_factory=list)
    team: list[Headline] = field(default_factory=list)
    skipped: list[StoreError] = field(default_factory=list)
    """Other agents' sources that could not be read."""
    tenant_notice: str | None = None
    """For the operator: the user has conversations, but only under other tenants."""

    def body(self) -> Json:
        memory = {
            "shortTerm": [one.stored for one in self.short_term],
            "longTerm": [one.body() for one in self.long_term],
        }
        return {
            "instructions": self.instructions,
            **{block: memory[block] for block in (*self.order, *memory)},
            "recent": [one.body() for one in self.recent],
            "team": [one.body() for one in self.team],
            "order": self.order,
        }
