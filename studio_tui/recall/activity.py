"""The log of recall queries, and whether recall has gone quiet."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from stores.db.base import limit_clause
from stores.models.base import Json, present
from stores.times import iso
from studio_tui.recall.index import documents, forgetting
from studio_tui.recall.index.catalog import SELECTION, Selection
from studio_tui.recall.index.file import Db
from studio_tui.recall.index.fingerprints import MARK
from studio_tui.recall.scope import Scope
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
    source = documents.add_source(db, identity, now)
    text = storable(text[: LOGGED_CHARS * 2])
    if own := documents.find_scope(db, identity, *scope.owner):
        text = text and (forgetting.mask_of(db, own, erased_only=True)(text) or MARK)
    logged = iso(now), source, *scope.owner, scope.agent, results, text[:LOGGED_CHARS]
    db.execute("INSERT INTO queries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", logged)
    db.execute("UPDATE sources SET recalled_at = ? WHERE id = ?", (iso(now), source))


def read(
    db: Db, selection: Selection, limit: int | None, latest_update: str | None, now: datetime
) -> Activity:
    matching = f"FROM queries JOIN sources ON sources.id = source WHERE {SELECTION}"
    rows = db.execute(
        f"SELECT at, user, tenant, agent, results, text {matching} ORDER BY queries.id DESC "
        + limit_clause(0, limit),
        selection.values,
    ).fetchall()
    (total,) = db.execute(f"SELECT count(*) {matching}", selection.values).fetchone()
    recalled, indexed, created = db.execute(
        "SELECT max(recalled_at), max(indexed_at), min(created_at) FROM sources WHERE identity = ?",
        selection.identities[:1],
    ).fetchone()
    since = recalled or created
    quiet = bool(since and latest_update and since <= iso(now - QUIET_AFTER) < latest_update)
    return Activity([LoggedQuery(*row) for row in rows], total, recalled, indexed, quiet)
