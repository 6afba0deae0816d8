"""A provider's own words, out of the JSON that its client library throws."""

import ast
import json
import re
import warnings
from typing import Any

from stores.models.memory import Failure

MAX_NESTING = 5
"""A gateway wraps the provider's JSON in a message of its own."""

_JSON_START = re.compile(r'(?:\[\s*)?\{\s*"')
_PYTHON_EXCEPTION = re.compile(r"""(\w+)\((['"].*)\)""", re.DOTALL)
_LONGEST_PYTHON = 20_000
_decoder = json.JSONDecoder()


def error_message(failure: Failure) -> str:
    """The failure's reason, with any JSON body in it replaced by that body's message."""
    return without_json(_without_python(failure.reason))


def _without_python(text: str) -> str:
    """LangGraph stores an exception's `repr`, and Python's clients word a JSON body as a dictionary."""
    if (call := _PYTHON_EXCEPTION.fullmatch(text)) and type(said := _python_literal(call[2])) is str:
        text = f"{call[1]}: {said}"
    start, end = text.find("{'"), text.rfind("}") + 1
    message = _message_in(_python_literal(text[start:end])) if start >= 0 else None
    return f"{text[:start]}{message}{text[end:]}" if message else text


def _python_literal(text: str) -> Any:
    """It is only parsed, never run. None if it is no literal."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text) if len(text) <= _LONGEST_PYTHON else None
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None


def without_json(text: str) -> str:
    for _ in range(MAX_NESTING):
        if not (start := _JSON_START.search(text)):
            break
        try:
            body, end = _decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            break
        if not (message := _message_in(body)):
            break
        text = f"{text[: start.start()]}{message}{text[end:]}"
    return text


def _message_in(body: Any) -> str | None:
    match body:
        case [only]:
            return _message_in(only)
        case {"error": {"message": str(message)}} | {"message": str(message)} | {"error": str(message)}:
            return message
    return None
