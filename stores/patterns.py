"""A quick test of whether a pattern is anywhere in a text."""

from collections.abc import Callable
from functools import lru_cache

from pydantic_core import SchemaValidator, core_schema


@lru_cache(maxsize=256)
def searcher(pattern: str) -> Callable[[str], bool]:
    """Uses Pydantic's regex engine, which tries all alternatives in one pass, many times faster than `re`.

    It knows no look-around, and finds nothing in a text with a lone surrogate.
    """
    return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python
