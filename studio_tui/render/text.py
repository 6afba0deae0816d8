"""The one sanitiser, and the small words that every view uses."""

import re
from datetime import datetime

from rich.style import StyleType
from rich.text import Text

from stores.times import parse_time

# Terminal colours, so that the user's palette, 16 colours and light themes all work.
ACCENT = "cyan"
GOOD = "green"
WARNING = "yellow"
BAD = "red"
MUTED = "dim"
ROLES = {"user": "bold cyan", "assistant": "bold magenta", "system": "bold yellow", "tool": "bold blue"}
DOT = " · "

# C0 and C1 controls, bidi controls, line separators, surrogates, and invisible tags and annotations.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufff9-\ufffb"
    "\U000e0000-\U000e007f]"
)
_ONE_LINE_LIMIT = 2000


def visible(text: str) -> str:
    """Stored text that cannot act on a terminal: what could is spelled out, as in JSON."""
    return _UNSAFE.sub(_spell, text.replace("\r\n", "\n"))


def _spell(found: re.Match[str]) -> str:
    code = ord(found[0])
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def one_line(text: str) -> str:
    is_tidy = text.isprintable() and "  " not in text  # Nearly all are.
    return text.strip() if is_tidy else " ".join(visible(text).split())


def safe(text: object, style: StyleType = "") -> Text:
    """Any value as Rich text. Always pass this to a widget: a plain `str` would be parsed as markup."""
    return Text(visible(str(text)).expandtabs(4), style)


def line(text: object, style: StyleType = "") -> Text:
    """Any value as Rich text on one line, as safe as `safe` makes it."""
    return Text(" ".join(visible(str(text)[:_ONE_LINE_LIMIT]).split()), style)


def joined(*parts: Text | str | None, style: StyleType = MUTED) -> Text:
    """The parts that are there, with dots between them. Plain strings get `style`."""
    whole = Text()
    for part in filter(None, parts):
        if whole:
            whole.append(DOT, MUTED)
        whole.append_text(part if isinstance(part, Text) else line(part, style))
    return whole


def number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:,.2f}".removesuffix(".00")


def money(dollars: float) -> str:
    """Below a dollar, hundredths of a cent matter: that is what one response costs."""
    if 0 < dollars < 0.00005:
        return "<$0.0001"
    return f"${dollars:,.2f}" if dollars >= 1 else f"${dollars:.4f}"


def count(amount: float, noun: str, plural: str = "") -> str:
    return f"{number(amount)} {noun if amount == 1 else plural or noun + 's'}"


def size(amount: float) -> str:
    for unit in ("B", "kB", "MB"):
        if amount < 1000:
            return f"{amount:.0f} {unit}" if unit == "B" or amount >= 100 else f"{amount:.1f} {unit}"
        amount /= 1000
    return f"{amount:.1f} GB"


def duration(milliseconds: float) -> str:
    if milliseconds < 1000:
        return f"{milliseconds:.0f} ms"
    seconds = milliseconds / 1000
    return f"{seconds:.1f} s" if seconds < 60 else f"{seconds // 60:.0f} min {int(seconds % 60)} s"


def age(time: str, now: datetime) -> str:
    """`2m`, `3h`, `5d`; `?` for what is no time."""
    moment = parse_time(time)
    if moment is None:
        return "?" if time else ""
    seconds = (now - moment).total_seconds()
    for unit, length in (("y", 365 * 86400), ("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{seconds // length:.0f}{unit}"
    return "now"


def when(time: str | None, now: datetime | None = None, style: StyleType = MUTED) -> Text:
    """A time in UTC, without the parts of its date that go without saying at `now`. A bad one is marked."""
    if not time:
        return Text()
    moment = parse_time(time)
    if moment is None:
        return line(f"! {time}", WARNING)
    if now is None or abs((now - moment).days) > 300:
        return Text(f"{moment:%Y-%m-%d %H:%M:%S}", style)
    return Text(f"{moment:%H:%M:%S}" if moment.date() == now.date() else f"{moment:%b %d %H:%M:%S}", style)
