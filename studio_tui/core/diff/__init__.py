"""Where two conversations part."""

from studio_tui.core.diff.alignment import CHECKPOINT, Diff, DiffEntry, Kind, compare, differing_spans
from studio_tui.core.diff.content import content_of, stored_forms_of

__all__ = [
    "CHECKPOINT",
    "Diff",
    "DiffEntry",
    "Kind",
    "compare",
    "content_of",
    "differing_spans",
    "stored_forms_of",
]
