"""Making chunks show all that is not forgotten, and no more.

A chunk that repeats forgotten text is rewritten, and its whole text is set aside in `withheld`. When
something is restored, what it shows is worked out again from there.
"""

from collections.abc import Iterable

from studio_tui.recall.index import chunks, keys
from studio_tui.recall.index.file import Db
from studio_tui.recall.index.fingerprints import MARK, Mask


def owners_of(db: Db, scope: int) -> list[int]:
    """The owners whose forgetting holds in a scope, its own first."""
    return list(db.execute("SELECT owner, wide_owner FROM scopes WHERE id = ?", (scope,)).fetchone())


def mask_of(db: Db, owners: Iterable[int], *, erased_only: bool = False) -> Mask:
    sql = "SELECT lead, length, digest FROM fingerprints WHERE owner = ? AND (forgetting IS NULL OR NOT ?)"
    return Mask(row for owner in set(owners) for row in db.execute(sql, (owner, erased_only)))


def has_forgotten(db: Db, scope: int) -> bool:
    sql = "SELECT 1 FROM scopes AS s, fingerprints AS f WHERE s.id = ? AND f.owner IN (s.owner, wide_owner)"
    return bool(db.execute(f"{sql} LIMIT 1", (scope,)).fetchall())


def share_forgotten(db: Db, scope: int, new_scope: int) -> None:
    """When a conversation changes hands, what was forgotten stays so for both owners."""
    db.execute(
        "INSERT INTO fingerprints SELECT ?1, forgetting, lead, length, digest FROM fingerprints"
        " WHERE owner IN (?3, ?4) AND owner != ?2 EXCEPT SELECT * FROM fingerprints WHERE owner = ?1",
        (*owners_of(db, new_scope), *owners_of(db, scope)),
    )


def admit(db: Db, scope: int, texts: dict[int, str]) -> None:
    """Give chunks their text, by key. What was erased is never written, not even to `withheld`."""
    erased = mask_of(db, owners_of(db, scope), erased_only=True)
    for key, text in texts.items():
        digest, role, position = db.execute(
            "SELECT digest, role, position FROM chunks WHERE key = ?", (key,)
        ).fetchone()
        is_lost = erased.hides(digest) or (
            role == "summary" and is_tainted(db, keys.slot_of(key), position, erased, erased_only=True)
        )
        db.execute("DELETE FROM withheld WHERE key = ?", (key,))
        chunks.set_text(db, key, "" if is_lost else erased(text))
    reconcile(db, scope, texts)


def reconcile(db: Db, scope: int, suspects: Iterable[int]) -> None:
    """Work out again what the suspects show, and every chunk that was masked before."""
    owners, span = owners_of(db, scope), keys.of_scope(scope)
    mask = mask_of(db, owners)
    held = db.execute("SELECT key FROM withheld WHERE key BETWEEN ? AND ?", span)
    shown = sorted({*suspects, *(key for (key,) in held)})
    for key in shown:
        _show(db, key, mask, owners)
    for key in tainted_summaries(db, scope, mask, shown):
        _show(db, key, None, owners)


def is_tainted(db: Db, slot: int, through: int, mask: Mask, *, erased_only: bool = False) -> bool:
    """A model's summary may hold forgotten text in other words, so none that covers such text is used."""
    span = keys.of_slot(slot)
    covered = db.execute(
        """SELECT 1 FROM chunks INDEXED BY chunks_altered LEFT JOIN withheld AS w USING (key)
           WHERE key BETWEEN ? AND ? AND state IS NOT NULL AND (position <= ? OR compacted)
           AND NOT (role = 'summary' AND state = 'masked')
           AND (NOT ? OR w.key IS NULL OR w.text = '' OR instr(w.text, ?))""",
        (*span, through, erased_only, MARK),
    )
    if covered.fetchall():
        return True
    # A copy of the store may have been compacted before it was first indexed.
    (ref,) = db.execute("SELECT ref FROM documents WHERE slot = ?", (slot,)).fetchone()
    present = "SELECT digest FROM chunks WHERE key BETWEEN ? AND ?"
    forgotten = mask.passages_in(ref)
    return bool(forgotten and forgotten - {digest for (digest,) in db.execute(present, span)})


def tainted_summaries(
    db: Db, scope: int, mask: Mask, suspects: Iterable[int] = (), *, erased_only: bool = False
) -> list[int]:
    altered = db.execute(
        "SELECT key FROM chunks INDEXED BY chunks_altered WHERE key BETWEEN ? AND ? AND state IS NOT NULL",
        keys.of_scope(scope),
    )
    summaries = "SELECT key, position FROM chunks WHERE key BETWEEN ? AND ? AND role = 'summary'"
    return [
        key
        for slot in sorted({*map(keys.slot_of, suspects), *(keys.slot_of(key) for (key,) in altered)})
        for key, position in db.execute(summaries, keys.of_slot(slot)).fetchall()
        if is_tainted(db, slot, position, mask, erased_only=erased_only)
    ]


def _show(db: Db, key: int, mask: Mask | None, owners: list[int]) -> None:
    """Without a mask, none of the chunk is shown."""
    state, digest, shown, whole = db.execute(
        "SELECT state, digest, c.text, coalesce(w.text, c.text) FROM chunks AS c"
        " LEFT JOIN withheld AS w USING (key) WHERE key = ?",
        (key,),
    ).fetchone()
    if state in ("forgotten", "erased"):
        return
    if mask and mask.hides(digest) and whole and _join_forgetting(db, key, digest, whole, owners):
        return
    text = "" if mask is None or mask.hides(digest) else mask(whole)
    if text == whole:
        db.execute("DELETE FROM withheld WHERE key = ?", (key,))
    else:
        db.execute("REPLACE INTO withheld (key, text) VALUES (?, ?)", (key, whole))
    if text != shown:
        chunks.set_text(db, key, text)


def _join_forgetting(db: Db, key: int, digest: int, text: str, owners: list[int]) -> bool:
    """The same passage in a copy of the store is listed as forgotten there too, and can be restored there."""
    joined = db.execute(
        """REPLACE INTO withheld (key, text, forgotten_at, forgetting)
           SELECT ?, ?, forgotten_at, forgetting FROM fingerprints JOIN withheld USING (forgetting)
           WHERE length = 0 AND digest = ? AND owner IN (?, ?) LIMIT 1""",
        (key, text, digest, *owners),
    ).rowcount
    if joined:
        chunks.set_text(db, key, "", "forgotten")
    return bool(joined)
