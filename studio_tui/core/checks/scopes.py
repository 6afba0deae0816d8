"""Conversations that share a session id. The one rule that looks beyond a single conversation."""

import asyncio
import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from stores.models.memory import DEFAULT_USER, Conversation, Filter
from studio_tui.core.checks.rule import Finding, quoted
from studio_tui.core.scope import tenant_of
from studio_tui.core.sources import Source

SPLIT_SCOPE = "split-scope"
MAX_SIBLINGS = 100
"""An application that calls every user's session "main" has as many siblings as users."""


class Scope(NamedTuple):
    ref: str
    session_id: str
    user: str | None
    tenant: str | None


class Sessions:
    """The scopes of a whole store. Few share a session id, so they are kept packed until that is known."""

    def __init__(self) -> None:
        self._packed: list[bytes] = []
        self._seen: set[int] = set()
        self._repeated: set[str] = set()

    def add(self, scopes: list[Scope]) -> None:
        self._packed.append(pickle.dumps(scopes))
        for scope in scopes:
            if hash(scope.session_id) in self._seen:
                self._repeated.add(scope.session_id)
            self._seen.add(hash(scope.session_id))

    async def shared(self) -> Iterable[list[Scope]]:
        groups = defaultdict(list)
        for packed in self._packed if self._repeated else ():
            for scope in pickle.loads(packed):
                if scope.session_id in self._repeated:
                    groups[scope.session_id].append(scope)
            await asyncio.sleep(0)
        return groups.values()


def scope_of(conversation: Conversation, tenant_key: str) -> Scope:
    user = None if conversation.anonymous else conversation.user_id
    return Scope(conversation.ref, conversation.session_id, user, tenant_of(conversation, tenant_key))


async def sibling_scopes(source: Source, conversation: Conversation) -> list[Conversation]:
    """The others with its session id. Of very many: the newest, and those of its user or of none."""
    if source.kind == "studio":  # the session id is the key there
        return []
    reader, session_id = source.reader, conversation.session_id
    page = await reader.page(Filter(session_id=session_id), limit=MAX_SIBLINGS)
    found = page.items
    if page.total > MAX_SIBLINGS:
        for user in dict.fromkeys((conversation.user_id, DEFAULT_USER)):
            found += (await reader.page(Filter(user, session_id=session_id), limit=MAX_SIBLINGS)).items
    return list({one.ref: one for one in found if one.ref != conversation.ref}.values())


def split_scopes(source: str, scopes: Sequence[Scope]) -> Iterator[Finding]:
    """`scopes` share a session id. Two of them are halves unless they name different users or tenants."""
    with_user = {scope.tenant: scope for scope in reversed(scopes) if scope.user is not None}
    with_tenant = {scope.user: scope for scope in reversed(scopes) if scope.tenant is not None}
    for scope in scopes:
        if scope.user is None and (other := _compatible(with_user, scope.tenant)):
            yield _split(source, scope, other, "user", str(other.user))
        elif scope.tenant is None and (other := _compatible(with_tenant, scope.user)):
            yield _split(source, scope, other, "tenant", str(other.tenant))


def _compatible(others: dict[str | None, Scope], own: str | None) -> Scope | None:
    return next(iter(others.values()), None) if own is None else others.get(own) or others.get(None)


def _split(source: str, scope: Scope, other: Scope, what: str, value: str) -> Finding:
    message = (
        f"This conversation has no {what}, while {other.ref} has the same session id and the {what} "
        f"{quoted(value)}. If they are one thread, each half is missing from the other's history."
    )
    fix = f"Pass the same {what} on every call for this session."
    return Finding(SPLIT_SCOPE, "warning", source, scope.ref, scope.session_id, None, message, fix)
