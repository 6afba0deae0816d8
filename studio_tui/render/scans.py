"""How far a scan has come, and what it skipped."""

from rich.text import Text

from studio_tui.core.scans import Scan
from studio_tui.render.table import bar
from studio_tui.render.text import ACCENT, BAD, MUTED, line

_BAR = 16


def progress_text(scan: Scan) -> Text:
    filled = bar(scan.progress, _BAR)
    return Text.assemble(
        (filled, ACCENT), ("·" * (_BAR - len(filled)), MUTED), f" {int(scan.progress * 100)}%"
    )


def skipped_lines(scan: Scan) -> list[Text]:
    return [line(f"✗ Skipped {source.label}: {error}", BAD) for source, error in scan.skipped]
