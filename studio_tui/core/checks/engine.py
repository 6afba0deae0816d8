"""Runs the rules over conversations as their rows stream past."""

from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import replace
from enum import StrEnum
from itertools import groupby

from stores.models.memory import Conversation, History
from stores.reader import MemoryReader
from studio_tui.core.checks import calls, compaction, content, failures, providers, runs
from studio_tui.core.checks.rows import Subject
from studio_tui.core.checks.rule import Finding, Rule
from studio_tui.core.checks.scopes import scope_of, sibling_scopes, split_scopes
from studio_tui.core.project.sources import Source
from studio_tui.core.running.pacing import give_way
from studio_tui.core.workspace import Workspace

ROWS_A_TURN = 200
"""The event loop gets a turn after this many: checks run behind the screen."""


class Provider(StrEnum):
    ANTHROPIC = "anthropic"
    OPENAI = "openai"
    GEMINI = "gemini"
    MISTRAL = "mistral"


RULES: list[type[Rule]] = [
    calls.UnansweredCall,
    calls.OrphanResult,
    calls.DisplacedResult,
    calls.DuplicateCallId,
    content.EmptyContent,
    content.InvalidRow,
    content.LoneSurrogate,
    content.NulCharacter,
    content.OversizedMedia,
    content.StrandedReasoning,
    runs.ResavedHistory,
    runs.InterleavedRuns,
    failures.StuckConversation,
    failures.LostInput,
    compaction.BrokenCheckpoint,
    compaction.ContextPressure,
    compaction.CompactionLoss,
]
PROVIDER_RULES: dict[str | None, list[type[Rule]]] = {
    None: [],
    Provider.ANTHROPIC: [providers.UnsignedReasoning, providers.ForeignSignature],
    Provider.OPENAI: [providers.UnportableCallId],
    Provider.GEMINI: [providers.UnsignedCall],
    Provider.MISTRAL: [providers.UnportableCallId],
}


async def check_conversations(
    workspace: Workspace, source: Source, refs: Sequence[str], provider: str | None = None
) -> list[Finding]:
    """Every rule on a few conversations, in this process. For a whole store there is `StoreCheck`."""
    found: list[Finding] = []
    tenant_key = workspace.setup.tenant_key
    async for conversation, findings in check_each(source.reader, source.ref, refs, provider):
        found += findings
        own = scope_of(conversation, tenant_key)
        if own.user is None or own.tenant is None:
            others = [scope_of(one, tenant_key) for one in await sibling_scopes(source, conversation)]
            found += [one for one in split_scopes(source.ref, [own, *others]) if one.ref == own.ref]
    return found


async def check_each(
    reader: MemoryReader, source: str, refs: Sequence[str], provider: str | None
) -> AsyncIterator[tuple[Conversation, list[Finding]]]:
    """Each conversation with its findings, by position, less those that need other conversations."""
    kinds = RULES + PROVIDER_RULES[provider]
    subject: Subject | None = None
    rules: list[Rule] = []
    found: list[Finding] = []
    unbroken = 0
    async for part in reader.stream(refs, media=False):
        if subject is None or subject.conversation is not part.conversation:
            if subject:
                yield subject.conversation, _finish(rules, found)
            subject = await _subject(reader, source, part, provider)
            rules, found = [kind(subject) for kind in kinds], []
        for start in range(0, len(part.records), ROWS_A_TURN):
            records = part.records[start : start + ROWS_A_TURN]
            rows = subject.take(records)
            for rule in rules:
                found += rule.read(rows)
            unbroken += len(records)
            if unbroken >= ROWS_A_TURN:
                unbroken = 0
                await give_way()
    if subject:
        yield subject.conversation, _finish(rules, found)


async def _subject(reader: MemoryReader, source: str, first: History, provider: str | None) -> Subject:
    checkpoint, summary = first.checkpoint, None
    if checkpoint and checkpoint.summary:
        row = range(checkpoint.through, checkpoint.through + 1)
        at_hand = any(record.position in row for record in first.records)
        if at_hand or await reader.stamps(first.conversation.ref, row):
            summary = checkpoint.summary
    return Subject(source, first.conversation, first.failures, checkpoint, summary, provider)


def _finish(rules: list[Rule], found: list[Finding]) -> list[Finding]:
    for rule in rules:
        found += rule.finish()
    return list(_one_a_row(sorted(found, key=_place))) if found else found


def _place(finding: Finding) -> tuple[bool, int, str, str]:
    return finding.position is None, finding.position or 0, finding.severity, finding.rule


def _one_a_row(findings: list[Finding]) -> Iterable[Finding]:
    """Ten parallel calls without results are one fault."""
    for _, group in groupby(findings, _place):
        first, *others = group
        if others and first.position is not None:
            yield replace(first, message=f"{first.message} This message has {len(others):,} more like it.")
        else:
            yield from (first, *others)
