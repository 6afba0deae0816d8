"""Which identifiers a user wrote that never turn up again. Redaction does not change the answer."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from studio_tui.core.text.detection import MASKS
from studio_tui.core.text.identifiers import CONTACT_KINDS, DIGITS, LONGEST, identifiers_in
from studio_tui.core.text.personal import canonical
from studio_tui.core.text.private import PRIVATE


class WrittenIdentifier(NamedTuple):
    position: int
    """That of the first row that had it."""
    identifier: str


class LostIdentifiers:
    """Those that were written, less those that turn up again, whatever their case and separators."""

    def __init__(self) -> None:
        self._contacts: dict[str, WrittenIdentifier] = {}
        # Filed by their longest run of digits, so that one pass over a text finds all that it may hold.
        self._codes: dict[str, dict[str, WrittenIdentifier]] = {}

    def collect(self, text: str, position: int) -> None:
        contacts = dict(_contacts_in(text))
        for contact, key in contacts.items():
            self._contacts.setdefault(key, WrittenIdentifier(position, contact))
        for code in identifiers_in(text):
            if code not in contacts:
                alike = self._codes.setdefault(max(DIGITS.findall(code), key=len), {})
                alike.setdefault(code.lower(), WrittenIdentifier(position, code))

    def strike(self, text: str) -> None:
        for _, key in _contacts_in(text) if self._contacts else ():
            self._contacts.pop(key, None)
        if not self._codes:
            return
        text = re.sub(r"\\[nrt]", " ", text).lower()  # JSON values are still encoded.
        for run in DIGITS.finditer(text):
            if alike := self._codes.get(run[0]):
                near = text[max(0, run.start() - 2 * LONGEST) : run.end() + 2 * LONGEST]
                for code in [code for code in alike if _mentions(near, code)]:
                    del alike[code]

    def left(self) -> list[WrittenIdentifier]:
        """In the order of their rows."""
        codes = (written for alike in self._codes.values() for written in alike.values())
        return sorted([*self._contacts.values(), *codes], key=lambda written: written.position)


def _contacts_in(text: str) -> Iterator[tuple[str, str]]:
    """Each address or number as it is written, with what all its spellings share. A mask stands for one."""
    for found in PRIVATE.find(text):
        if found.kind in CONTACT_KINDS:
            yield found.value, canonical(found.value, found.kind)
    for mask in MASKS.finditer(text):
        if mask["kind"] in CONTACT_KINDS:
            yield mask[0], f"{mask['kind']} {mask['number']}"


def _mentions(text: str, identifier: str) -> bool:
    spelled = r"[^a-z\d]{0,2}".join(re.findall(r"[a-z]+|\d+", identifier))
    return bool(
        re.search(rf"(?<![a-z\d]){spelled}(?![a-z\d])" if not identifier.isdigit() else spelled, text)
    )
