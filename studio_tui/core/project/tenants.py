"""Whose a conversation is."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from stores import jsontext
from stores.models.memory import Conversation

_ENDINGS = "id", "uuid", "guid", "ids", "key", "code", "", "slug", "name"
_USUAL_KEY = re.compile(
    r"(?:^|_)(?:(?P<tenant>tenant)|(?P<organisation>org|organi[sz]ation|company)|(?P<account>account)"
    rf"|(?P<workspace>work_?space)|(?P<team>team))_?({'|'.join(_ENDINGS)})$"
)
_ID_ENDINGS = _ENDINGS[:4]
_OWN_PREFIXES = "", "x", "active", "current"
_DEEPEST = 3


class _UsualKey(NamedTuple):
    """Keys sort with the one that counts first."""

    is_qualified: bool
    """As `slackTeamId` is."""
    ending: int
    kind: str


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
    """The tenant or the organisation. Else the account, workspace and team. The nearest of each counts."""
    named: dict[str, Any] = {}
    level = [metadata] if metadata and isinstance(metadata, dict) else []
    for depth in range(_DEEPEST):
        for members in level:
            named = _by_kind(members, is_nested=depth > 0) | named
        level = [inner for members in level for inner in members.values() if isinstance(inner, dict)]
    whole = [named[kind] for kind in ("tenant", "organisation") if kind in named]
    return whole[:1] or [named[kind] for kind in ("account", "workspace", "team") if kind in named]


def _by_kind(metadata: dict[str, Any], *, is_nested: bool) -> dict[str, Any]:
    """Of `orgId` and `orgName`, the id counts. So does the id inside `org: {id, name}`."""
    named: dict[str, Any] = {}
    for usual, key in sorted((usual, key) for key in metadata if (usual := _usual_key(key))):
        value = metadata[key]
        is_id = _ENDINGS[usual.ending] in _ID_ENDINGS or (isinstance(value, dict) and "id" in value)
        # `assignedTeam`, or the `team` of a ticket, says what a conversation is about and not whose it is.
        is_doubtful = usual.is_qualified or (is_nested and usual.kind != "organisation")
        value = value.get("id", value) if isinstance(value, dict) else value
        is_given = value not in (None, "", {}, []) and not isinstance(value, bool)
        if is_given and (is_id or usual.kind == "tenant" or not is_doubtful):
            named.setdefault(usual.kind, value)
    return named


@lru_cache(maxsize=1024)
def _usual_key(key: str) -> _UsualKey | None:
    """What a key names, in any case style."""
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", key).strip("_").lower()
    if not (found := _USUAL_KEY.search(words)):
        return None
    kind = next(kind for kind, word in found.groupdict().items() if word)
    return _UsualKey(words[: found.start()] not in _OWN_PREFIXES, _ENDINGS.index(found.groups()[-1]), kind)


def _at_path(metadata: Any, key: str) -> Any:
    """A key as it stands, or else a dotted path."""
    if not isinstance(metadata, dict):
        return None
    first, dot, rest = key.partition(".")
    return metadata.get(key) if key in metadata or not dot else _at_path(metadata.get(first), rest)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else jsontext.dumps(value)
