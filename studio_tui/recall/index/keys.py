"""A chunk's key is its scope, document and ordinal in one integer.

So a scope is a range of row ids: FTS5 seeks to it without reading other users' postings, and a
chunk's neighbours and conversation are known without a look-up.
"""

from stores import StoreError

ORDINAL_BITS = 20
DOCUMENT_BITS = 22
SCOPE_BITS = 21

Span = tuple[int, int]
"""First and last, as BETWEEN takes them."""


def slots_of(scope: int) -> Span:
    """A slot is a document's part of its chunks' keys."""
    return scope << DOCUMENT_BITS, (scope + 1 << DOCUMENT_BITS) - 1


def slots_sql(scope: str) -> str:
    """`slots_of` for a column, to follow BETWEEN."""
    return f"{scope} << {DOCUMENT_BITS} AND ({scope} + 1 << {DOCUMENT_BITS}) - 1"


def of_slot(slot: int) -> Span:
    return slot << ORDINAL_BITS, (slot + 1 << ORDINAL_BITS) - 1


def of_scope(scope: int) -> Span:
    first, last = slots_of(scope)
    return of_slot(first)[0], of_slot(last)[1]


def slot_of(key: int) -> int:
    return key >> ORDINAL_BITS


def scope_of_slot(slot: int) -> int:
    return slot >> DOCUMENT_BITS


def ordinal_of(key: int) -> int:
    return key & (1 << ORDINAL_BITS) - 1


def refuse_overflow(number: int, bits: int, what: str) -> None:
    if number >> bits:
        raise StoreError("the recall index", f"it cannot hold more than {1 << bits:,} {what}")
