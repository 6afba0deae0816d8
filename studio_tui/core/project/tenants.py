"""Whose a conversation is."""

import re
from functools import lru_cache
from typing import Any

from stores import jsontext
from stores.models.memory import Conversation

_USUAL_KEY = re.compile(
    r"x?(?:(?P<tenant>tenant)|(?P<organisation>org|organi[sz]ation|company)|(?P<account>account)"
    r"|(?P<workspace>workspace)|(?P<team>team))(id|uuid||slug|name)"
)
_ENDINGS = "id", "uuid", "", "slug", "name"


def tenant_of(conversation: Conversation, tenant_key: str) -> str | None:
    """The metadata value at `tenant_key`, else what follows the user in an array scope key.

    Without a `tenant_key` it is `tenantId`, else the scope key's values and those of the usual keys. Several
    values together are the tenant, since it cannot be told which of them keeps customers apart.
    """
    value = _at_path(conversation.metadata, tenant_key or "tenantId")
    if value is not None:
        return _text(value)
    values = _scope_values(conversation)
    for usual in () if tenant_key else _usual_values(conversation.metadata):
        if _text(usual) not in map(_text, values):
            values.append(usual)
    return _text(values[0] if len(values) == 1 else values) if values else None


def _scope_values(conversation: Conversation) -> list[Any]:
    scope = jsontext.loads_or_text(conversation.scope_key or "")
    if not isinstance(scope, list):
        return []
    # An application can drop the user slot; the values then follow the session id.
    has_user_slot = scope[1:2] == [None if conversation.anonymous else conversation.user_id]
    rest = scope[2 if has_user_slot else 1 :]
    return rest if any(value is not None for value in rest) else []


def _usual_values(metadata: Any) -> list[Any]:
    """The tenant or the organisation, also one level down. Else the account, workspace and team."""
    if not (metadata and isinstance(metadata, dict)):
        return []
    levels = [_by_kind(one) for one in (metadata, *metadata.values()) if isinstance(one, dict)]
    for kind in "tenant", "organisation":
        for named in levels:
            if kind in named:
                return [named[kind]]
    return [levels[0][kind] for kind in ("account", "workspace", "team") if kind in levels[0]]


def _by_kind(metadata: dict[str, Any]) -> dict[str, Any]:
    """Of `orgId` and `orgName`, the id counts. So does the id inside `org: {id, name}`."""
    named = {}
    usual = sorted((found, key) for key in metadata if (found := _usual_key(key)))
    for (kind, _), key in reversed(usual):
        value = metadata[key]
        value = value.get("id", value) if isinstance(value, dict) else value
        if value not in (None, "", {}, []) and not isinstance(value, bool):
            named[kind] = value
    return named


@lru_cache(maxsize=1024)
def _usual_key(key: str) -> tuple[str, int] | None:
    """What a key names, in any case style, and the rank of its ending."""
    found = _USUAL_KEY.fullmatch(re.sub(r"[\W_]", "", key).lower())
    if not found:
        return None
    kind = next(kind for kind, word in found.groupdict().items() if word)
    return kind, _ENDINGS.index(found.groups()[-1])


def _at_path(metadata: Any, key: str) -> Any:
    """A key as it stands, or else a dotted path."""
    if not isinstance(metadata, dict):
        return None
    first, dot, rest = key.partition(".")
    return metadata.get(key) if key in metadata or not dot else _at_path(metadata.get(first), rest)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else jsontext.dumps(value)
