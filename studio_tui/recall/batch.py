"""The lines of `recall search --batch`."""

import json


def parse_line(line: bytes) -> tuple[str, str, str | None]:
    """Query, user and tenant. Raises ValueError with the cause."""
    try:
        if b"\0" in line:
            raise UnicodeError
        asked = json.loads(line.decode("utf-8-sig"))
    except UnicodeError:
        raise ValueError("not UTF-8 text") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON ({error.msg}, at column {error.colno})") from None
    except RecursionError:
        raise ValueError("not valid JSON (nested too deep)") from None
    if not isinstance(asked, dict):
        raise ValueError("not a JSON object")
    # Other keys are the caller's own, but a misspelt tenant would quietly ask about another scope.
    if near := [key for key in asked if key != "tenant" and key.strip().lower().startswith("tenant")]:
        raise ValueError(f"the key {near[0]!r} should be 'tenant'")
    tenant = None if asked.get("tenant") is None else _text(asked, "tenant")
    query, user = _text(asked, "query"), _text(asked, "userId")
    if not user.strip():
        raise ValueError("userId is blank")
    return query, user, tenant


def _text(asked: dict[str, object], key: str) -> str:
    value = asked.get(key)
    if type(value) not in (str, int):
        raise ValueError(f"{key} is missing" if value is None else f"{key} is not text")
    return str(value)
