"""Markdown on one line, JSON broken between values, and stored text in a pipe."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.text import Text

from sample_data.conversation import Conversation
from sample_data.messages import assistant, user
from sample_data.writing import write_memory
from studio_tui.render.parts import payload_pieces
from studio_tui.render.pieces import json_value
from studio_tui.render.previews import markdown_line
from studio_tui.render.wrapping import JSON_VALUES, wrap
from tests.support.commands import run


@pytest.mark.parametrize(
    ("text", "preview"),
    [
        ("## Plan\n\n- **Buy** `milk`\n- *then* rest", "Plan • Buy milk • then rest"),
        ("| a | b |\n|---|--:|\n| 1 | 2 |", "a, b · 1, 2"),
        ("Run:\n```sh\nmake\n```\n> done", "Run: make done"),
        ("See [the **docs**](https://a.example)", "See the docs (https://a.example)"),
        (
            "2 * 3 * 4, a**b, __init__, `*args, **kw`, x[0](y)",
            "2 * 3 * 4, a**b, __init__, *args, **kw, x[0](y)",
        ),
    ],
)
def test_a_preview_drops_marks_and_nothing_else(text, preview):
    assert markdown_line(text).plain == preview


@settings(derandomize=True, deadline=None)
@given(st.text("ab1 \n*`#>|-[]()", max_size=60).filter(lambda text: "```" not in text))
def test_a_preview_keeps_every_letter(text):
    assert re.findall(r"\w", markdown_line(text).plain) == re.findall(r"\w", text)


@pytest.mark.parametrize("width", range(32, 70, 3))
def test_json_breaks_between_values(width):
    value = {"status": "held", "waitingFor": "Ember kettle, sage", "order": "QF-48213", "n": [1200.5, "a: b"]}
    for pieces in (payload_pieces("result", json.dumps(value, separators=",:")), json_value(value, 4)):
        lines = [line.plain for piece in pieces for line in piece.lines(width)]
        for whole in ('"Ember kettle, sage"', '"QF-48213"', "1200.5", '"a: b"', '"waitingFor"'):
            assert any(whole in line for line in lines), lines


@settings(derandomize=True, deadline=None)
@given(st.text('a語 ",:{\\\n', max_size=80), st.integers(2, 30))
def test_anything_wrapped_as_json_fits_and_loses_nothing(text, width):
    lines = wrap(Text(text), width, 2, JSON_VALUES)
    assert all(Text(line.plain.rstrip()).cell_len <= width for line in lines)
    assert "".join("".join(line.plain for line in lines).split()) == "".join(text.split())


def test_a_pipe_gets_stored_text_as_it_is_written(tmp_path):
    long = "a phrase that no line may break " * 8 + "\x1b[31m"
    path = write_memory(
        tmp_path / "m.sqlite", [Conversation("c", [user(long), assistant("**Yes**\n\n| a |")])]
    )
    printed = run("messages", "c", "--db", path).stdout
    assert f"\n  {long[:-5]}\\u001b[31m\n" in printed and printed.endswith("  **Yes**\n\n  | a |\n")
