"""Bringing indexed documents in line with their source. Doing so twice changes nothing."""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from studio_tui.core.text.secrets import MASK
from studio_tui.recall.chunking import ChunkedDocument, Indexed, NewChunk
from studio_tui.recall.index import chunks, erasures, forgetting, keys, masking, sources
from studio_tui.recall.index.file import Db
from studio_tui.recall.scope import MemoryOwner


@dataclass(slots=True)
class Changes:
    """In chunks."""

    added: int = 0
    removed: int = 0

    def include(self, other: "Changes") -> None:
        self.added += other.added
        self.removed += other.removed


@dataclass(slots=True)
class Written:
    changes: Changes = field(default_factory=Changes)
    left: list[ChunkedDocument] = field(default_factory=list)
    """What there was no room for."""
    overtaken: list[str] = field(default_factory=list)
    """The refs whose further chunks do not follow what is indexed, as another process came between."""


class _Stored(NamedTuple):
    key: int
    position: int
    role: str
    state: str | None
    text: str


def stamps(db: Db, source: int, user: str | None = None, agents: Sequence[str] = ()) -> dict[str, str]:
    """By ref, for one user or some agents or else all. For all, one that was only appended to has none."""
    rows = db.execute(
        f"""SELECT ref, iif(appended AND ?2 IS NULL, '', stamp)
            FROM scopes AS s CROSS JOIN documents ON slot BETWEEN {keys.slots_sql("s.id")}
            WHERE s.source = ?1 {"" if user is None else "AND user = ?2"} AND documents.source IS NOT NULL
            AND (?3 = '[]' OR agent IN (SELECT value FROM json_each(?3)))""",
        (source, user, json.dumps(list(agents))),
    )
    return dict(rows)


def long_ones(db: Db, source: int, refs: Sequence[str], rules: str) -> dict[str, Indexed]:
    """Those that have an ending, and a stamp that ends in `rules`: they need not be read whole again."""
    rows = db.execute(
        """SELECT ref, messages, ending, stamp FROM json_each(?) CROSS JOIN documents
           ON source = ? AND ref = value WHERE ending != ''""",
        (json.dumps(list(refs)), source),
    )
    return {ref: Indexed(count, ending) for ref, count, ending, stamp in rows if stamp.endswith(rules)}


def slots_named(db: Db, scope: int, name: str) -> list[int]:
    """A scope's conversations with this session id or ref."""
    sql = "SELECT slot FROM documents WHERE slot BETWEEN ? AND ? AND ? IN (session_id, ref)"
    return [slot for (slot,) in db.execute(sql, (*keys.slots_of(scope), name))]


def find_slot(db: Db, source: int, ref: str) -> int | None:
    row = db.execute("SELECT slot FROM documents WHERE source = ? AND ref = ?", (source, ref)).fetchone()
    return row[0] if row else None


def put(db: Db, source: int, documents: Sequence[ChunkedDocument], room: int) -> Written:
    """Add at most `room` chunks, so that other writers need not wait long."""
    written = Written()
    additions: dict[int, list[NewChunk]] = {}
    has_erasures = erasures.has_any(db)
    for number, document in enumerate(documents):
        if room <= 0:
            written.left += documents[number:]
            break
        if document.follows is not None and not _follows(db, source, document):
            written.overtaken.append(document.ref)
            continue
        if has_erasures and _drop_erased(db, source, document):
            written.changes.include(remove(db, source, [document.ref]))
            continue
        slot, ordinal = _place(db, source, document)
        new = document.chunks
        if ordinal and document.follows is None:
            new = _compare(db, slot, document, written.changes)
        stamp, ending = document.stamp, document.ending
        if len(new) > room:
            stamp, ending = "", secrets.token_hex(8)
            written.left.append(replace(document, chunks=new[room:], follows=ending))
            new = new[:room]
        keys.refuse_overflow(ordinal + len(new), keys.ORDINAL_BITS, "chunks of one conversation")
        db.execute(
            "UPDATE documents SET session_id = ?, agent = ?, updated_at = ?, stamp = ?, messages = ?,"
            " ending = ?, appended = ?, next_ordinal = next_ordinal + ? WHERE slot = ?",
            (
                *(document.session_id, document.agent, document.updated_at, stamp, document.messages),
                *(ending, document.is_appended, len(new), slot),
            ),
        )
        if new:
            additions[keys.of_slot(slot).first + ordinal] = new
        written.changes.added += len(new)
        room -= len(new)
    _add(db, additions)
    return written


def remove(db: Db, source: int, refs: Iterable[str]) -> Changes:
    changes = Changes()
    for slot in sorted(filter(None, (find_slot(db, source, ref) for ref in refs))):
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


def _follows(db: Db, source: int, document: ChunkedDocument) -> bool:
    sql = "SELECT 1 FROM documents WHERE source = ? AND ref = ? AND ending = ?"
    return bool(db.execute(sql, (source, document.ref, document.follows)).fetchall())


def _drop_erased(db: Db, source: int, document: ChunkedDocument) -> bool:
    """Take out what was said before an erasure, and summaries of it. True if nothing at all is left."""
    owner = MemoryOwner(document.user, document.tenant)
    identity = sources.identity_of(db, source)
    erasure = erasures.find(db, identity, owner, document.ref, document.session_id, document.created_at)
    if not erasure:
        return False
    document.chunks = [
        one
        for one in document.chunks
        if one.role != "summary" and not erasure.covers(one.position, one.created_at)
    ]
    return not document.chunks and document.follows is None


def _place(db: Db, source: int, document: ChunkedDocument) -> tuple[int, int]:
    """The document's slot and next ordinal. An append can change a conversation's user or tenant."""
    scope = sources.add_scope(db, source, MemoryOwner(document.user, document.tenant))
    known: tuple[int, int] | None = db.execute(
        "SELECT slot, next_ordinal FROM documents WHERE source = ? AND ref = ?", (source, document.ref)
    ).fetchone()
    if known and keys.scope_of_slot(known[0]) == scope:
        return known
    span = keys.slots_of(scope)
    (last,) = db.execute("SELECT max(slot) FROM documents WHERE slot BETWEEN ? AND ?", span).fetchone()
    slot = span.first if last is None else last + 1
    keys.refuse_overflow(slot - span.first, keys.DOCUMENT_BITS, "conversations of one user")
    if not known:
        db.execute(
            "INSERT INTO documents VALUES (NULL, ?, ?, ?, '', NULL, '', '', 0, 0, 0, '', 0)",
            (source, document.ref, slot),
        )
        return slot, 0
    old_slot, ordinal = known
    chunks.move(db, old_slot, slot)
    masking.share_forgotten(db, keys.scope_of_slot(old_slot), scope)
    if masking.has_forgotten(db, scope):
        everything = db.execute("SELECT key FROM chunks WHERE key BETWEEN ? AND ?", keys.of_scope(scope))
        masking.reconcile(db, scope, [key for (key,) in everything])
    return slot, ordinal


def _compare(db: Db, slot: int, document: ChunkedDocument, changes: Changes) -> list[NewChunk]:
    """Delete the chunks that the source has dropped, and give those that are new."""
    unseen: dict[int, list[_Stored]] = defaultdict(list)
    for digest, *stored in db.execute(
        """SELECT digest, key, position, role, state, coalesce(w.text, c.text)
           FROM chunks AS c LEFT JOIN withheld AS w USING (key)
           WHERE key BETWEEN ? AND ? AND (w.key IS NULL OR w.text IS NOT NULL) ORDER BY key DESC""",
        keys.of_slot(slot),
    ):
        unseen[digest].append(_Stored(*stored))
    new, with_more_secrets = [], {}
    for chunk in document.chunks:
        if not (same := unseen.get(chunk.digest)):
            new.append(chunk)
            continue
        old = same.pop()
        if old.position != chunk.position:
            db.execute("UPDATE chunks SET position = ? WHERE key = ?", (chunk.position, old.key))
        if old.text and old.state in (None, "masked") and chunk.text.count(MASK) > old.text.count(MASK):
            with_more_secrets[old.key] = chunk.text
    if with_more_secrets:
        masking.admit(db, keys.scope_of_slot(slot), with_more_secrets)
        chunks.note_residue(db, "removed")
    summaries = {one.position for one in document.chunks if one.role == "summary"}
    dropped = []
    for old in (one for same in unseen.values() for one in same):
        is_replaced = old.role == "summary" and old.position in summaries
        if old.position < document.compacted_below and not is_replaced:
            db.execute("UPDATE chunks SET compacted = 1 WHERE key = ? AND compacted IS NULL", (old.key,))
        elif old.state == "forgotten":
            forgetting.drop_text(db, old.key)
        elif old.state != "erased":
            dropped.append(old.key)
    chunks.delete(db, dropped)
    changes.removed += len(dropped)
    return new


def _add(db: Db, additions: dict[int, list[NewChunk]]) -> None:
    """By their first key. They are added in key order, which FTS5 needs in order to write one segment."""
    rows, terms, counts = [], [], []
    to_mask: dict[int, dict[int, str]] = defaultdict(dict)
    for first, new in sorted(additions.items()):
        is_masked = masking.has_forgotten(db, keys.scope_of(first))
        for key, one in enumerate(new, first):
            rows.append(
                (key, one.position, one.role, one.created_at, one.digest, "" if is_masked else one.text)
            )
            if is_masked:
                to_mask[keys.scope_of(first)][key] = one.text
            else:
                terms.append((key, one.terms))
        counts.append((0 if is_masked else len(new), keys.slot_of(first)))
    db.executemany("INSERT INTO chunks VALUES (?, ?, ?, ?, ?, NULL, NULL, ?)", rows)
    db.executemany("INSERT INTO terms (rowid, text) VALUES (?, ?)", terms)
    db.executemany("UPDATE documents SET active = active + ? WHERE slot = ?", counts)
    for scope, texts in to_mask.items():
        masking.admit(db, scope, texts)
