"""Looking at chunks: one by its id, or a window of a list."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil
from typing import NamedTuple

from stores import StoreError
from stores.models.base import Json, Page, present
from studio_tui.recall.index import keys
from studio_tui.recall.index.file import Db
from studio_tui.recall.index.forgetting import GRACE

SELECTION = """identity IN (SELECT value FROM json_each(?1)) AND (?2 IS NULL OR user = ?2)
    AND (tenant IS ?3 OR ?3 IS NULL AND ?5) AND coalesce(agent = ?4, TRUE)"""
"""The condition that takes `Selection.values`."""

_ID = re.compile(r"([0-9]{1,15})-([0-9]{1,7})")
_CHUNKS = f"""
    SELECT c.key, d.id, ref, session_id, user, tenant, agent, stamp, messages, position, role, c.created_at,
           digest, compacted, coalesce(state, 'active'), forgotten_at,
           state = 'forgotten' AND w.text IS NULL,
           iif(state = 'forgotten' OR ?2, coalesce(w.text, c.text), c.text)
    FROM json_each(?1) AS wanted CROSS JOIN chunks AS c ON c.key = value
    CROSS JOIN documents AS d ON slot = c.key >> {keys.ORDINAL_BITS}
    CROSS JOIN scopes AS s ON s.id = slot >> {keys.DOCUMENT_BITS}
    LEFT JOIN withheld AS w ON w.key = c.key ORDER BY wanted.id"""
_SELECTED = f"""
    FROM sources CROSS JOIN scopes AS s ON s.source = sources.id
    CROSS JOIN documents ON slot BETWEEN {keys.slots_sql("s.id")}
    WHERE {SELECTION}"""


@dataclass(frozen=True, slots=True)
class Chunk:
    key: int
    document: int
    ref: str
    session_id: str
    user: str | None
    tenant: str | None
    agent: str | None
    stamp: str
    messages: int
    position: int
    role: str
    created_at: str
    digest: int
    compacted: bool | None
    state: str
    """`active`; `masked` where it repeats forgotten text; `forgotten`; `erased`; `restored` if gone."""
    forgotten_at: str | None
    gone: bool | None
    """It was forgotten, and its source has since dropped it: only its repeats can be restored."""
    text: str

    @property
    def id(self) -> str:
        """Unlike the key, this lasts when a conversation changes hands."""
        return f"{self.document}-{keys.ordinal_of(self.key)}"

    @property
    def scope(self) -> int:
        return keys.scope_of(self.key)

    def days_left(self, now: datetime) -> int | None:
        if not self.forgotten_at:
            return None
        return max(0, ceil((datetime.fromisoformat(self.forgotten_at) + GRACE - now) / timedelta(days=1)))

    def body(self, now: datetime) -> Json:
        return present(
            id=self.id,
            ref=self.ref,
            sessionId=self.session_id,
            createdAt=self.created_at,
            text=self.text,
            role=self.role,
            position=None if self.role == "knowledge" else self.position,
            userId=self.user,
            tenant=self.tenant,
            agentId=self.agent,
            state=self.state,
            compacted=bool(self.compacted) or None,
            gone=bool(self.gone) or None,
            forgottenAt=self.forgotten_at,
            daysLeft=self.days_left(now),
        )


@dataclass(frozen=True)
class Selection:
    """Which chunks a person looks at. Unlike a Scope, what is left out matches everything."""

    identities: Sequence[str]
    user: str | None = None
    tenant: str | None = None
    agent: str | None = None
    exact: bool = False
    """For a user, no tenant then means only the conversations that have none, as in a Scope."""

    @property
    def values(self) -> tuple[object, ...]:
        any_tenant = not (self.exact and self.user)
        return json.dumps(list(self.identities)), self.user, self.tenant, self.agent, any_tenant


class UserChunks(NamedTuple):
    """A user in one tenant, or without a user all of them, and how many chunks are active."""

    user: str | None
    tenant: str | None
    chunks: int


def load(db: Db, wanted: Sequence[int], *, whole: bool = False) -> list[Chunk]:
    """With `whole`, a masked chunk has the text that is withheld of it too."""
    return [Chunk(*row) for row in db.execute(_CHUNKS, (json.dumps(wanted), whole))]


def samples(db: Db, source: int, count: int) -> list[Chunk]:
    """The first and the last chunk of a source's newest conversations and of its oldest."""
    listing = "SELECT slot FROM documents WHERE source = ? AND active ORDER BY id {} LIMIT ?"
    slots = {slot for way in ("ASC", "DESC") for (slot,) in db.execute(listing.format(way), (source, count))}
    end = "SELECT key FROM chunks WHERE key BETWEEN ? AND ? AND compacted IS NULL ORDER BY key {} LIMIT 1"
    ends = (db.execute(end.format(way), keys.of_slot(slot)) for slot in slots for way in ("ASC", "DESC"))
    return load(db, sorted({key for rows in ends for (key,) in rows}))


def is_selected(db: Db, chunk: Chunk, selection: Selection) -> bool:
    sql = f"SELECT 1 {_SELECTED} AND s.id = ?6 AND slot = ?7"
    place = chunk.scope, keys.slot_of(chunk.key)
    return bool(db.execute(sql, (*selection.values, *place)).fetchall())


def find(db: Db, chunk_id: str) -> Chunk:
    if parts := _ID.fullmatch(chunk_id.strip()):
        for (slot,) in db.execute("SELECT slot FROM documents WHERE id = ?", (int(parts[1]),)).fetchall():
            for chunk in load(db, [keys.of_slot(slot).first + int(parts[2])]):
                if keys.slot_of(chunk.key) == slot:
                    return chunk
    raise StoreError(chunk_id or "''", "no such chunk", "`recall list` gives the ids.")


def count_active(db: Db, selection: Selection) -> int:
    return int(db.execute(f"SELECT total(active) {_SELECTED}", selection.values).fetchone()[0])


def users(db: Db, selection: Selection) -> list[UserChunks]:
    """All together, and then each user, the most recently active first."""
    sql = f"SELECT user, tenant, sum(active) {_SELECTED} GROUP BY s.id ORDER BY max(updated_at) DESC, s.id"
    found = list(map(UserChunks._make, db.execute(sql, selection.values)))
    return [UserChunks(None, None, sum(one.chunks for one in found)), *(one for one in found if one.user)]


def active(db: Db, selection: Selection, offset: int, limit: int | None) -> Page[Chunk]:
    """The newest conversation first, and in it the newest chunk. Only those in the window are read."""
    total = count_active(db, selection)
    limit = total if limit is None else min(limit, total)
    found: list[int] = []
    ordered = f"SELECT slot, active {_SELECTED} AND active ORDER BY updated_at DESC, slot LIMIT ?6"
    for slot, size in db.execute(ordered, (*selection.values, offset + limit)).fetchall():
        if offset < size and len(found) < limit:
            rows = db.execute(
                "SELECT key FROM chunks WHERE key BETWEEN ? AND ? AND text != ''"
                " ORDER BY key DESC LIMIT ? OFFSET ?",
                (*keys.of_slot(slot), limit - len(found), offset),
            )
            found += [key for (key,) in rows]
        offset = max(0, offset - size)
    return Page(load(db, found), total)


def forgotten(db: Db, selection: Selection, offset: int, limit: int | None) -> Page[Chunk]:
    """Those that can still be restored, the latest first."""
    rows = db.execute(
        # A passage that left its source and came back has two chunks. The later one has the text.
        f"""SELECT max(key) FROM withheld JOIN chunks USING (key) WHERE forgotten_at IS NOT NULL
            AND key >> {keys.ORDINAL_BITS} IN (SELECT slot {_SELECTED})
            GROUP BY forgetting, digest ORDER BY forgotten_at DESC, 1""",
        selection.values,
    ).fetchall()
    return Page(load(db, [key for (key,) in rows[offset:][:limit]]), len(rows))
