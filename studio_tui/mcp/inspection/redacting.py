"""Masks an answer for a coding agent, as `export --redact` masks the conversations that it comes from."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from stores.models.base import Json
from studio_tui.core.export.masking import Learnt, Masker
from studio_tui.core.export.redaction import Redactor
from studio_tui.core.text.echoes import Echoes
from studio_tui.core.workspace import Workspace

MOST_CONVERSATIONS_KEPT = 2000
CUT = "…"
_NAMING_KEYS = ("ref", "sessionId", "userId", "key", "user", "conversation", "agent")
"""An agent may pass their values back as arguments."""
_WHOLE_KEYS = ("records", "messages", "invalid", "entries", "errors", "checkpoint", "metadata")
"""These hold stored values, which nothing has cut before they are masked."""
_SPACES = re.compile(r"\s+|\\[nrt]")


class Quoted(NamedTuple):
    """A conversation that an answer quotes."""

    source: str
    ref: str


class AnswerRedactor:
    """A value has the same mask in every answer."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._masker = Masker()
        self._learnt: dict[Hashable, Learnt] = {}
        self._names: dict[str, str] = {}
        """The ids that were given out masked, by their masks."""

    async def body(self, body: Json, quoted: Iterable[Quoted]) -> Json:
        """The quoted conversations are read whole, as what gives a secret away may be on another page."""
        values, media = Learnt({}, {})
        for learnt in await self._learn(quoted):
            values |= learnt.values
            media |= learnt.media
        self._masker.echoes, self._masker.media = Echoes(), media
        for value, kind in values.items():
            self._masker.echoes.add(value, kind)
            self._masker.echoes.add(_spaced(value), kind)  # As a preview or a snippet spells it.
        private = {_spaced(value): value in self._masker.echoes.kinds for value in values}
        whole = _without_cut_values(body, private)
        masked: Json = self._masker.with_echoes(lambda: self._masker.mask(whole))
        self._note_names(whole, masked)
        return masked

    def unmasked(self, name: str) -> str:
        """The ref, session id or user id that an agent means. It may follow a source, as in SOURCE:REF."""
        mask = max(filter(name.endswith, self._names), key=len, default=None)
        return name.removesuffix(mask) + self._names[mask] if mask else name

    def error(self, text: str) -> str:
        for mask, name in self._names.items():
            text = text.replace(name, mask)
        return str(self._masker.mask(text))

    async def _learn(self, quoted: Iterable[Quoted]) -> list[Learnt]:
        refs, found = defaultdict(list), []
        for source, ref in dict.fromkeys(quoted):
            refs[source].append(ref)
        for source, some in refs.items():
            reader = self._workspace.source(source).reader
            for one in await reader.conversations(some):
                key = source, one.ref, one.updated_at, one.message_count
                if key not in self._learnt:
                    redactor = Redactor(reader.format)
                    await redactor.learn(reader, one.ref)
                    if len(self._learnt) > MOST_CONVERSATIONS_KEPT:
                        self._learnt.clear()
                    self._learnt[key] = redactor.learnt
                found.append(self._learnt[key])
        return found

    def _note_names(self, plain: Any, masked: Any) -> None:
        if isinstance(plain, list) and isinstance(masked, list):
            for pair in zip(plain, masked, strict=False):
                self._note_names(*pair)
        elif isinstance(plain, dict) and isinstance(masked, dict):
            for key in plain.keys() & masked.keys():
                if key in _NAMING_KEYS and isinstance(plain[key], str) and plain[key] != masked[key]:
                    self._names[masked[key]] = plain[key]
                self._note_names(plain[key], masked[key])


def _without_cut_values(value: Any, private: dict[str, bool]) -> Any:
    """A snippet or a quote may be cut inside a private value, where nothing would know it. Cut it sooner.

    `private` says of each value whether it is masked wherever it stands, or only beside its name.
    """
    if isinstance(value, dict):
        if isinstance(preview := value.get("preview"), str):  # It is cut without a mark.
            trimmed = _trimmed(preview, private, is_cut_before=False, is_cut_after=True)
            value = value | {"preview": preview if trimmed == preview else trimmed + CUT}
        return {
            key: item if key in _WHOLE_KEYS else _without_cut_values(item, private)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_without_cut_values(item, private) for item in value]
    if not isinstance(value, str) or CUT not in value:
        return value
    pieces = value.split(CUT)
    for index, piece in enumerate(pieces):
        is_cut_before, is_cut_after = index > 0, index < len(pieces) - 1
        pieces[index] = _trimmed(piece, private, is_cut_before, is_cut_after)
    return CUT.join(pieces)


def _trimmed(piece: str, private: dict[str, bool], is_cut_before: bool, is_cut_after: bool) -> str:
    spaced = _spaced(piece)
    if is_cut_before and is_cut_after and any(spaced in value for value in private):
        return ""
    start = max(_overlap(value, spaced) for value in ["", *private]) if is_cut_before else 0
    end = max(_overlap(spaced, value) for value in ["", *private]) if is_cut_after else 0
    trimmed = spaced[start : len(spaced) - end]
    for value, is_echoed in private.items():
        if is_cut_before and not is_echoed and value.strip():  # Its name may be what was cut off.
            trimmed = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", CUT, trimmed)
    return piece if trimmed == spaced else trimmed


def _spaced(text: str) -> str:
    return _SPACES.sub(" ", text)


def _overlap(left: str, right: str) -> int:
    """How many characters the end of `left` shares with the start of `right`. Two or fewer tell nothing."""
    sizes = range(min(len(left), len(right)), 2, -1)
    return next((size for size in sizes if left[-size] == right[0] and left.endswith(right[:size])), 0)
