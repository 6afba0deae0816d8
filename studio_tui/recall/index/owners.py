"""Whom forgetting and erasing belong to: a user in a tenant, or an agent's knowledge.

An owner is a hash with no address in it. So it is the same wherever the store is moved, and the index
need not keep the name of a user who was erased.
"""

from studio_tui.recall.passages import digest_of
from studio_tui.recall.scope import MemoryOwner

KNOWLEDGE = "knowledge:"
"""How the identity of an agent's knowledge starts. It ends with `#` and the agent's id."""


def owner_of(identity: str, user: str | None, tenant: str | None) -> int:
    return _hash(_agent(identity), user, tenant)


def wide_owner_of(identity: str, user: str | None) -> int:
    """The same user in every tenant."""
    return _hash(_agent(identity), user)


def hashes_of(owner: MemoryOwner) -> tuple[int, int]:
    """A user's owner in their tenant, and in every tenant."""
    return owner_of("", *owner), wide_owner_of("", owner.user)


def _agent(identity: str) -> str | None:
    return identity.rpartition("#")[2] if identity.startswith(KNOWLEDGE) else None


def _hash(*names: str | None) -> int:
    return digest_of(ascii(names))
