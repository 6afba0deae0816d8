"""Conversations that share a session id. The one rule that looks beyond a single conversation."""

import asyncio
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

from stores.models.memory import DEFAULT_USER, Conversation, Filter
from stores.reader import MemoryReader
from studio_tui.core.checks.batches import PackedRefs
from studio_tui.core.checks.rule import Finding, quoted
from studio_tui.core.project.sources import Source
from studio_tui.core.project.tenants import tenant_of

SPLIT_SCOPE = "split-scope"
MAX_SIBLINGS = 100
"""An application that calls every user's session "main" has as many siblings as users."""


class Scope(NamedTuple):
    ref: str
    session_id: str
    user: str | None
    tenant: str | None


def mark_of(scope: Scope) -> int:
    """All that a check keeps of a conversation: a hash of its session id, and two bits for what it lacks."""
    session = zlib.crc32(scope.session_id.encode(errors="surrogatepass"))
    return session << 2 | (scope.user is None) << 1 | (scope.tenant is None)


async def suspect_sessions(
    reader: MemoryReader, batches: Sequence[tuple[PackedRefs, Sequence[int]]], tenant_key: str
) -> Iterable[list[Scope]]:
    """The scopes, read again, of each session id whose marks differ. Only those can be split."""
    first: dict[int, int] = {}
    mixed = set()
    for _, marks in batches:
        for mark in marks:
            if first.setdefault(mark >> 2, mark & 3) != mark & 3:
                mixed.add(mark >> 2)
        await asyncio.sleep(0)
    first.clear()
    groups = defaultdict(list)
    for refs, marks in batches if mixed else ():
        wanted = [mark >> 2 in mixed for mark in marks]
        if any(wanted):
            for conversation in await reader.conversations(list(compress(refs.unpack(), wanted))):
                groups[conversation.session_id].append(scope_of(conversation, tenant_key))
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
