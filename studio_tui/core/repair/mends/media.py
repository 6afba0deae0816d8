"""Images and files that cannot be sent as they are."""

from base64 import b64decode
from contextlib import suppress
from dataclasses import replace

from stores.models.messages import Media, Text, ToolResult
from studio_tui.core.checks import Place
from studio_tui.core.checks.rules.media import image_type_of
from studio_tui.core.repair.draft import Draft

MAX_TEXT_BYTES = 100_000
"""A longer file is not put into the conversation as text, where it could fill the window."""
MAX_URL_CHARS = 2000


def correct_media_type(draft: Draft, place: Place) -> None:
    media = _media_at(draft, place)
    if actual := image_type_of(media):
        _put(draft, place, replace(media, media_type=actual))
        draft.note("mend", draft.row(place), f"Set the image's media type to {actual}, which its bytes are.")
    else:
        replace_media_by_text(draft, place)


def replace_media_by_text(draft: Draft, place: Place) -> None:
    media = _media_at(draft, place)
    url = media.url if media.url and len(media.url) <= MAX_URL_CHARS else None
    facts = media.name, media.media_type, url, f"{media.size:,} bytes" if media.size else None
    noun = "image" if media.is_image else "file"
    named = f"Attached {noun}: {', '.join(filter(None, facts)) or 'unnamed'}"
    if (text := _text_of(media)) is None:
        _put(draft, place, Text(f"[{named}. It cannot be sent, so it is left out.]"))
        draft.note("drop", draft.row(place), f"Replace the {noun} by a note that names it.")
    else:
        _put(draft, place, Text(f"[{named}]\n{text}"))
        draft.note("mend", draft.row(place), "Replace the file by its text.")


def _text_of(media: Media) -> str | None:
    if media.data and not media.is_image and media.size <= MAX_TEXT_BYTES:
        with suppress(ValueError):
            text = b64decode(f"{media.data}==").decode("utf-8-sig")
            return None if "\0" in text or text.startswith("%PDF") else text
    return media.text


def _media_at(draft: Draft, place: Place) -> Media:
    part = draft.part(place)
    media = part.content[place.item or 0] if isinstance(part, ToolResult) else part
    assert isinstance(media, Media)
    return media


def _put(draft: Draft, place: Place, new: Media | Text) -> None:
    row, part = draft.row(place), draft.part(place)
    if isinstance(part, ToolResult):
        content = [new if index == place.item else one for index, one in enumerate(part.content)]
        draft.replace_part(row, place.part, replace(part, content=content))
    else:
        draft.replace_part(row, place.part, new)
