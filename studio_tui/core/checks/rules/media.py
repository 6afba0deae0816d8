"""Images and files that cannot be sent."""

from stores import jsontext
from stores.models.messages import IMAGE_SIGNATURES, Media, unredacted_length
from studio_tui.core.checks.findings import Fault, Place, quoted
from studio_tui.core.checks.providers import MB
from studio_tui.core.checks.row_batch import Located, RowBatch
from studio_tui.core.checks.rule import Rule

HOSTED_IMAGE_BYTES = 5 * MB
DEFAULT_IMAGE_TYPE = "image/png"


def image_type_of(media: Media) -> str | None:
    """The type that the first bytes show, if it is one of the four that every provider takes."""
    head = media.base64.first_bytes if media.base64 else b""
    return next((kind for kind, signature in IMAGE_SIGNATURES.items() if signature.match(head)), None)


class MediaRule(Rule):
    def sent_media(self, batch: RowBatch) -> list[Located[Media]]:
        """A text document is sent as text, and some adapters send only the type of a tool's media."""
        sends_result_media = self.checked.profile.sends_result_media
        return [
            media
            for media in batch.media
            if media.part.text is None and (sends_result_media or media.place.item is None)
        ]


class UnsendableAttachment(MediaRule):
    name = "unsendable-attachment"
    formats = ("anvia",)
    fix = "Replace the attachment by its text, or by a note that names it."

    def read(self, batch: RowBatch) -> None:
        if not batch.media:
            return
        for media in batch.media:
            if media.message.role == "assistant":
                problem = f"An assistant message holds {'an image' if media.part.is_image else 'a file'}."
                self.report_refused(Fault.ASSISTANT_MEDIA, media.place, problem)
        for media in self.sent_media(batch):
            if media.message.role != "assistant":
                self._look(media.part, media.place)

    def _look(self, media: Media, place: Place) -> None:
        profile = self.checked.profile
        if not (
            profile.sends_images if media.kind == "image" else profile.takes_file(media.media_type or "")
        ):
            problem = f"The message holds a file of the type {quoted(media.media_type or 'unknown')}."
            self.report_refused(Fault.UNSUPPORTED_ATTACHMENT, place, problem)
        elif media.kind == "image" and media.data is not None and media.media_type is None:
            fix = f"Add the media type {image_type_of(media) or 'of its bytes'} to the image."
            self.report_refused(
                Fault.MISSING_MEDIA_TYPE, place, "An inline image has no media type.", fix=fix
            )


class WrongMediaType(MediaRule):
    name = "wrong-media-type"
    fix = "Convert the image to PNG, JPEG, GIF or WebP, or replace it by a note that names it."

    def read(self, batch: RowBatch) -> None:
        for media in self.sent_media(batch) if batch.media else ():
            image = media.part
            if not (image.is_image and image.base64 and image.base64.is_plain):
                continue
            stated, actual = image.media_type or DEFAULT_IMAGE_TYPE, image_type_of(image)
            if actual is None:
                problem = (
                    f"The image is sent as {quoted(stated)}, and its bytes are no PNG, JPEG, GIF or WebP."
                )
                self.report_refused(Fault.UNSUPPORTED_IMAGE, media.place, problem)
            elif actual != stated:
                problem = f"The image is sent as {quoted(stated)}, and its bytes are {actual}."
                fix = f"Set the image's media type to {actual}."
                self.report_refused(Fault.WRONG_MEDIA_TYPE, media.place, problem, fix=fix)


class OversizedMedia(MediaRule):
    name = "oversized-media"
    fix = "Shrink the media, or store it elsewhere and keep only its URL in the message."
    total = 0

    def read(self, batch: RowBatch) -> None:
        for record in batch.invalid:
            if record.unloaded_size:
                message = (
                    f"The row is over {jsontext.MAX_BYTES // MB} MB. "
                    "It is sent again on every turn, and providers are reported to refuse such requests."
                )
                self.report(Fault.ROW_TOO_LARGE, "error", message, Place(record.position))
        for media in self.sent_media(batch) if batch.media else ():
            self._measure(media.part, media.place)

    def _measure(self, media: Media, place: Place) -> None:
        profile = self.checked.profile
        size, unit = self._inline_size(media), "bytes of base64" if profile.measures_base64 else "bytes"
        self.total += size
        image_size = size if media.is_image else 0
        if profile.max_image_bytes and image_size > profile.max_image_bytes:
            problem = (
                f"An inline image has {size:,} {unit}, which is over {profile.max_image_bytes // MB} MB."
            )
            self.report_refused(Fault.IMAGE_TOO_LARGE, place, problem)
            self.total -= size  # It has to go, so it must not hide the one that passes the total's limit.
            return
        if image_size > HOSTED_IMAGE_BYTES:
            problem = f"An inline image has {size:,} {unit}, which is over {HOSTED_IMAGE_BYTES // MB} MB."
            self.report_refused(Fault.IMAGE_OVER_HOSTED_LIMIT, place, problem)
        if self.total - size <= profile.max_media_bytes < self.total:
            limit = profile.max_media_bytes // MB
            problem = f"Inline media adds up to {self.total:,} {unit} here, which is over {limit} MB."
            self.report_refused(Fault.MEDIA_TOTAL_TOO_LARGE, place, problem)

    def _inline_size(self, media: Media) -> int:
        """A `data:` URL is inline too."""
        measures_base64 = self.checked.profile.measures_base64
        if media.url and media.url.startswith("data:"):
            length = unredacted_length(media.url)
            return length if measures_base64 else length * 3 // 4
        return media.base64.length if media.base64 and measures_base64 else media.size
