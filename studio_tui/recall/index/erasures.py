"""What erased users had said by then, known by time and place alone, so that it is never indexed again."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from studio_tui.recall.index.file import Db
from studio_tui.recall.index.owners import hashes_of
from studio_tui.recall.index.sources import tables_of
from studio_tui.recall.passages import digest_of
from studio_tui.recall.scope import MemoryOwner


class End(NamedTuple):
    """How far a conversation had got when its user was erased."""

    identity: str
    user: str | None
    ref: str
    session: str
    started_at: str
    position: int


@dataclass(frozen=True, slots=True)
class Erasure:
    """How much of one conversation is erased."""

    until: str
    last_position: int
    """For stores without times, and for a clock that is ahead of ours."""
    started_at: str

    def covers(self, position: int, time: str) -> bool:
        """A row without a time of its own has its conversation's, which tells nothing about the row."""
        if self.last_position >= 0 and time == self.started_at:
            return position <= self.last_position
        return position <= self.last_position or bool(time and time <= self.until)


def find(
    db: Db, identity: str, owner: MemoryOwner, ref: str, session: str, started_at: str
) -> Erasure | None:
    """None unless the conversation began before its user was erased."""
    rows = db.execute(
        """SELECT until, last_position FROM erased_conversations WHERE digest = ?1 AND ?2 <= until
           UNION ALL SELECT until, -1 FROM sources JOIN erased_users ON source = id
           WHERE identity = ?3 AND owner IN (?4, ?5) AND ?2 BETWEEN '0' AND until""",
        (_digest(identity, owner.user, ref, session), started_at, identity, *hashes_of(owner)),
    ).fetchall()
    return Erasure(max(row[0] for row in rows), max(row[1] for row in rows), started_at) if rows else None


def has_any(db: Db) -> bool:
    return bool(db.execute("SELECT 1 FROM erased_users LIMIT 1").fetchall())


def note_user(db: Db, sources: Iterable[int], owner: MemoryOwner, until: str) -> None:
    """Without a tenant, for every tenant."""
    in_tenant, in_every_tenant = hashes_of(owner)
    hashed = in_every_tenant if owner.tenant is None else in_tenant
    db.executemany("REPLACE INTO erased_users VALUES (?, ?, ?)", [(one, hashed, until) for one in sources])


def note_conversations(db: Db, ends: Iterable[End], until: str) -> None:
    """These hold in any copy of the store, and leave alone another store's user with the same id."""
    db.executemany(
        """INSERT INTO erased_conversations VALUES (?1, ?2, ?3) ON CONFLICT (digest)
           DO UPDATE SET until = max(until, ?2), last_position = max(last_position, ?3)""",
        [
            (_digest(one.identity, one.user, one.ref, one.session), max(until, one.started_at), one.position)
            for one in ends
        ],
    )


def _digest(identity: str, user: str | None, ref: str, session: str) -> int:
    return digest_of(ascii((tables_of(identity), user, ref, session)))
