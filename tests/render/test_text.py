"""Stored text stays text, and none of it is lost in wrapping."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.text import Text

from studio_tui.render.markdown import draw_markdown
from studio_tui.render.pieces import CHUNK, prose
from studio_tui.render.table import Column, sparkline, table
from studio_tui.render.text import visible
from studio_tui.render.wrapping import wrap

SEEDED = settings(max_examples=300, derandomize=True, deadline=None, database=None)
BIDI = set("\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
MARKDOWN = [
    "# ",
    "- ",
    "1. ",
    "> ",
    "```",
    "```js\n",
    "\n",
    "\n\n",
    "|a|b|\n|-|-:|\n",
    "|",
    "**",
    "`",
    "[",
    "](",
    ")",
]
MARKDOWN += [
    "&#27;",
    "&#x202e;",
    "&#13;",
    "\x1b[2J",
    "\x9b",
    "\0",
    "\t",
    "\r",
    "word ",
    "語",
    "🙂",
    "<b>",
    "\ud83d",
]


def is_inert(text):
    return not any(unicodedata.category(one) in ("Cc", "Cs") or one in BIDI for one in text)


def plain(lines):
    return [line.plain.rstrip() for line in lines]


@SEEDED
@given(st.text(st.characters()))
def test_nothing_that_acts_on_a_terminal_gets_through(text):
    assert is_inert(visible(text).replace("\n", "").replace("\t", ""))


def test_what_is_taken_out_is_spelled_out():
    assert (
        visible("\x1b]52;c;x\x07 \u202e \ud83d \0 👨‍👩‍👧 [b]")
        == r"\u001b]52;c;x\u0007 \u202e \ud83d \u0000 👨‍👩‍👧 [b]"
    )


@SEEDED
@given(st.text("ab 語🙂\n", max_size=80), st.integers(4, 20), st.integers(0, 6))
def test_wrapping_fits_and_loses_nothing(text, width, hang):
    lines = plain(wrap(Text(text), width, hang))
    assert all(Text(line).cell_len <= width for line in lines)
    assert "".join("".join(lines).split()) == "".join(text.split())


@SEEDED
@given(st.lists(st.sampled_from(MARKDOWN), max_size=14).map("".join), st.integers(8, 40))
def test_any_markdown_is_inert(text, width):
    for line in draw_markdown(text, width):
        assert is_inert(line.plain)
        assert not any("link" in str(span.style) for span in line.spans)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("[your bank](https://example.test/x)", ["your bank (https://example.test/x)"]),
        ("see [/etc/hosts] and <b>this</b>", ["see [/etc/hosts] and <b>this</b>"]),
        ("- one\n  - two\n3. three", ["• one", "  • two", "", "3. three"]),
        ("|a|n|\n|-|-:|\n|x|100|", ["a     n", "──  ───", "x   100"]),
        ("```py\nif x:\n    y\n```", ["▏ py", "▏ if x:", "▏     y"]),
        (
            "Sent.\n\n[note]: https://example.test/secret",
            ["Sent.", "", "[note]: https://example.test/secret"],
        ),
    ],
)
def test_markdown(text, lines):
    assert plain(draw_markdown(text, 60)) == lines


@pytest.mark.parametrize("text", ["word " * 3000, "line\n" * 3000, "x" * 9000])
def test_long_text_comes_in_small_pieces(text):
    pieces = prose(text)
    assert max(len(piece.plain) for piece in pieces) <= CHUNK
    assert "".join("".join(piece.plain for piece in pieces).split()) == "".join(text.split())


def test_a_narrow_table_cuts_and_drops_but_keeps_ids_whole():
    columns = [Column("Id"), Column("N", right=True, optional=1), Column("Text", flexible=True)]
    rows = [["0123456789", "5", "a long text that cannot all fit here"]]
    assert plain(table(columns, rows, 32))[1] == "0123456789  5  a long text that…"
    assert plain(table(columns, rows, 28))[1] == "0123456789  a long text tha…"
    assert plain(table(columns, rows, None))[1].endswith("fit here")


def test_a_sparkline_keeps_its_peaks():
    assert sparkline([0, 0, 0, 8, 4, 0], 3) == "·▇▄"
