"""How far long work has come, and what it skipped, in the same words on every screen."""

from rich.text import Text

from studio_tui.core.running.scans import Scan
from studio_tui.render.table import bar
from studio_tui.render.text import ACCENT, BAD, MUTED, WARNING, joined, line

GAUGE_WIDTH = 16


def gauge(share: float, words: str, colour: str = ACCENT) -> Text:
    filled = bar(share, GAUGE_WIDTH)
    return Text.assemble((filled, colour), ("░" * (GAUGE_WIDTH - len(filled)), MUTED), " ", line(words))


def percent(scan: Scan) -> str:
    """The progress, rounded down, so that 100% means done."""
    return f"{int(scan.progress * 100)}%"


def running(scan: Scan, found: Text | None = None, extent: str | None = None) -> Text:
    return joined(gauge(scan.progress, extent or percent(scan)), found, "Esc cancels")


def cancelled(when: str = "", found: Text | str | None = None) -> Text:
    return joined(line(f"Cancelled {when}", WARNING), found, "r starts again")


def skipped_lines(scan: Scan) -> list[Text]:
    return [line(f"✗ Skipped {source.label}: {error}", BAD) for source, error in scan.skipped]
