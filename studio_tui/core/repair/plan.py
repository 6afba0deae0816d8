"""The answer to "what is the repair", for commands, screens and MCP."""

from dataclasses import dataclass, field, replace

from stores import StoreError
from stores.editing import Patch, WriteBack
from stores.models.base import Json, present
from stores.models.paging import paging_body, part_of
from studio_tui.core.checks import Finding
from studio_tui.core.diff import Diff
from studio_tui.core.project.sources import Source
from studio_tui.core.repair.draft import Edit


@dataclass
class Repair:
    """One conversation's repair. It has been tried on a copy, where these findings were gone."""

    ref: str
    session_id: str
    findings: list[Finding]
    edits: list[Edit]
    diff: Diff | None
    """From the conversation as it is to the copy. Only the first repairs of a plan have one."""
    patch: Patch

    def body(self) -> Json:
        return {
            "ref": self.ref,
            "sessionId": self.session_id,
            "findings": [finding.body() for finding in self.findings],
            "edits": [edit.body() for edit in self.edits],
            "verified": True,
        }


@dataclass
class Unrepairable:
    """Findings of one conversation that stay, for one reason."""

    findings: list[Finding]
    reason: str

    def body(self) -> Json:
        first = self.findings[0]
        findings = [finding.body() for finding in self.findings]
        return {"ref": first.ref, "sessionId": first.session_id, "findings": findings, "reason": self.reason}


@dataclass
class RepairPlan:
    source: Source
    write_back: WriteBack | StoreError
    """Or why no script can be written for this source."""
    repairs: list[Repair] = field(default_factory=list)
    unrepairable: list[Unrepairable] = field(default_factory=list)
    checked: int = 0
    deferred: int = 0
    """Conversations that did not fit into this script."""
    other_errors: int = 0
    """Errors of rules that were not named, and that stay."""
    errors_left: int = 0
    """All the errors that would stay."""
    paging: Json = field(default_factory=dict)

    def script(self, file: str, *, undo: bool = False) -> str:
        """The text of `file`. Raises the reason if the source cannot be written back."""
        if isinstance(self.write_back, StoreError):
            raise self.write_back
        return self.write_back.script([repair.patch for repair in self.repairs], file, undo=undo)

    @property
    def suffix(self) -> str:
        """That of a script's file."""
        return "" if isinstance(self.write_back, StoreError) else self.write_back.suffix

    def how_to_apply(self, file: str) -> list[str]:
        return [] if isinstance(self.write_back, StoreError) else self.write_back.how_to_apply(file)

    def page(self, offset: int, limit: int | None) -> "RepairPlan":
        """A part of the repairs followed by the unrepairable, whose body says how to get more."""
        items = part_of([*self.repairs, *self.unrepairable], offset, limit)
        return replace(
            self,
            repairs=[one for one in items if isinstance(one, Repair)],
            unrepairable=[one for one in items if isinstance(one, Unrepairable)],
            paging=paging_body(offset, len(items), len(self.repairs) + len(self.unrepairable)),
        )

    def body(self) -> Json:
        return (
            present(
                repairs=[repair.body() for repair in self.repairs],
                unrepairable=[one.body() for one in self.unrepairable],
                source=self.source.ref,
                checked=self.checked,
                errorsLeft=self.errors_left,
                deferred=self.deferred or None,
            )
            | self.paging
        )
