"""Dark, light, and the terminal's own. `render` names terminal colours; a palette gives them values."""

import os
from dataclasses import replace

from rich.color import parse_rgb_hex
from rich.terminal_theme import TerminalTheme
from textual.theme import BUILTIN_THEMES, Theme


def _palette(background: str, foreground: str, colours: str) -> TerminalTheme:
    """`colours` are black, red, green, yellow, blue, magenta, cyan and white."""
    normal: list[tuple[int, int, int]] = [parse_rgb_hex(colour) for colour in colours.split()]
    return TerminalTheme(parse_rgb_hex(background), parse_rgb_hex(foreground), normal, normal)


def _theme(name: str, background: str, foreground: str, accent: str, frame: str, cursor: str) -> Theme:
    return Theme(
        name=name,
        dark=name == "dark",
        primary=accent,
        background=background,
        surface=background,
        foreground=foreground,
        variables={"frame": frame, "cursor": cursor, "bar": cursor},
    )


DARK_PALETTE = _palette("16171b", "d8dae0", "16171b f2777a 8fce8a e6c07b 82aaff c9a0f5 5fd0d8 d8dae0")
LIGHT_PALETTE = _palette("fafafa", "24272e", "24272e c0292f 22763a 8a5c00 1f55c4 7a3cc0 00707c fafafa")

THEMES = [
    _theme("dark", "#16171b", "#d8dae0", "#5fd0d8", "#44464e", "#2b2d33"),
    _theme("light", "#fafafa", "#24272e", "#00707c", "#b9bcc4", "#e2e4e8"),
    replace(
        BUILTIN_THEMES["ansi-dark"],
        name="terminal",
        primary="ansi_cyan",
        variables=BUILTIN_THEMES["ansi-dark"].variables
        | {"frame": "ansi_default", "cursor": "ansi_default", "bar": "ansi_default"}
        | {"input-cursor-background": "ansi_default", "input-cursor-foreground": "ansi_default"}
        | {"input-cursor-text-style": "reverse"},
    ),
]


def default_theme(color_system: str | None) -> str:
    """With few colours or none, only the terminal's own are sure to be legible."""
    if "NO_COLOR" in os.environ or color_system not in ("truecolor", "256"):
        return "terminal"
    return "light" if os.environ.get("COLORFGBG", "").endswith((";7", ";15")) else "dark"
