"""The log of recall queries, and whether recall has gone quiet."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache, partial

from stores.models.base import Json, present
from stores.times import iso
from studio_tui.core.text.secrets import mask_secrets
from studio_tui.recall.index import masking, sources
from studio_tui.recall.index.catalog import SELECTION, Selection
from studio_tui.recall.index.file import Db
from studio_tui.recall.index.fingerprints import MARK, Mask
from studio_tui.recall.index.owners import hashes_of
from studio_tui.recall.scope import MemoryOwner, Scope
from studio_tui.recall.words import storable

QUIET_AFTER = timedelta(days=3)
LOGGED_CHARS = 500


@dataclass(frozen=True, slots=True)
class LoggedQuery:
    at: str
    user: str
    tenant: str | None
    agent: str | None
    results: int
    text: str

    def body(self) -> Json:
        who = present(userId=self.user, tenant=self.tenant, agentId=self.agent)
        return {"createdAt": self.at, "query": self.text, **who, "results": self.results}


@dataclass
class Activity:
    queries: list[LoggedQuery] = field(default_factory=list)
    total: int = 0
    last_recall_at: str | None = None
    last_indexed_at: str | None = None
    quiet: bool = False
    """Conversations go on, but nothing has been recalled for three days."""

    def body(self) -> Json:
        return present(
            queries=[query.body() for query in self.queries],
            total=self.total,
            lastRecallAt=self.last_recall_at,
            lastIndexedAt=self.last_indexed_at,
            quiet=self.quiet,
        )


def log(db: Db, identity: str, scope: Scope, text: str, results: int, now: datetime) -> None:
    source = sources.add(db, identity, now).id
    text = storable(mask_secrets(text)[: LOGGED_CHARS * 2])
    text = text and (_mask_of(db, scope.owner, erased_only=True)(text) or MARK)
    logged = iso(now), source, *scope.owner, scope.agent, results, text[:LOGGED_CHARS]
    db.execute("INSERT INTO queries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", logged)
    db.execute("UPDATE sources SET recalled_at = ? WHERE id = ?", (iso(now), source))


def read(
    db: Db, selection: Selection, limit: int | None, latest_update: str | None, now: datetime
) -> Activity:
    matching = f"FROM queries JOIN sources ON sources.id = source WHERE {SELECTION}"
    rows = db.execute(
        f"SELECT at, user, tenant, agent, results, text {matching} ORDER BY queries.id DESC LIMIT ?6",
        (*selection.values, -1 if limit is None else min(limit, 2**62)),
    ).fetchall()
    masks = cache(partial(_mask_of, db))
    queries = [
        LoggedQuery(
            at, user, tenant, agent, results, text and (masks(MemoryOwner(user, tenant))(text) or MARK)
        )
        for at, user, tenant, agent, results, text in rows
    ]
    (total,) = db.execute(f"SELECT count(*) {matching}", selection.values).fetchone()
    recalled, indexed, created = db.execute(
        "SELECT max(recalled_at), max(indexed_at), min(created_at) FROM sources WHERE identity = ?",
        selection.identities[:1],
    ).fetchone()
    since = recalled or created
    quiet = bool(since and latest_update and since <= iso(now - QUIET_AFTER) < latest_update)
    return Activity(queries, total, recalled, indexed, quiet)


def _mask_of(db: Db, owner: MemoryOwner, *, erased_only: bool = False) -> Mask:
    return masking.mask_of(db, hashes_of(owner), erased_only=erased_only)
