"""Whose memory a call is for. The command line says so, or the application does; the model never can."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from stores import StoreError
from studio_tui.recall.scope import Scope

META_KEY = "anvia-studio/scope"
_KEYS = "userId", "tenant", "conversation"
_HINT = f'The application must send _meta: {{"{META_KEY}": {{userId, tenant?, conversation?}}}}.'


@dataclass(frozen=True)
class ScopeFromHost:
    """Serves every user of one agent or source. Each call's `_meta` says which."""

    agent: str | None = None
    source: str | None = None


def scope_of_call(served: Scope | ScopeFromHost, meta: Mapping[str, object] | None) -> Scope:
    given = _given(meta)
    user, tenant, conversation = map(given.get, _KEYS)
    if isinstance(served, Scope):
        if (
            given.get("userId", served.user) != served.user
            or given.get("tenant", served.tenant) != served.tenant
        ):
            raise StoreError(
                META_KEY, "this server is for another user or tenant", "Start it with --scope-from-host."
            )
        return replace(served, conversation=conversation or served.conversation)
    if user is None:
        raise StoreError(META_KEY, "the call does not say whose memory it is for", _HINT)
    return Scope(user, tenant, served.agent, served.source, conversation)


def _given(meta: Mapping[str, object] | None) -> dict[str, str]:
    scope = (meta or {}).get(META_KEY)
    if scope is None:
        return {}
    if not isinstance(scope, dict):
        raise StoreError(META_KEY, "it is not an object", _HINT)
    for key, value in scope.items():
        if key not in _KEYS:  # A misspelt tenant would quietly ask about another scope.
            raise StoreError(META_KEY, f"unknown key {key!r}", _HINT)
        if value is not None and type(value) not in (str, int):
            raise StoreError(META_KEY, f"{key} is not text", _HINT)
    return {key: str(value) for key, value in scope.items() if value is not None}
