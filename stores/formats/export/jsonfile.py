"""The JSON of exports: written without loss, and read a value at a time, as it may be larger than memory."""

import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO, NoReturn

from pydantic_core import to_json

FORMAT = "anvia-studio-export"
VERSION = 1

_WINDOW = 1 << 20
_BOM = "\xef\xbb\xbf"
_BLANKS = re.compile(r"[ \t\r\n]*")
_STRING_OR_CONSTANT = re.compile(r'"(?:[^"\\]++|\\.)*+"|Infinity|NaN')
_CONSTANTS = {"Infinity": "1e999", "NaN": "null"}
_LONGEST_TOKEN = len(r"\ud83c\udf8b")


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is no JSON value")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)


def to_text(value: Any) -> str:
    """ASCII only, so that lone surrogates survive and nothing in it can act on a terminal."""
    try:
        text = to_json(value, ensure_ascii=True).decode()
    except ValueError:  # a lone surrogate, or very deep nesting
        text = json.dumps(value, separators=(",", ":"))
    if "Infinity" in text or "NaN" in text:  # a stored number such as 1e999
        text = _STRING_OR_CONSTANT.sub(lambda found: _CONSTANTS.get(found[0], found[0]), text)
    return text.replace("\x7f", "\\u007f")


def parse(data: bytes) -> Any:
    """Raises ValueError. Unlike `jsontext`, this leaves limits on depth to the caller."""
    try:
        return _DECODER.decode(data.decode())
    except RecursionError:
        raise ValueError("it is nested too deep") from None


class JsonCursor:
    """Reads a large JSON file one value at a time. Raises ValueError.

    No library fits, as exports keep lone surrogates: msgspec refuses them, and ijson makes them `?`.
    The bytes are held as Latin-1, so that a place in the text is a place in the file.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._text = ""
        self._at = self._dropped = self._lines_dropped = 0
        self._read_more()
        self._at = len(_BOM) * self._text.startswith(_BOM)

    def keys(self) -> Iterator[str]:
        """Of the object that starts here. Read each key's value before asking for the next."""
        for _ in self._members("{}"):
            if self.next_mark() != '"':
                self._fail("expected a key")
            key, _ = self.value()
            self._expect(":")
            yield key

    def items(self) -> Iterator[tuple[Any, range]]:
        """Of the array that starts here."""
        for _ in self._members("[]"):
            yield self.value()

    def value(self) -> tuple[Any, range]:
        """The value that starts here, and its bytes in the file."""
        self.next_mark()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except RecursionError:
                self._fail("it is nested too deep")
            except json.JSONDecodeError as error:
                near_end = len(self._text) - error.pos <= _LONGEST_TOKEN
                may_go_on = near_end or error.msg.startswith("Unterminated")
                if may_go_on and self._read_more():
                    continue
                self._at = error.pos
                self._fail("it is cut short" if may_go_on else error.msg.removesuffix(" at").lower())
            # A number may go on beyond the window.
            if len(self._text) - end > _LONGEST_TOKEN or not self._read_more():
                break
        text, span = self._text[self._at : end], range(self._dropped + self._at, self._dropped + end)
        self._at = end
        return value if text.isascii() else parse(text.encode("latin-1")), span

    def next_mark(self) -> str:
        """The next character that is not blank; nothing at the end."""
        while True:
            blanks = _BLANKS.match(self._text, self._at)
            self._at = blanks.end() if blanks else self._at
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _members(self, brackets: str) -> Iterator[None]:
        self._expect(brackets[0])
        if self.next_mark() != brackets[1]:
            yield
            while self.next_mark() == ",":
                self._at += 1
                yield
        self._expect(brackets[1])

    def _expect(self, mark: str) -> None:
        if (found := self.next_mark()) != mark:
            self._fail(f"expected {mark!r}" if found else "it is cut short")
        self._at += 1

    def _read_more(self) -> bool:
        more = self._file.read(max(_WINDOW, 3 * (len(self._text) - self._at)))
        if more:
            self._lines_dropped += self._text.count("\n", 0, self._at)
            self._dropped += self._at
            self._text, self._at = self._text[self._at :] + more.decode("latin-1"), 0
        return bool(more)

    def _fail(self, cause: str) -> NoReturn:
        line = self._lines_dropped + self._text.count("\n", 0, self._at) + 1
        raise ValueError(f"{cause} at line {line}")
