"""Code in the terminal's own colours."""

from functools import lru_cache

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, get_all_lexers
from pygments.token import Token
from rich.text import Text

from studio_tui.render.json_colours import highlight_json

_STYLES = {
    Token.Comment: "dim italic",
    Token.Keyword: "magenta",
    Token.Operator.Word: "magenta",
    Token.Literal.String: "green",
    Token.Literal.Number: "yellow",
    Token.Name.Builtin: "cyan",
    Token.Name.Function: "blue",
    Token.Name.Class: "blue",
    Token.Name.Tag: "blue",
    Token.Generic.Inserted: "green",
    Token.Generic.Deleted: "red",
}


def highlight(code: str, info: str) -> Text:
    """`info` is what follows a fence: the language, and perhaps more."""
    language = "".join(info.lower().split()[:1])
    if language == "json":
        return highlight_json(Text(code))
    text = Text(code)
    if lexer := _lexer(language):
        for start, kind, token in lexer.get_tokens_unprocessed(code + "\n"):
            if style := next((_STYLES[one] for one in reversed(kind.split()) if one in _STYLES), None):
                text.stylize(style, start, start + len(token))
    return text


@lru_cache(maxsize=32)
def _lexer(language: str) -> Lexer | None:
    """Built-in lexers only: looking for plugins reads every installed package's metadata."""
    if any(language in aliases for _, aliases, _, _ in get_all_lexers(plugins=False)):
        return find_lexer_class_by_name(language)()
    return None
