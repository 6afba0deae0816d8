"""The one table of what each provider refuses, with the source of each entry. No provider was called.

A source is a public report that quotes the provider's error, or Anvia's adapter. `REPORTED` marks what is
known only at second hand.
"""

from typing import NamedTuple

from studio_tui.core.checks.findings import Fault


class Refusal(NamedTuple):
    source: str
    doubt: str = ""
    """What it depends on that a database does not tell. With a doubt it is a warning, and else an error."""
    is_thrown: bool = False
    """Anvia's adapter throws, so that no request is made."""
    unless_answered: bool = False
    """It is no fault in rows that the stored provider has answered since: that host and model take it."""


REPORTED = "reported; no source was opened"
GITHUB = "https://github.com"

_THROWN = Refusal("Anvia 1.0.0-rc.9's adapter, run", is_thrown=True)
_NEWER_ADAPTER = "newer versions of Anvia's adapter {}, and the database does not tell the version"
_BY_HOST = "reports differ by model and host, which the database does not tell"
_UNSURE = Refusal(REPORTED, _BY_HOST)

_WITHOUT_CALL = (Fault.ORPHAN_RESULT, Fault.RESULT_OF_SUMMARISED_CALL)
_SECOND_RESULTS = (Fault.SECOND_RESULT, Fault.LATE_SECOND_RESULT)
_DISPLACED = (Fault.RESULT_AFTER_REPLY, Fault.RESULT_AFTER_PROMPT, Fault.RESULT_AFTER_NEXT_STEP)
_REPEATED_IDS = (Fault.TWIN_CALL_IDS, Fault.REUSED_CALL_ID)


def _each(refusal: Refusal, *faults: Fault) -> dict[Fault, Refusal]:
    return dict.fromkeys(faults, refusal)


UNKNOWN_PROVIDER = {
    **_each(
        Refusal("one or more of the providers below"),
        Fault.UNANSWERED_CALL,
        *_WITHOUT_CALL,
        *_SECOND_RESULTS,
        *_DISPLACED,
        Fault.TWIN_CALL_IDS,
        Fault.EMPTY_PROMPT,
        Fault.EMPTY_REPLY,
        Fault.BLANK_MESSAGE,
        Fault.LONE_SURROGATE,
        Fault.IMAGE_TOO_LARGE,
        Fault.MEDIA_TOTAL_TOO_LARGE,
    ),
    **_each(
        Refusal("one or more of the providers below", "that depends on the provider, which is not known"),
        Fault.REUSED_CALL_ID,
        Fault.STRANDED_REASONING,
    ),
    Fault.ASSISTANT_MEDIA: _THROWN,
}

ANTHROPIC = {
    **_each(
        Refusal(f"{GITHUB}/anthropics/claude-code/issues/8210"),
        Fault.UNANSWERED_CALL,
        Fault.RESULT_AFTER_PROMPT,
        Fault.RESULT_AFTER_NEXT_STEP,
    ),
    **_each(
        Refusal(f"{GITHUB}/anthropics/claude-code/issues/18947"),
        *_WITHOUT_CALL,
        Fault.LATE_SECOND_RESULT,
        Fault.MISMATCHED_CALL_ID,
    ),
    Fault.SECOND_RESULT: Refusal(REPORTED),
    **_each(Refusal(REPORTED, _NEWER_ADAPTER.format("rename such ids")), *_REPEATED_IDS),
    Fault.CALL_ID_CHARACTERS: Refusal(f"{GITHUB}/maximhq/bifrost/issues/5097"),
    Fault.TOOL_NAME_TOO_LONG: Refusal(f"{GITHUB}/anthropics/claude-code/issues/2673"),
    **_each(
        Refusal(
            f"{GITHUB}/modelcontextprotocol/typescript-sdk/issues/413",
            "it refuses that in a tool's definition, and whether it does in a history may depend on the host",
        ),
        Fault.TOOL_NAME_CHARACTERS,
        Fault.TOOL_NAME_OVER_DEFINITION_LIMIT,
    ),
    Fault.ARGUMENTS_NOT_OBJECT: Refusal(f"{GITHUB}/anthropics/anthropic-sdk-typescript/issues/648"),
    Fault.EMPTY_PROMPT: Refusal(REPORTED),
    Fault.EMPTY_REPLY: Refusal(REPORTED, _NEWER_ADAPTER.format("drop such a message")),
    **_each(Refusal(f"{GITHUB}/home-assistant/core/issues/175637"), Fault.BLANK_MESSAGE, Fault.BLANK_TEXT),
    Fault.EMPTY_ERROR_RESULT: Refusal(  # This report is of Bedrock's API.
        f"{GITHUB}/aws-samples/sample-multi-agent-orchestration-chat-on-agentcore/issues/15"
    ),
    Fault.LONE_SURROGATE: Refusal(REPORTED),
    **_each(
        Refusal(REPORTED, _NEWER_ADAPTER.format("drop such reasoning")),
        Fault.UNSIGNED_REASONING,
        Fault.FOREIGN_SIGNATURE,
    ),
    **_each(_THROWN, Fault.ASSISTANT_MEDIA, Fault.UNSUPPORTED_ATTACHMENT),
    Fault.WRONG_MEDIA_TYPE: Refusal(f"{GITHUB}/anthropics/claude-code/issues/13131"),
    Fault.UNSUPPORTED_IMAGE: Refusal(f"{GITHUB}/anthropics/claude-code/issues/8184"),
    Fault.IMAGE_TOO_LARGE: Refusal(REPORTED),
    Fault.IMAGE_OVER_HOSTED_LIMIT: Refusal(
        f"{GITHUB}/aws/aws-sdk-js-v3/issues/8297",
        "that is the limit on Bedrock and Vertex, and the database does not tell the host",
    ),
    Fault.MEDIA_TOTAL_TOO_LARGE: Refusal(REPORTED),
}

_BOTH_OPENAI_APIS = {
    **_each(_UNSURE, *_SECOND_RESULTS, *_REPEATED_IDS, Fault.ARGUMENTS_NOT_OBJECT, Fault.LONE_SURROGATE),
    Fault.TOOL_NAME_OVER_DEFINITION_LIMIT: _UNSURE,
    **_each(_THROWN, Fault.ASSISTANT_MEDIA, Fault.UNSUPPORTED_ATTACHMENT, Fault.MISSING_MEDIA_TYPE),
    Fault.MEDIA_TOTAL_TOO_LARGE: _UNSURE,
}

OPENAI = {
    **_BOTH_OPENAI_APIS,
    Fault.UNANSWERED_CALL: Refusal(f"{GITHUB}/openai/openai-agents-python/issues/673"),
    **_each(Refusal(f"{GITHUB}/james-6-23/codex2api/issues/414"), *_WITHOUT_CALL, Fault.MISMATCHED_CALL_ID),
    **_each(
        Refusal(f"{GITHUB}/deepseek-ai/awesome-deepseek-integration/issues/740", _BY_HOST),
        Fault.RESULT_AFTER_PROMPT,
        Fault.RESULT_AFTER_NEXT_STEP,
    ),
    Fault.CALL_ID_TOO_LONG: Refusal(f"{GITHUB}/AnswerDotAI/fastllm/issues/45"),
    Fault.FOREIGN_ITEM_ID: Refusal(
        REPORTED,
        "that depends on the host and on Anvia's version, which the database does not tell",
        unless_answered=True,
    ),
    Fault.TOOL_NAME_CHARACTERS: Refusal(REPORTED),
    Fault.STRANDED_REASONING: _UNSURE,
}

OPENAI_CHAT = {
    **_BOTH_OPENAI_APIS,
    **_each(
        Refusal(f"{GITHUB}/langgenius/dify/issues/32222"),
        Fault.UNANSWERED_CALL,
        *_DISPLACED,
        Fault.MISMATCHED_CALL_ID,
    ),
    **_each(Refusal(f"{GITHUB}/microsoft/promptflow/pull/3130"), *_WITHOUT_CALL, Fault.LATE_SECOND_RESULT),
    Fault.CALL_ID_TOO_LONG: Refusal(REPORTED),
    Fault.CALL_ID_OVER_OLD_LIMIT: Refusal(
        REPORTED,
        "that limit is in older reports, and the database does not tell the host or its version",
        unless_answered=True,
    ),
    Fault.TOOL_NAME_CHARACTERS: Refusal(f"{GITHUB}/mcp-use/mcp-use/issues/90"),
}

GEMINI = {
    **_each(
        Refusal(f"{GITHUB}/google-gemini/gemini-cli/issues/16543"),
        Fault.UNANSWERED_CALL,
        *_WITHOUT_CALL,
        *_SECOND_RESULTS,
        Fault.RESULT_AFTER_NEXT_STEP,
    ),
    Fault.RESULT_AFTER_PROMPT: _UNSURE,
    Fault.OPENS_WITH_CALL: Refusal(f"{GITHUB}/google-gemini/gemini-cli/issues/26486"),
    Fault.ARGUMENTS_NOT_OBJECT: Refusal(REPORTED),
    Fault.UNSIGNED_CALL: Refusal(
        REPORTED,
        "version 3 does if it has to continue this turn, but not after a new prompt, and older ones do not",
        unless_answered=True,
    ),
    **_each(
        _UNSURE,
        Fault.TOOL_NAME_CHARACTERS,
        Fault.TOOL_NAME_OVER_DEFINITION_LIMIT,
        Fault.BLANK_MESSAGE,
        Fault.BLANK_TEXT,
        Fault.LONE_SURROGATE,
    ),
    Fault.ASSISTANT_MEDIA: _THROWN,
    Fault.MEDIA_TOTAL_TOO_LARGE: Refusal(REPORTED),
}

MISTRAL = {
    **_each(
        Refusal(REPORTED),
        Fault.UNANSWERED_CALL,
        *_WITHOUT_CALL,
        *_SECOND_RESULTS,
        *_DISPLACED,
        Fault.MISMATCHED_CALL_ID,
        Fault.TWIN_CALL_IDS,
    ),
    Fault.CALL_ID_CHARACTERS: Refusal(f"{GITHUB}/nearai/ironclaw/issues/1241", unless_answered=True),
    **_each(
        _UNSURE,
        Fault.REUSED_CALL_ID,
        Fault.TOOL_NAME_CHARACTERS,
        Fault.TOOL_NAME_OVER_DEFINITION_LIMIT,
        Fault.EMPTY_REPLY,
        Fault.LONE_SURROGATE,
    ),
    Fault.ASSISTANT_MEDIA: Refusal("Anvia 0.x's adapter, read", is_thrown=True),
    Fault.UNSUPPORTED_ATTACHMENT: Refusal(
        "Anvia 0.x's adapter, read",
        "the 0.x adapter does, later ones may not, and the database does not tell the version",
        is_thrown=True,
        unless_answered=True,
    ),
}
