"""Every rule. They finish in this order, so a rule can take the findings of earlier ones into account."""

from studio_tui.core.checks.rule import Rule
from studio_tui.core.checks.rules import (
    call_fields,
    calls,
    characters,
    compaction,
    content,
    failures,
    loading,
    media,
    prompts,
    reasoning,
    resaved,
    runs,
)

ROW_RULES: list[type[Rule]] = [
    loading.InvalidRow,
    calls.UnansweredCall,
    calls.OrphanResult,
    calls.DuplicateResult,
    calls.DisplacedResult,
    calls.MismatchedCallId,
    calls.OpeningCall,
    call_fields.DuplicateCallId,
    call_fields.UnportableCallId,
    call_fields.ForeignItemId,
    call_fields.InvalidToolName,
    call_fields.InvalidArguments,
    call_fields.UnsignedCall,
    content.EmptyContent,
    content.EmptyErrorResult,
    characters.LoneSurrogate,
    characters.NulCharacter,
    reasoning.StrandedReasoning,
    reasoning.UnsignedReasoning,
    reasoning.ForeignSignature,
    media.UnsendableAttachment,
    media.WrongMediaType,
    media.OversizedMedia,
    resaved.ResavedHistory,
    runs.InterleavedRuns,
    runs.RepeatedCall,
    compaction.BrokenCheckpoint,
    compaction.ContextPressure,
    compaction.CompactionLoss,
]
FAILURE_RULES: list[type[Rule]] = [
    failures.PromptTooLong,
    failures.RefusedRow,
    failures.StuckConversation,
    prompts.LostInput,
]
"""These run only where a run has failed."""
LAST_RULES: list[type[Rule]] = [prompts.UnansweredPrompt]

RULES = ROW_RULES + FAILURE_RULES + LAST_RULES
