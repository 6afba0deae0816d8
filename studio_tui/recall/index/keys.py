"""A chunk's key is its scope, document and ordinal in one integer.

So a scope is a range of row ids: FTS5 seeks to it without reading other users' postings, and a
chunk's neighbours and conversation are known without a look-up.
"""

from typing import NamedTuple

from stores import StoreError

ORDINAL_BITS = 20
DOCUMENT_BITS = 22
SCOPE_BITS = 21


class KeyRange(NamedTuple):
    """Both ends are inside, as BETWEEN takes them."""

    first: int
    last: int


def slots_of(scope: int) -> KeyRange:
    """A slot is a document's part of its chunks' keys."""
    return KeyRange(scope << DOCUMENT_BITS, (scope + 1 << DOCUMENT_BITS) - 1)


def slots_sql(scope: str) -> str:
    """`slots_of` for a column, to follow BETWEEN."""
    return f"{scope} << {DOCUMENT_BITS} AND ({scope} + 1 << {DOCUMENT_BITS}) - 1"


def of_slot(slot: int) -> KeyRange:
    return KeyRange(slot << ORDINAL_BITS, (slot + 1 << ORDINAL_BITS) - 1)


def of_scope(scope: int) -> KeyRange:
    first, last = slots_of(scope)
    return KeyRange(of_slot(first).first, of_slot(last).last)


def slot_of(key: int) -> int:
    return key >> ORDINAL_BITS


def scope_of_slot(slot: int) -> int:
    return slot >> DOCUMENT_BITS


def scope_of(key: int) -> int:
    return scope_of_slot(slot_of(key))


def ordinal_of(key: int) -> int:
    return key & (1 << ORDINAL_BITS) - 1


def refuse_overflow(number: int, bits: int, what: str) -> None:
    if number >> bits:
        raise StoreError("the recall index", f"it cannot hold more than {1 << bits:,} {what}")
