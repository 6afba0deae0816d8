"""A provider's own words, out of the JSON that its client library throws."""

import json
import re
from typing import Any

from stores.models.memory import Failure

MAX_NESTING = 5
"""A gateway wraps the provider's JSON in a message of its own."""

_JSON_START = re.compile(r'(?:\[\s*)?\{\s*"')
_decoder = json.JSONDecoder()


def error_message(failure: Failure) -> str:
    """The failure's reason, with any JSON body in it replaced by that body's message."""
    return without_json(failure.reason)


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
