"""A quick test of whether a pattern is anywhere in a text."""

from collections.abc import Callable
from functools import lru_cache

from pydantic_core import SchemaValidator, ValidationError, core_schema


def searcher(pattern: str) -> Callable[[str], bool]:
    """Uses Pydantic's regex engine, which tries all alternatives in one pass, many times faster than `re`.

    It knows no look-around, and finds nothing in a text with a lone surrogate.
    """
    return _validator(pattern).isinstance_python


def may_be_in(pattern: str, data: bytes) -> bool:
    """As `searcher`, but it spares a long text its decoding. Bytes that are not UTF-8 may hold anything."""
    try:
        _validator(pattern).validate_python(data)
    except ValidationError as error:
        return error.errors()[0]["type"] != "string_pattern_mismatch"
    return True


@lru_cache(maxsize=256)
def _validator(pattern: str) -> SchemaValidator:
    return SchemaValidator(core_schema.str_schema(pattern=pattern))
