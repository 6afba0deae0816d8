"""Whose a conversation is."""

from typing import Any

from stores import jsontext
from stores.models.memory import Conversation


def tenant_of(conversation: Conversation, tenant_key: str) -> str | None:
    """The metadata value at `tenant_key`, else what follows the user in an array scope key."""
    value = _at_path(conversation.metadata, tenant_key)
    if value is not None:
        return _text(value)
    scope = jsontext.loads_or_text(conversation.scope_key or "")
    if not isinstance(scope, list):
        return None
    # An application can drop the user slot; the values then follow the session id.
    has_user_slot = scope[1:2] == [None if conversation.anonymous else conversation.user_id]
    rest = scope[2 if has_user_slot else 1 :]
    if all(value is None for value in rest):
        return None
    return _text(rest[0] if len(rest) == 1 else rest)


def _at_path(metadata: Any, key: str) -> Any:
    """A key as it stands, or else a dotted path."""
    if not isinstance(metadata, dict):
        return None
    first, dot, rest = key.partition(".")
    return metadata.get(key) if key in metadata or not dot else _at_path(metadata.get(first), rest)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else jsontext.dumps(value)
