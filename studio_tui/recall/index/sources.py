"""The index's sources, and the scopes in them: one for each user and tenant."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from stores.times import iso
from studio_tui.recall.index import keys
from studio_tui.recall.index.file import Db
from studio_tui.recall.index.owners import owner_of, wide_owner_of
from studio_tui.recall.scope import MemoryOwner


class IndexedSource(NamedTuple):
    id: int
    identity: str
    version: str | None
    """The store's, when it was last indexed whole."""
    indexed_at: str | None
    used_at: str


def address_of(identity: str) -> str:
    """An identity is a store's address, `#`, and the name of its tables."""
    return identity.rpartition("#")[0] or identity


def tables_of(identity: str) -> str:
    return identity.removeprefix(address_of(identity)).removeprefix("#")


def identity_of(db: Db, source: int) -> str:
    return str(db.execute("SELECT identity FROM sources WHERE id = ?", (source,)).fetchone()[0])


def every(db: Db) -> list[IndexedSource]:
    used = "max(created_at, coalesce(indexed_at, ''), coalesce(recalled_at, ''))"
    rows = db.execute(f"SELECT id, identity, version, indexed_at, {used} FROM sources ORDER BY 5 DESC")
    return list(map(IndexedSource._make, rows))


def find(db: Db, identity: str) -> IndexedSource | None:
    return next((one for one in every(db) if one.identity == identity), None)


def add(db: Db, identity: str, now: datetime) -> IndexedSource:
    db.execute("INSERT OR IGNORE INTO sources (identity, created_at) VALUES (?, ?)", (identity, iso(now)))
    return next(one for one in every(db) if one.identity == identity)


def rename(db: Db, source: int, identity: str) -> None:
    db.execute("UPDATE OR IGNORE sources SET identity = ?, version = NULL WHERE id = ?", (identity, source))


def note_indexed(db: Db, source: int, version: str | None, now: datetime) -> None:
    db.execute("UPDATE sources SET version = ?, indexed_at = ? WHERE id = ?", (version, iso(now), source))


def delete_if_empty(db: Db, source: int) -> None:
    """A source stays as long as it has forgotten chunks to restore, or erased users to leave out."""
    db.execute("DELETE FROM queries WHERE source = ?", (source,))
    db.execute("UPDATE sources SET version = NULL WHERE id = ?", (source,))
    db.execute(
        "DELETE FROM scopes WHERE source = ? AND NOT EXISTS"
        f" (SELECT 1 FROM documents WHERE slot BETWEEN {keys.slots_sql('scopes.id')})",
        (source,),
    )
    db.execute(
        "DELETE FROM sources WHERE id = ? AND id NOT IN"
        " (SELECT source FROM scopes UNION SELECT source FROM erased_users)",
        (source,),
    )


def find_scope(db: Db, identity: str, owner: MemoryOwner) -> int | None:
    row = db.execute(
        "SELECT scopes.id FROM sources JOIN scopes ON source = sources.id"
        " WHERE identity = ? AND user IS ? AND tenant IS ?",
        (identity, *owner),
    ).fetchone()
    return row[0] if row else None


def add_scope(db: Db, source: int, owner: MemoryOwner) -> int:
    """The scope's id, whether it is new or not."""
    finding = "SELECT id FROM scopes WHERE source = ? AND user IS ? AND tenant IS ?"
    for (scope,) in db.execute(finding, (source, *owner)).fetchall():
        return int(scope)
    identity = identity_of(db, source)
    hashes = owner_of(identity, *owner), wide_owner_of(identity, owner.user)
    added = db.execute("INSERT INTO scopes VALUES (NULL, ?, ?, ?, ?, ?)", (source, *owner, *hashes)).lastrowid
    keys.refuse_overflow(added or 0, keys.SCOPE_BITS, "users")
    return added or 0


def scopes_of(db: Db, identities: Iterable[str]) -> list[int]:
    sql = "SELECT scopes.id FROM sources JOIN scopes ON source = sources.id WHERE identity = ?"
    return [scope for identity in identities for (scope,) in db.execute(sql, (identity,))]
