"""Bringing indexed documents in line with their source. Doing so twice changes nothing."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from operator import itemgetter

from stores.times import iso
from studio_tui.recall.chunking import Document, Piece
from studio_tui.recall.index import chunks, forgetting, keys
from studio_tui.recall.index.file import Db


@dataclass(slots=True)
class Changes:
    """In chunks."""

    added: int = 0
    removed: int = 0

    def include(self, other: "Changes") -> None:
        self.added += other.added
        self.removed += other.removed


def find_source(db: Db, identity: str) -> int | None:
    row = db.execute("SELECT id FROM sources WHERE identity = ?", (identity,)).fetchone()
    return row[0] if row else None


def add_source(db: Db, identity: str, now: datetime) -> int:
    db.execute("INSERT OR IGNORE INTO sources (identity, created_at) VALUES (?, ?)", (identity, iso(now)))
    return find_source(db, identity) or 0


def identity_within(db: Db, store: str) -> str | None:
    """The identity of a store's only indexed source, for when the store cannot be asked."""
    found = db.execute(
        "SELECT identity FROM sources WHERE instr(identity || '#', ? || '#') = 1", (store,)
    ).fetchall()
    return found[0][0] if len(found) == 1 else None


def find_scope(db: Db, identity: str, user: str | None, tenant: str | None) -> int | None:
    row = db.execute(
        "SELECT scopes.id FROM sources JOIN scopes ON source = sources.id"
        " WHERE identity = ? AND user IS ? AND tenant IS ?",
        (identity, user, tenant),
    ).fetchone()
    return row[0] if row else None


def scopes_of(db: Db, identities: Iterable[str]) -> list[int]:
    sql = "SELECT scopes.id FROM sources JOIN scopes ON source = sources.id WHERE identity = ?"
    return [scope for identity in identities for (scope,) in db.execute(sql, (identity,))]


def find_slot(db: Db, identity: str, ref: str) -> int | None:
    row = db.execute(
        "SELECT slot FROM documents WHERE source = ? AND ref = ?", (find_source(db, identity), ref)
    ).fetchone()
    return row[0] if row else None


def stamps(db: Db, source: int, user: str | None = None, agents: Sequence[str] = ()) -> dict[str, str]:
    """By ref, for everything of a source, or only for one user or some agents."""
    rows = db.execute(
        f"""SELECT ref, stamp FROM scopes AS s CROSS JOIN documents ON slot BETWEEN {keys.slots_sql("s.id")}
            WHERE s.source = ?1 AND documents.source IS NOT NULL AND (?2 IS NULL OR user = ?2)
            AND (?3 = '[]' OR agent IN (SELECT value FROM json_each(?3)))""",
        (source, user, json.dumps(list(agents))),
    )
    return dict(rows)


def put(db: Db, source: int, documents: Sequence[Document]) -> Changes:
    changes = Changes()
    additions: list[tuple[int, list[Piece]]] = []
    for document in documents:
        slot, ordinal = _place(db, source, document)
        pieces = document.pieces
        if ordinal:
            pieces, removed = _compare(db, slot, document)
            changes.removed += removed
        keys.refuse_overflow(ordinal + len(pieces), keys.ORDINAL_BITS, "chunks of one conversation")
        about = document.session_id, document.agent, document.updated_at, document.stamp
        db.execute(
            "UPDATE documents SET session_id = ?, agent = ?, updated_at = ?, stamp = ?,"
            " messages = ?, next_ordinal = next_ordinal + ?6, active = active + ?6 WHERE slot = ?7",
            (*about, document.messages, len(pieces), slot),
        )
        additions.append((keys.of_slot(slot)[0] + ordinal, pieces))
        changes.added += len(pieces)
    _add(db, sorted(additions, key=itemgetter(0)))
    return changes


def remove(db: Db, source: int, refs: Iterable[str]) -> Changes:
    changes = Changes()
    finding = "SELECT slot FROM documents WHERE source = ? AND ref = ?"
    for slot in sorted(slot for ref in refs for (slot,) in db.execute(finding, (source, ref))):
        rows = db.execute(
            "SELECT key, state FROM chunks WHERE key BETWEEN ? AND ?", keys.of_slot(slot)
        ).fetchall()
        chunks.delete(db, [key for key, state in rows if state != "forgotten"])
        if forgotten := [key for key, state in rows if state == "forgotten"]:
            db.execute("UPDATE documents SET source = NULL WHERE slot = ?", (slot,))
            for key in forgotten:
                forgetting.drop_text(db, key)
        else:
            db.execute("DELETE FROM documents WHERE slot = ?", (slot,))
        changes.removed += len(rows)
    return changes


def _place(db: Db, source: int, document: Document) -> tuple[int, int]:
    """The document's slot and next ordinal. An append can change a conversation's user or tenant."""
    owner = source, document.user, document.tenant
    found = db.execute(
        "SELECT id FROM scopes WHERE source = ? AND user IS ? AND tenant IS ?", owner
    ).fetchone()
    scope = (
        found[0] if found else db.execute("INSERT INTO scopes VALUES (NULL, ?, ?, ?)", owner).lastrowid or 0
    )
    keys.refuse_overflow(scope, keys.SCOPE_BITS, "users")
    known: tuple[int, int] | None = db.execute(
        "SELECT slot, next_ordinal FROM documents WHERE source = ? AND ref = ?", (source, document.ref)
    ).fetchone()
    if known and keys.scope_of_slot(known[0]) == scope:
        return known
    span = keys.slots_of(scope)
    (last,) = db.execute("SELECT max(slot) FROM documents WHERE slot BETWEEN ? AND ?", span).fetchone()
    slot = span[0] if last is None else last + 1
    keys.refuse_overflow(slot - span[0], keys.DOCUMENT_BITS, "conversations of one user")
    if known:
        chunks.move(db, known[0], slot)
        if forgetting.mask_of(db, scope):
            everything = db.execute("SELECT key FROM chunks WHERE key BETWEEN ? AND ?", keys.of_scope(scope))
            forgetting.reconcile(db, scope, [key for (key,) in everything])
        return slot, known[1]
    db.execute(
        "INSERT INTO documents VALUES (NULL, ?, ?, ?, '', NULL, '', '', 0, 0, 0)",
        (source, document.ref, slot),
    )
    return slot, 0


def _compare(db: Db, slot: int, document: Document) -> tuple[list[Piece], int]:
    """Delete the chunks that the source has dropped. Gives the new pieces, and how many were deleted."""
    unseen: dict[int, list[tuple[int, int, str, str | None]]] = defaultdict(list)
    for digest, *chunk in db.execute(
        "SELECT digest, key, position, role, state FROM chunks WHERE key BETWEEN ?1 AND ?2 AND key NOT IN"
        " (SELECT key FROM withheld WHERE key BETWEEN ?1 AND ?2 AND text IS NULL)"
        " ORDER BY key DESC",
        keys.of_slot(slot),
    ):
        unseen[digest].append(tuple(chunk))
    new = []
    for piece in document.pieces:
        if same := unseen.get(piece[3]):
            key, position, *_ = same.pop()
            if position != piece[0]:
                db.execute("UPDATE chunks SET position = ? WHERE key = ?", (piece[0], key))
        else:
            new.append(piece)
    summaries = {position for position, role, *_ in document.pieces if role == "summary"}
    dropped = []
    for key, position, role, state in (chunk for same in unseen.values() for chunk in same):
        if position < document.compacted_below and not (role == "summary" and position in summaries):
            db.execute("UPDATE chunks SET compacted = 1 WHERE key = ? AND compacted IS NULL", (key,))
        elif state == "forgotten":
            forgetting.drop_text(db, key)
        elif state != "erased":
            dropped.append(key)
    chunks.delete(db, dropped)
    return new, len(dropped)


def _add(db: Db, additions: list[tuple[int, list[Piece]]]) -> None:
    """In key order, which FTS5 needs in order to write one segment."""
    rows, terms = [], []
    suspects: dict[int, list[int]] = defaultdict(list)
    for first, pieces in additions:
        scope = keys.scope_of_slot(keys.slot_of(first))
        if db.execute("SELECT 1 FROM fingerprints WHERE scope = ? LIMIT 1", (scope,)).fetchone():
            suspects[scope] += _add_without_erased_text(db, scope, first, pieces)
            continue
        for key, (position, role, at, digest, text, searchable) in enumerate(pieces, first):
            rows.append((key, position, role, at, digest, text))
            terms.append((key, searchable))
    db.executemany("INSERT INTO chunks VALUES (?, ?, ?, ?, ?, NULL, NULL, ?)", rows)
    db.executemany("INSERT INTO terms (rowid, text) VALUES (?, ?)", terms)
    for scope, added in suspects.items():
        forgetting.reconcile(db, scope, added)


def _add_without_erased_text(db: Db, scope: int, first: int, pieces: list[Piece]) -> range:
    mask = forgetting.mask_of(db, scope, erased_only=True)
    db.execute("UPDATE documents SET active = active - ? WHERE slot = ?", (len(pieces), keys.slot_of(first)))
    for key, (position, role, at, digest, whole, _) in enumerate(pieces, first):
        db.execute(
            "INSERT INTO chunks VALUES (?, ?, ?, ?, ?, NULL, NULL, '')", (key, position, role, at, digest)
        )
        lost = role == "summary" and forgetting.summary_is_tainted(
            db, keys.slot_of(key), position, erased_only=True
        )
        chunks.set_text(db, key, "" if lost or mask.hides(digest) else mask(whole))
    return range(first, first + len(pieces))
