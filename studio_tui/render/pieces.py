"""What documents are made of. A piece draws nothing until a viewer or a command asks for its lines."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from rich.cells import cell_len
from rich.text import Text

from stores import jsontext
from studio_tui.render.json_colours import highlight_json
from studio_tui.render.table import sides
from studio_tui.render.text import MUTED, count, line, safe, size, visible
from studio_tui.render.wrapping import JSON_VALUES, WORDS, Units, wrap, wrap_code

CHUNK = 2000
"""Characters in one piece of a long text, so that drawing a piece never takes long."""
MARKDOWN_LIMIT = 12_000
UNFOLDED_LINES = 12


@dataclass
class Piece(ABC):
    _: KW_ONLY
    indent: int = 0
    mark: bool = False
    """A finding or a failed run: `e` stops here."""

    @abstractmethod
    def draw(self, width: int) -> list[Text]: ...

    @property
    @abstractmethod
    def plain(self) -> str:
        """The text that find looks through before it has anything drawn."""

    def lines(self, width: int) -> list[Text]:
        indent = min(self.indent, width // 2)
        drawn = self.draw(max(2, width - indent))
        return [Text.assemble(" " * indent, text) for text in drawn] if indent else drawn

    def piped(self, width: int) -> str:
        """Its lines as a command writes them to a pipe or a file."""
        return "\n".join(text.plain.rstrip() for text in self.lines(width))


@dataclass
class Line(Piece):
    """One line, cut if it is too long, with an optional note at the right edge."""

    text: Text = field(default_factory=Text)
    note: Text = field(default_factory=Text)

    def draw(self, width: int) -> list[Text]:
        return [sides(self.text, self.note, width)]

    @property
    def plain(self) -> str:
        return self.text.plain

    def piped(self, width: int) -> str:
        if type(self) is Line and not self.note:
            return f"{' ' * self.indent}{self.text.plain}".rstrip()
        return super().piped(width)


@dataclass
class Paragraph(Piece):
    """Wrapped text. Lines after the first are indented by `hang`."""

    text: Text
    hang: int = 0
    units: Units = field(default_factory=lambda: WORDS)

    def draw(self, width: int) -> list[Text]:
        return wrap(self.text, width, self.hang, self.units)

    @property
    def plain(self) -> str:
        return self.text.plain


@dataclass
class Stored(Piece):
    """Stored text, sanitised and styled only when drawn. Make these with `prose`, `code` or `markdown`."""

    text: str
    paint: Callable[[str, int], list[Text]]
    part: slice = field(default_factory=lambda: slice(None))
    """The pieces of a long text share it, and copy nothing."""

    def draw(self, width: int) -> list[Text]:
        return self.paint(self.plain, width)

    @property
    def plain(self) -> str:
        return self.text[self.part]

    def piped(self, width: int) -> str:
        """Stored text goes to a pipe as it is written, so that `grep` finds any phrase of it."""
        return textwrap.indent(visible(self.plain), " " * self.indent)


@dataclass
class Drawn(Piece):
    """Lines that depend on the width: a table, a bar, a sparkline."""

    paint: Callable[[int], list[Text]]

    def draw(self, width: int) -> list[Text]:
        return self.paint(width)

    @property
    def plain(self) -> str:
        return "\n".join(text.plain for text in self.paint(200))


@dataclass
class Fold(Line):
    """A line that Enter opens. Its body is made on first use, and has indents of its own."""

    body: Callable[[], Sequence[Piece]] = list
    preview: Text = field(default_factory=Text)
    """A summary that follows the text while the fold is closed."""
    says_all: bool = False
    """The preview leaves nothing out, so a command need not print the body."""
    open: bool = False
    _made: Sequence[Piece] | None = None

    def draw(self, width: int) -> list[Text]:
        parts = (("▾ ", MUTED), self.text) if self.open else (("▸ ", MUTED), self.text, " ", self.preview)
        return [sides(Text.assemble(*parts), self.note, width)]

    @property
    def inside(self) -> Sequence[Piece]:
        if self._made is None:
            self._made = self.body()
        return self._made


def unfolded(pieces: Iterable[Piece], everything: bool = False) -> Iterator[Piece]:
    """The pieces on show: each open fold is followed by what is inside it."""
    for piece in pieces:
        if isinstance(piece, Fold) and everything and not piece.says_all:
            piece.open = True
        yield piece
        if isinstance(piece, Fold) and piece.open:
            yield from unfolded(piece.inside, everything)


def prose(text: str, style: str = "", indent: int = 0) -> list[Piece]:
    """Stored text as it is, wrapped."""
    return _chunks(text, lambda part, width: wrap(safe(part, style), width), indent)


def markdown(text: str, indent: int = 0) -> list[Piece]:
    if len(text) > MARKDOWN_LIMIT:
        return prose(text, indent=indent)
    from studio_tui.render.markdown import draw_markdown

    return [Stored(text, draw_markdown, indent=indent)]


def code(json_text: str, indent: int = 0) -> list[Piece]:
    """JSON text, highlighted."""
    return _chunks(json_text, _draw_json, indent)


def json_value(value: Any, indent: int = 0) -> list[Piece]:
    return code(jsontext.pretty(value), indent)


def folded_if_long(
    title: str, text: str, body: Callable[[], Sequence[Piece]], indent: int = 0
) -> list[Piece]:
    """`body`, which shows `text`: as it is when that is short, else behind a fold."""
    lines = text.count("\n") + 1
    if lines <= UNFOLDED_LINES and len(text) <= CHUNK // 2:
        return list(body())
    extent = count(lines, "line") if len(text) < 10_000 and lines > 1 else size(len(text))
    return [
        Fold(Text(f"{title} ({extent})", MUTED), preview=line(text[:300], MUTED), body=body, indent=indent)
    ]


def facts(pairs: Iterable[tuple[str, object]], indent: int = 0) -> list[Piece]:
    """Names and values in two columns. Those without a value are left out."""
    shown = [(name, value) for name, value in pairs if value is not None]
    margin = max((cell_len(name) for name, _ in shown), default=0) + 2
    return [
        Paragraph(
            Text.assemble(safe(name.ljust(margin), MUTED), value if isinstance(value, Text) else safe(value)),
            hang=margin,
            indent=indent,
        )
        for name, value in shown
    ]


def section(title: str) -> list[Piece]:
    return [Line(), Line(Text(title, "bold"))]


def _draw_json(text: str, width: int) -> list[Text]:
    return wrap_code(highlight_json(safe(text)), width, JSON_VALUES)


def _chunks(text: str, paint: Callable[[str, int], list[Text]], indent: int) -> list[Piece]:
    """Cut at a line's end if there is one near, else at a space, else anywhere."""
    pieces: list[Piece] = []
    start = 0
    while len(text) - start > CHUNK:
        limit = start + CHUNK
        end = text.rfind("\n", start + 1, limit)
        end = text.rfind(" ", start + 1, limit) if end < 0 else end
        pieces.append(Stored(text, paint, slice(start, limit if end < 0 else end), indent=indent))
        start = limit if end < 0 else end + 1
    return [*pieces, Stored(text, paint, slice(start, None), indent=indent)]
