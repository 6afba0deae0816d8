"""Stored Markdown to lines. Links show their address, and nothing becomes a clickable target."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode as Node
from rich.text import Text

from studio_tui.render.table import fit
from studio_tui.render.text import ACCENT, MUTED, safe, visible
from studio_tui.render.wrapping import wrap, wrap_code


class _Parser(MarkdownIt):
    """Leaves addresses as they are written."""

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


# HTML, entities and link definitions stay as they are written: rendered, they would hide stored text.
_PARSER = _Parser("commonmark", {"html": False}).enable(["table", "strikethrough"])
_PARSER.disable(["reference", "entity"])
_SYNTAX = re.compile(r"""[\s*_~`#>|+=:.!<()\[\]\\"'-]+""")
_INLINE_STYLES = {"strong": "bold", "em": "italic", "s": "strike", "link": "underline"}
_MIN_WIDTH = 4


def draw_markdown(text: str, width: int) -> list[Text]:
    """Plain text where Markdown would lose some of it, as in a table's extra cells or in deep nesting."""
    source = visible(text)  # The parser would swallow NUL.
    with suppress(RecursionError):
        tokens = _PARSER.parse(source)
        if _SYNTAX.sub("", "".join(_kept(tokens))) == _SYNTAX.sub("", source):
            lines = _blocks(Node(tokens).children, width)
            if lines and all(line.cell_len <= width for line in lines):
                return lines
    return wrap(safe(text), width)


def _kept(tokens: Sequence[Token]) -> Iterator[str]:
    """All that the parser has kept of the source, in the source's order."""
    link = ""
    for token in tokens:
        if token.type in ("fence", "list_item_open"):
            yield token.info  # The language, or the item's number.
        yield from _kept(token.children) if token.children else [token.content]
        if token.type in ("link_open", "image") and token.markup != "autolink":
            target = "".join(str(token.attrs.get(name, "")) for name in ("href", "src", "title"))
            if token.type == "image":
                yield target
            else:
                link = target
        elif token.type == "link_close":
            yield link
            link = ""


def _blocks(nodes: Sequence[Node], width: int, tight: bool = False) -> list[Text]:
    lines: list[Text] = []
    for node in nodes:
        if lines and not tight:
            lines.append(Text())
        lines += _block(node, max(width, _MIN_WIDTH))
    return lines


def _block(node: Node, width: int) -> list[Text]:
    match node.type:
        case "heading":
            return wrap(_inline(node, "bold underline" if node.tag in ("h1", "h2") else "bold"), width)
        case "bullet_list" | "ordered_list":
            return list(_list(node, width))
        case "blockquote":
            return [Text.assemble(("│ ", MUTED), one) for one in _blocks(node.children, width - 2)]
        case "fence" | "code_block":
            from studio_tui.render.syntax import highlight

            code = highlight(safe(node.content.removesuffix("\n")).plain, node.info)
            label = wrap(safe(node.info.strip(), MUTED), width - 2) if node.info.strip() else []
            return [Text.assemble(("▏ ", MUTED), one) for one in (*label, *wrap_code(code, width - 2))]
        case "table":
            return list(_table(node, width))
        case "hr":
            return [Text("─" * width, MUTED)]
    return wrap(_inline(node), width)


def _list(node: Node, width: int) -> Iterator[Text]:
    for item in node.children:
        bullet = "• " if node.type == "bullet_list" else f"{item.info}. "
        for index, one in enumerate(_blocks(item.children, width - len(bullet), tight=True) or [Text()]):
            yield Text.assemble((" " * len(bullet) if index else bullet, MUTED), one)


def _table(node: Node, width: int) -> Iterator[Text]:
    rows = [row for part in node.children for row in part.children]
    cells = [
        [_inline(cell, "" if index else "bold") for cell in row.children] for index, row in enumerate(rows)
    ]
    rights = ["right" in str(cell.attrs.get("style")) for cell in rows[0].children]
    widths = [max(2, *(text.cell_len for text in column)) for column in zip(*cells, strict=True)]
    room = width - 2 * (len(widths) - 1)
    if room < _MIN_WIDTH * len(widths):  # too many columns for this pane: one cell after another
        for texts in cells:
            yield from wrap(Text(" | ").join(texts), width, hang=2)
        return
    cap = max(cap for cap in range(_MIN_WIDTH, room + 1) if sum(min(cap, one) for one in widths) <= room)
    widths = [min(cap, one) for one in widths]
    for index, texts in enumerate(cells):
        columns = [wrap(text, one) for text, one in zip(texts, widths, strict=True)]
        for depth in range(max(map(len, columns))):
            parts = (column[depth] if depth < len(column) else Text() for column in columns)
            yield Text("  ").join(map(fit, parts, widths, rights))
        if not index:
            yield Text("  ".join("─" * one for one in widths), MUTED)


def _inline(node: Node, style: str = "") -> Text:
    text = Text()
    for child in node.children:
        match child.type:
            case "text" | "text_special":
                text.append_text(safe(child.content))
            case "code_inline":
                text.append_text(safe(child.content, ACCENT))
            case "softbreak" | "hardbreak":
                text.append("\n")
            case _:
                label = _inline(child, _INLINE_STYLES.get(child.type, ""))
                text.append_text(Text.assemble("image: ", label) if child.type == "image" else label)
                address = child.attrs.get("href") or child.attrs.get("src")
                for hidden in (address, child.attrs.get("title")):
                    if hidden and hidden != label.plain:
                        text.append_text(safe(f" ({hidden})", MUTED))
    if style:
        text.stylize_before(style)
    return text
