"""What a rule is, and what all the rules of one conversation share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import ClassVar

from stores.decoder import Decoder
from stores.models.memory import Conversation, Failure
from stores.models.messages import Message
from stores.models.record import Record
from studio_tui.core.checks.findings import Fault, Finding, Place, Severity, finding_id
from studio_tui.core.checks.pairing import CallPairing
from studio_tui.core.checks.providers import ProviderProfile
from studio_tui.core.checks.releases import StoreWriters
from studio_tui.core.checks.row_batch import RowBatch


@dataclass(slots=True, kw_only=True)
class CheckedConversation:
    """What is known of a conversation beside its rows, and what has been found in it so far."""

    source: str
    format: Decoder
    conversation: Conversation
    failures: list[Failure]
    summary: Message | None
    """The checkpoint's, unless that is broken. The rules then look at every row."""
    checkpoint_problem: str | None
    last_success: Record | None
    """The latest response, or else a summary that may have replaced it."""
    profile: ProviderProfile
    is_provider_named: bool
    """False if the profile is that of the provider stored with the latest response."""
    pairing: CallPairing
    now: datetime
    last_row: Record | None = None
    """The latest that the model gets, system messages aside."""
    cancelled_runs: Sequence[Failure] = ()
    """They are read, before the rules finish, only if the last row is a prompt."""
    store_writers: StoreWriters | None = None
    """None until it is read. That happens before the rules finish, if one sets `needs_store_writers`."""
    needs_store_writers: bool = False
    findings: list[Finding] = field(default_factory=list)

    @property
    def has_errors(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)


class Rule:
    """One instance checks one conversation: it reads the rows a batch at a time, and then finishes.

    It must keep no records, and only a bounded amount of facts: a conversation can have any length.
    """

    name: ClassVar[str]
    fix: ClassVar[str]
    formats: ClassVar[tuple[str, ...] | None] = None
    """The names of the formats that it applies to. None is all of them."""

    def __init__(self, checked: CheckedConversation) -> None:
        self.checked = checked

    @classmethod
    def applies_to(cls, format: Decoder) -> bool:
        return cls.formats is None or format.name in cls.formats

    def read(self, batch: RowBatch) -> None:
        """Look at the next rows."""

    def finish(self) -> None:
        """Report what can be told only at the end."""

    def report(
        self,
        fault: Fault,
        severity: Severity,
        message: str,
        *places: Place,
        fix: str = "",
        key: object = None,
    ) -> None:
        """The finding's id comes from `key`, or else from its row: give one if that row can change."""
        checked, conversation = self.checked, self.checked.conversation
        if key is None and places:
            key = places[0].position
        checked.findings.append(
            Finding(
                id=finding_id(conversation.ref, conversation.created_at, fault, key),
                rule=self.name,
                fault=fault,
                severity=severity,
                source=checked.source,
                ref=conversation.ref,
                session_id=conversation.session_id,
                places=places,
                message=message,
                fix=fix or self.fix,
                provider=checked.profile.provider,
            )
        )

    def is_refused(self, fault: Fault, position: int | None) -> bool:
        checked = self.checked
        refusal = checked.profile.refusals.get(fault)
        if refusal and refusal.unless_answered and not checked.is_provider_named and checked.last_success:
            return position is not None and position > checked.last_success.position
        return refusal is not None

    def report_refused(
        self, fault: Fault, place: Place, problem: str, *, fix: str = "", doubt: str = ""
    ) -> None:
        """Report a fault if the provider refuses it. A doubt, here or in the table, makes it a warning."""
        if not self.is_refused(fault, place.position):
            return
        profile = self.checked.profile
        refusal = profile.refusals[fault]
        adapter = f"Anvia's adapter for {profile.title}" if profile.provider else "Each of Anvia's adapters"
        if doubt := doubt or refusal.doubt:
            effect = f"{adapter} may throw" if refusal.is_thrown else f"{profile.title} may answer 400"
            self.report(fault, "warning", f"{problem} {effect}: {doubt}.", place, fix=fix)
        else:
            reported = f"{profile.title} {'is' if profile.provider else 'are'} reported to answer 400"
            effect = f"{adapter} throws" if refusal.is_thrown else reported
            self.report(fault, "error", f"{problem} {effect} on every later turn.", place, fix=fix)
