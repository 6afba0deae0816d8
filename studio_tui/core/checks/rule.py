"""What a rule is, and what it reports."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, Literal

from stores.models.base import Json, present
from studio_tui.core.checks.rows import Rows, Subject
from studio_tui.core.text.clipping import clipped

Severity = Literal["error", "warning"]

QUOTED_CHARS = 60


@dataclass(frozen=True, slots=True)
class Finding:
    rule: str
    severity: Severity
    source: str
    ref: str
    session_id: str
    position: int | None
    message: str
    """What is wrong, and what it causes."""
    fix: str

    def body(self) -> Json:
        return present(
            rule=self.rule,
            severity=self.severity,
            source=self.source,
            ref=self.ref,
            sessionId=self.session_id,
            position=self.position,
            message=self.message,
            fix=self.fix,
        )


class Rule:
    """One instance checks one conversation: it reads the rows a few at a time, and then finishes.

    It must keep no records, only what it needs to know of them: a conversation can have any length.
    """

    name: ClassVar[str]
    severity: ClassVar[Severity]
    fix: ClassVar[str]

    def __init__(self, subject: Subject) -> None:
        self.subject = subject

    def read(self, rows: Rows) -> Iterable[Finding]:
        return ()

    def finish(self) -> Iterable[Finding]:
        return ()

    def found(self, position: int | None, message: str, severity: Severity | None = None) -> Finding:
        subject = self.subject
        place = subject.source, subject.conversation.ref, subject.conversation.session_id, position
        return Finding(self.name, severity or self.severity, *place, message, self.fix)


def worst(findings: Iterable[Finding]) -> Severity | None:
    severities = {finding.severity for finding in findings}
    return "error" if "error" in severities else "warning" if severities else None


def quoted(text: str, limit: int = QUOTED_CHARS) -> str:
    return f'"{clipped(text, limit)}"'
