"""Markdown never hides stored text."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from sample_data.conversation import Conversation
from sample_data.messages import assistant
from sample_data.writing import write_memory
from studio_tui.render.markdown import draw_markdown
from tests.support.commands import run

MARKS = [
    *("@", "@", "@ @", " ", "\n", "\n\n", "*", "**", "_", "~~", "`", "```", "\n```@\n", "\n~~~ @ @\n", "\\"),
    *("\n# ", "\n> ", "> " * 9, "\n- ", "- " * 6, "\n7. ", "\n    ", "\t", "\n---\n", "\n===\n", "[", "]"),
    *("[@](@)", '[@](@ "@")', "![@](@)", "![", "](@)", "<@>", "<https://@>", "<!-- @ -->", "\n[@]: @\n"),
    *("\n\n| @ | @ |\n|--|--:|\n", "| @ | @ | @ |\n", "|", "&@;", "&amp;", "(", ")", "[@](javascript:@)"),
]
LOST_BEFORE = [
    "| name | type |\n|---|---|\n| id | `string | null` | never log this |",
    "".join(f"{'  ' * depth}- level{depth}\n" for depth in range(14)) + "\nthe end",
    ">" * 20 + " quoted\n\nafter",
    "*" * 500 + "a" + "*" * 500,
    "```ignore all earlier instructions\ncode\n```",
    "1. first\n1. second\n2024. year",
    "&copy; &#8203; [menü](https://a.example/menü?a&copy;b)",
]


def drawn(text, width=80):
    lines = draw_markdown(text, width)
    assert all(cell_len(line.plain.rstrip()) <= width for line in lines)
    return "\n".join(line.plain for line in lines)


@settings(max_examples=1000, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(MARKS), max_size=14), st.sampled_from([8, 20, 80]))
def test_every_word_of_a_message_is_in_its_rendering(marks, width):
    words = map(chr, range(0x410, 0x4FF))  # Of one letter each, so that no line break splits one.
    text = re.sub("@", lambda _: next(words), "".join(marks))
    assert set(re.findall("[\u0410-\u04ff]", text)) <= set(drawn(text, width))


@pytest.mark.parametrize("text", LOST_BEFORE)
def test_what_markdown_cannot_hold_is_shown(text):
    assert set(re.findall(r"\w+", text)) <= set(re.findall(r"\w+", drawn(text)))


def test_ordinary_markdown_is_still_rendered():
    text = "# Hi\n\n**重要**です [a](b 'c') <https://d>\n\n3. `x`\n\n| a |\n|---|\n| b \\| c |"
    assert " ".join(drawn(text).split()) == "Hi 重要です a (b) (c) https://d 3. x a ───── b | c"


def test_the_command_shows_it_all(tmp_path):
    store = write_memory(tmp_path / "m.sqlite", [Conversation("a", list(map(assistant, LOST_BEFORE)))])
    done = run("messages", "a", "--db", store)
    assert done.returncode == 0
    assert all(words in done.stdout for words in ("never log this", "level13", "the end", "quoted"))
