"""Conversations that share a session id. The one rule that looks beyond a single conversation."""

import asyncio
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

from stores.models.memory import DEFAULT_USER, Conversation, Filter
from stores.reader import MemoryReader
from studio_tui.core.checks.findings import Fault, Finding, finding_id, quoted
from studio_tui.core.conversation.siblings import MAX_SIBLINGS, with_session_id
from studio_tui.core.project.sources import Source
from studio_tui.core.project.tenants import tenant_of
from studio_tui.core.running.packed_refs import PackedRefs

SPLIT_SCOPE = "split-scope"
GONE = -1
"""The digest of a conversation that was cleared after it was listed."""


class SessionScope(NamedTuple):
    ref: str
    created_at: str
    session_id: str
    user: str | None
    tenant: str | None

    @classmethod
    def of(cls, conversation: Conversation, tenant_key: str) -> "SessionScope":
        user = None if conversation.anonymous else conversation.user_id
        tenant = tenant_of(conversation, tenant_key)
        return cls(conversation.ref, conversation.created_at, conversation.session_id, user, tenant)

    @property
    def digest(self) -> int:
        """All that a check keeps of a conversation: a hash of its session id, and a bit for each lack."""
        session = zlib.crc32(self.session_id.encode(errors="surrogatepass"))
        return session << 2 | (self.user is None) << 1 | (self.tenant is None)


class DigestedBatch(NamedTuple):
    refs: PackedRefs
    digests: Sequence[int]


async def split_scopes_of(source: Source, scopes: Sequence[SessionScope], tenant_key: str) -> list[Finding]:
    """The findings of some conversations, whose other halves may be anywhere in the source."""
    lacking = [scope for scope in scopes if scope.user is None or scope.tenant is None]
    if not lacking or source.kind == "studio":
        return []
    session_ids = tuple({scope.session_id for scope in lacking})
    page = await source.reader.page(Filter(session_ids=session_ids), limit=len(session_ids) + MAX_SIBLINGS)
    others = page.items
    if page.total > len(others):
        for session_id, user in {(scope.session_id, scope.user or DEFAULT_USER) for scope in lacking}:
            others += await with_session_id(source, session_id, user)
    refs = {scope.ref for scope in lacking}
    sessions = _by_session({one.ref: one for one in others}.values(), tenant_key)
    return [one for halves in sessions for one in split_scopes(source.ref, halves) if one.ref in refs]


async def suspect_sessions(
    reader: MemoryReader, batches: Sequence[DigestedBatch], tenant_key: str
) -> Iterable[list[SessionScope]]:
    """The scopes, read again, of each session id whose digests differ. Only those can be split."""
    lacks_by_session: dict[int, int] = {}
    mixed = set()
    for batch in batches:
        for digest in batch.digests:
            if lacks_by_session.setdefault(digest >> 2, digest & 3) != digest & 3:
                mixed.add(digest >> 2)
        await asyncio.sleep(0)
    lacks_by_session.clear()
    suspects = []
    for batch in batches if mixed else ():
        wanted = [digest >> 2 in mixed for digest in batch.digests]
        if any(wanted):
            suspects += await reader.conversations(list(compress(batch.refs.unpack(), wanted)))
        await asyncio.sleep(0)
    return _by_session(suspects, tenant_key)


def split_scopes(source: str, scopes: Sequence[SessionScope]) -> Iterator[Finding]:
    """`scopes` share a session id. Two of them are halves unless they name different users or tenants."""
    with_user = {scope.tenant: scope for scope in reversed(scopes) if scope.user is not None}
    with_tenant = {scope.user: scope for scope in reversed(scopes) if scope.tenant is not None}
    for scope in scopes:
        if scope.user is None and (other := _compatible(with_user, scope.tenant)):
            yield _finding(source, scope, other, "user", str(other.user))
        elif scope.tenant is None and (other := _compatible(with_tenant, scope.user)):
            yield _finding(source, scope, other, "tenant", str(other.tenant))


def _by_session(conversations: Iterable[Conversation], tenant_key: str) -> Iterable[list[SessionScope]]:
    sessions = defaultdict(list)
    for conversation in conversations:
        sessions[conversation.session_id].append(SessionScope.of(conversation, tenant_key))
    return sessions.values()


def _compatible(others: dict[str | None, SessionScope], own: str | None) -> SessionScope | None:
    return next(iter(others.values()), None) if own is None else others.get(own) or others.get(None)


def _finding(source: str, scope: SessionScope, other: SessionScope, lacked: str, value: str) -> Finding:
    return Finding(
        id=finding_id(scope.ref, scope.created_at, Fault.SPLIT_SCOPE, None),
        rule=SPLIT_SCOPE,
        fault=Fault.SPLIT_SCOPE,
        severity="warning",
        source=source,
        ref=scope.ref,
        session_id=scope.session_id,
        places=(),
        message=(
            f"This conversation has no {lacked}, while {other.ref} has the same session id and the {lacked} "
            f"{quoted(value)}. If they are one thread, each half is missing from the other's history."
        ),
        fix=f"Pass the same {lacked} on every call for this session.",
    )
