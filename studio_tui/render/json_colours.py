"""JSON in the terminal's own colours. One pattern does it, so that no lexer has to be loaded."""

import re

from rich.text import Text

# Each group is named after its colour.
_TOKEN = re.compile(
    r'(?P<blue>"(?:[^"\\\n]|\\.)*"(?=\s*:))|(?P<green>"(?:[^"\\\n]|\\.)*"?)'
    r"|(?P<yellow>-?\d[\d.eE+-]*)|(?P<magenta>\b(?:true|false|null)\b)"
)


def highlight_json(text: Text) -> Text:
    for token in _TOKEN.finditer(text.plain):
        text.stylize(token.lastgroup or "", *token.span())
    return text
