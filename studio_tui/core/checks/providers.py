"""The providers that a history can be judged for: their limits, and what Anvia's adapter sends to each."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from fnmatch import fnmatchcase

from studio_tui.core.checks import refusals
from studio_tui.core.checks.findings import Fault
from studio_tui.core.checks.refusals import Refusal

MB = 1024 * 1024
PLAIN_NAME = re.compile(r"[A-Za-z0-9_-]+")


class Provider(StrEnum):
    ANTHROPIC = "anthropic"
    OPENAI = "openai"
    OPENAI_CHAT = "openai-chat"
    GEMINI = "gemini"
    MISTRAL = "mistral"


@dataclass(frozen=True, kw_only=True)
class ProviderProfile:
    """The source of each limit is that of its fault in `refusals`."""

    provider: Provider | None
    title: str
    refusals: Mapping[Fault, Refusal]
    """A fault that is not here does no harm with this provider."""

    call_id_pattern: re.Pattern[str] | None = None
    max_call_id_chars: int | None = None
    max_tool_name_chars: int | None = None
    max_image_bytes: int | None = None
    max_media_bytes: int
    """For all the inline media of a request."""
    measures_base64: bool = True
    """The two limits count the base64 text, which is a third longer than the bytes."""

    pairs_by_count: bool = False
    """It compares the numbers of calls and results, and not their ids."""
    dropped_when_empty: tuple[str, ...] = ()
    """The roles whose messages count for nothing when they have no parts."""
    file_types: tuple[str, ...] = ("*",)
    """The media types that the adapter takes as a file, as patterns for `fnmatch`."""
    sends_images: bool = True
    sends_result_media: bool = True
    sends_arguments_as_text: bool = False
    sends_results_as_text: bool = True
    """JSON that is sent as text has every odd character escaped."""

    def takes_file(self, media_type: str) -> bool:
        return any(fnmatchcase(media_type, pattern) for pattern in self.file_types)


UNKNOWN_PROVIDER = ProviderProfile(
    provider=None,
    title="Some providers",
    refusals=refusals.UNKNOWN_PROVIDER,
    max_image_bytes=5 * MB,
    max_media_bytes=20 * MB,
    measures_base64=False,
    sends_results_as_text=False,
)

_KNOWN = (
    ProviderProfile(
        provider=Provider.ANTHROPIC,
        title="Anthropic",
        refusals=refusals.ANTHROPIC,
        call_id_pattern=PLAIN_NAME,
        max_tool_name_chars=200,
        max_image_bytes=10 * MB,
        max_media_bytes=32 * MB,
        dropped_when_empty=("user", "assistant"),
        file_types=("image/*", "application/pdf"),
    ),
    ProviderProfile(
        provider=Provider.OPENAI,
        title="OpenAI's Responses API",
        refusals=refusals.OPENAI,
        max_call_id_chars=64,
        max_media_bytes=50 * MB,
        dropped_when_empty=("user", "assistant"),
        file_types=("image/*", "application/pdf"),
        sends_arguments_as_text=True,
    ),
    ProviderProfile(
        provider=Provider.OPENAI_CHAT,
        title="OpenAI's Chat Completions API",
        refusals=refusals.OPENAI_CHAT,
        max_call_id_chars=64,
        max_media_bytes=50 * MB,
        dropped_when_empty=("user",),
        file_types=(),
        sends_result_media=False,
        sends_arguments_as_text=True,
    ),
    ProviderProfile(
        provider=Provider.GEMINI,
        title="Gemini",
        refusals=refusals.GEMINI,
        max_media_bytes=100 * MB,
        pairs_by_count=True,
        dropped_when_empty=("user", "assistant"),
        sends_result_media=False,
        sends_results_as_text=False,
    ),
    ProviderProfile(
        provider=Provider.MISTRAL,
        title="Mistral",
        refusals=refusals.MISTRAL,
        call_id_pattern=re.compile(r"[A-Za-z0-9]{9}"),
        max_media_bytes=20 * MB,
        dropped_when_empty=("user",),
        file_types=(),
        sends_images=False,
        sends_result_media=False,
        sends_arguments_as_text=True,
    ),
)
_BY_NAME = {str(profile.provider): profile for profile in _KNOWN}


def profile_of(name: str | None) -> ProviderProfile:
    """`name` is one that a user gave, or that Anvia stored with a response: it uses the same words."""
    return _BY_NAME.get((name or "").lower(), UNKNOWN_PROVIDER)
