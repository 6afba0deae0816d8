"""Every rule, in groups by what a conversation must hold for them to have anything to do."""

from collections.abc import Callable
from typing import NamedTuple

from studio_tui.core.checks.row_batch import RowBatch
from studio_tui.core.checks.rule import CheckedConversation, Rule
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


class RuleGroup(NamedTuple):
    """Its rules start at the first batch that calls for them, and read every batch from then on."""

    is_needed: Callable[[RowBatch, CheckedConversation], object]
    rules: list[type[Rule]]


RULE_GROUPS = [
    RuleGroup(
        lambda batch, checked: True,
        [loading.InvalidRow, resaved.ResavedHistory, runs.InterleavedRuns, compaction.ContextPressure],
    ),
    RuleGroup(
        lambda batch, checked: batch.calls,
        [
            calls.UnansweredCall,
            calls.OpeningCall,
            call_fields.DuplicateCallId,
            call_fields.UnportableCallId,
            call_fields.ForeignItemId,
            call_fields.InvalidToolName,
            call_fields.InvalidArguments,
            call_fields.UnsignedCall,
            runs.RepeatedCall,
        ],
    ),
    RuleGroup(
        lambda batch, checked: batch.misplaced_results,
        [calls.OrphanResult, calls.DuplicateResult, calls.DisplacedResult, calls.MismatchedCallId],
    ),
    RuleGroup(lambda batch, checked: batch.placeholders, [loading.UncheckedRow]),
    RuleGroup(lambda batch, checked: batch.results, [content.EmptyErrorResult]),
    RuleGroup(
        lambda batch, checked: batch.blank_texts or batch.without_parts or batch.reasoning,
        [content.EmptyContent],
    ),
    RuleGroup(
        lambda batch, checked: batch.reasoning,
        [reasoning.StrandedReasoning, reasoning.UnsignedReasoning, reasoning.ForeignSignature],
    ),
    RuleGroup(
        lambda batch, checked: batch.may_hold_odd_characters or checked.summary,
        [characters.LoneSurrogate, characters.NulCharacter],
    ),
    RuleGroup(
        lambda batch, checked: batch.media or batch.invalid,
        [media.UnsendableAttachment, media.WrongMediaType, media.OversizedMedia],
    ),
    RuleGroup(
        lambda batch, checked: checked.summary or checked.checkpoint_problem,
        [compaction.BrokenCheckpoint, compaction.CompactionLoss],
    ),
]

FAILURE_RULES: list[type[Rule]] = [
    failures.PromptTooLong,
    failures.RefusedRow,
    failures.StuckConversation,
    prompts.LostInput,
]
"""These run where a run has failed. They finish after the groups, in this order, and build on them."""
LAST_RULES: list[type[Rule]] = [prompts.UnansweredPrompt]

RULES = [*(rule for group in RULE_GROUPS for rule in group.rules), *FAILURE_RULES, *LAST_RULES]
