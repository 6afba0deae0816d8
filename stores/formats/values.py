"""What the decoders of several formats share. Nothing here raises, whatever the stored value is."""

from typing import Any

from stores import jsontext
from stores.models.base import Json, is_count, present
from stores.models.messages import JsonValue, Media, Text


def objects_in(value: Any) -> list[Json]:
    return [item for item in value if type(item) is dict] if type(value) is list else []


def text_or_none(value: Any) -> str | None:
    return value if type(value) is str else None


def parsed_arguments(stored: Any) -> Any:
    """A call's arguments, which providers give as JSON in a string. Unparsable ones stay text."""
    return jsontext.loads_or_text(stored) if type(stored) is str else stored


def result_content(stored: Any) -> list[Text | JsonValue | Media]:
    return [Text(stored) if type(stored) is str else JsonValue(stored)]


def media_from(source: Any, media_type: Any = None, name: Any = None, is_image: bool = False) -> Media:
    """An attachment whose source is a URL, a `data:` URL or bare base64."""
    source, media_type, url = text_or_none(source), text_or_none(media_type), None
    if source and source.startswith("data:") and ";base64," in source[:200]:
        head, _, source = source.partition(";base64,")
        media_type = media_type or head.removeprefix("data:") or None
    elif source and ":" in source[:200]:
        source, url = None, source
    is_image = is_image or (media_type or "").startswith("image/")
    return Media("image" if is_image else "document", media_type, text_or_none(name), source, url)


def token_counts(
    input: Any, output: Any, total: Any = None, cached: Any = None, cache_creation: Any = None
) -> dict[str, float]:
    """A generation's usage, of those counters that are counts. A missing total is input plus output."""
    stored = present(
        inputTokens=input,
        outputTokens=output,
        totalTokens=total,
        cachedInputTokens=cached,
        cacheCreationInputTokens=cache_creation,
    )
    usage = {name: count for name, count in stored.items() if is_count(count)}
    if usage and "totalTokens" not in usage:
        usage["totalTokens"] = usage.get("inputTokens", 0) + usage.get("outputTokens", 0)
    return usage
